package ops

import (
	"slices"
	"strings"
	"unicode"

	"github.com/moot/moot/infer/internal/strided"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() { register("Einsum", buildEinsum) }

// A term is a tensor with a label on each axis. Letters are their own labels, and the axes of an
// ellipsis are ..., -2, -1.
type term struct {
	*Operand
	labels []int
}

func buildEinsum(n *Node) Planner {
	n.Outputs(n.alike(n.NumInputs(), Floats|Indices))
	equation := strings.ReplaceAll(RequiredAttr[string](n, "equation"), " ", "")
	left, output, explicit := strings.Cut(equation, "->")
	inputs := strings.Split(left, ",")
	n.Require(len(inputs) == n.NumInputs(), "equation %q does not suit %d inputs", equation, n.NumInputs())
	for _, subscripts := range append(inputs, output) {
		valid := !strings.ContainsFunc(strings.Replace(subscripts, "...", "", 1), func(r rune) bool { return r > 'z' || !unicode.IsLetter(r) })
		n.Require(valid, "cannot read equation %q", equation)
	}
	if !explicit {
		output = "..."
		for letter := 'A'; letter <= 'z'; letter++ {
			if strings.Count(left, string(letter)) == 1 {
				output += string(letter)
			}
		}
	}
	return func(p *Plan) Kernel {
		terms, lengths, hidden := make([]term, len(inputs)), map[int]int{}, 0
		for i, subscripts := range inputs {
			extra := max(len(p.Shape(i))-len(labelsOf(subscripts, 0)), 0)
			terms[i], hidden = term{p.In[i], labelsOf(subscripts, extra)}, max(hidden, extra)
			p.Require(len(terms[i].labels) == len(p.Shape(i)), "%q does not suit shape %v", subscripts, p.Shape(i))
			for axis, label := range terms[i].labels {
				if length, seen := lengths[label]; seen {
					lengths[label] = p.broadcast([]int{length}, p.Shape(i)[axis:axis+1])[0]
				} else {
					lengths[label] = p.Shape(i)[axis]
				}
			}
		}
		wanted := labelsOf(output, hidden)
		for i, label := range wanted {
			_, seen := lengths[label]
			p.Require(seen && slices.Index(wanted, label) == i, "the output of %q has an unknown or repeated label", equation)
		}
		return p.Return(p.einsum(terms, wanted, lengths))
	}
}

// labelsOf lets an ellipsis stand for the given number of axes.
func labelsOf(subscripts string, hidden int) (labels []int) {
	for _, r := range strings.Replace(subscripts, "...", ".", 1) {
		if r == '.' {
			labels = append(labels, sequence(-hidden, 0)...)
		} else {
			labels = append(labels, int(r))
		}
	}
	return labels
}

// einsum multiplies terms from the left, and sums over each label once nothing later needs it.
func (p *Plan) einsum(terms []term, wanted []int, lengths map[int]int) *Operand {
	uses := map[int]int{}
	count := func(labels []int, by int) {
		for _, label := range labels {
			uses[label] += by
		}
	}
	count(wanted, 1)
	for i, t := range terms {
		terms[i] = p.distinct(t, lengths)
		count(terms[i].labels, 1)
	}
	var result term
	for i, t := range terms {
		count(t.labels, -1)
		t = p.sumOver(t, func(label int) bool { return uses[label] == 0 && !slices.Contains(result.labels, label) })
		if i > 0 {
			t = p.contract(result, t, func(label int) bool { return uses[label] > 0 })
		}
		result = t
	}
	return p.arrange(result, wanted)
}

// distinct takes the diagonal of axes with one label, and drops the axes that only broadcast.
func (p *Plan) distinct(t term, lengths map[int]int) term {
	var labels, shape, strides []int
	for axis, stride := range strided.Dense(t.Shape) {
		label := t.labels[axis]
		p.Require(t.Shape[axis] == t.Shape[slices.Index(t.labels, label)], "the axes of a diagonal differ in length")
		if i := slices.Index(labels, label); i >= 0 {
			strides[i] += stride
		} else if t.Shape[axis] == lengths[label] {
			labels, shape, strides = append(labels, label), append(shape, t.Shape[axis]), append(strides, stride)
		}
	}
	return term{p.restride(t.Operand, 0, shape, strides), labels}
}

//go:noinline
func (t term) axesOf(labels []int) []int {
	axes := make([]int, len(labels))
	for i, label := range labels {
		axes[i] = slices.Index(t.labels, label)
	}
	return axes
}

// partition returns the labels that pass a test and those that do not.
//
//go:noinline
func partition(labels []int, test func(int) bool) (yes, no []int) {
	for _, label := range labels {
		if test(label) {
			yes = append(yes, label)
		} else {
			no = append(no, label)
		}
	}
	return yes, no
}

func (p *Plan) sumOver(t term, unneeded func(label int) bool) term {
	summed, kept := partition(t.labels, unneeded)
	return term{p.Reshape(p.reduce("ReduceSum", t.Operand, t.axesOf(summed)...), pick(t.Shape, t.axesOf(kept))...), kept}
}

func (p *Plan) arrange(t term, labels []int) *Operand {
	return p.transpose(t.Operand, t.axesOf(labels)...)
}

// contract multiplies two terms as stacks of matrices.
func (p *Plan) contract(a, b term, needed func(label int) bool) term {
	shared, rows := partition(a.labels, func(label int) bool { return slices.Contains(b.labels, label) })
	_, columns := partition(b.labels, func(label int) bool { return slices.Contains(a.labels, label) })
	stack, summed := partition(shared, needed)
	matrices := func(t term, down, across []int) *Operand {
		size := func(labels []int) int { return tensor.Count(pick(t.Shape, t.axesOf(labels))) }
		return p.Reshape(p.arrange(t, slices.Concat(stack, down, across)), size(stack), size(down), size(across))
	}
	op := "MatMul"
	if len(summed) == 0 {
		op = "Mul"
	}
	shape := slices.Concat(pick(a.Shape, a.axesOf(slices.Concat(stack, rows))), pick(b.Shape, b.axesOf(columns)))
	return term{p.Reshape(p.do(op, matrices(a, rows, summed), matrices(b, summed, columns)), shape...), slices.Concat(stack, rows, columns)}
}
