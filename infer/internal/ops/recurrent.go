package ops

import (
	"slices"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("RNN", buildRecurrent(rnnCell))
	register("GRU", buildRecurrent(gruCell))
	register("LSTM", buildRecurrent(lstmCell))
}

// The inputs of a recurrent operator.
const (
	recurrentX = iota
	recurrentW
	recurrentR
	recurrentBias
	recurrentLengths
	recurrentHidden    // and for an LSTM, the cell state next
	recurrentPeepholes = recurrentHidden + 2
)

// A recurrence is a recurrent node.
type recurrence struct {
	cell
	backward []bool          // by direction
	squashes [][]squash      // by direction, the activations
	packed   [2]*gateWeights // W and R, if they are constants
}

//go:noinline
func buildRecurrent(newCell func(*Node) cell) Builder {
	return func(n *Node) Planner {
		t := n.alike(3, Only(tensor.Float32))
		r := &recurrence{cell: newCell(n)}
		n.Optional(recurrentBias, Only(t))
		n.Optional(recurrentLengths, Indices)
		for i := range r.states {
			n.Optional(recurrentHidden+i, Only(t))
		}
		n.Outputs(slices.Repeat([]tensor.Type{t}, 1+r.states)...)
		direction := n.Choice("direction", "forward", "reverse", "bidirectional")
		r.backward = map[string][]bool{"forward": {false}, "reverse": {true}, "bidirectional": {false, true}}[direction]
		r.squashes = readSquashes(n, r.activations, len(r.backward))
		for i := range r.packed {
			if w, ok := n.Const(recurrentW + i); ok && len(w.Shape) == 3 && w.Len() > 0 {
				n.Prepare(func() { r.packed[i] = r.newWeights(recurrentW+i, w.Shape).packedFrom(w) })
			}
		}
		batchFirst, hidden := n.Bool("layout", false), n.Int("hidden_size", 0)
		return func(p *Plan) Kernel { return p.Return(r.plan(p, batchFirst, hidden)...) }
	}
}

// gateWeights multiplies by W or R, which are [directions, gates·hidden, k].
type gateWeights struct {
	directions int
	parts      []*kernel.MatMul // each takes the next columns
	data       *Operand         // [directions, packed parts]
}

func (r *recurrence) newWeights(input int, shape []int) *gateWeights {
	directions, columns, k := around(shape, 1)
	checks{}.Require(max(columns, k) <= kernel.MaxMatMulSide, "input %d is too large", input)
	if late := columns / r.gates; input == recurrentR && r.resetsFirst {
		return &gateWeights{directions: directions, parts: []*kernel.MatMul{kernel.NewMatMul(k, columns-late), kernel.NewMatMul(k, late)}}
	}
	return &gateWeights{directions: directions, parts: []*kernel.MatMul{kernel.NewMatMul(k, columns)}}
}

// start returns where a part begins in the packed data.
func (w *gateWeights) start(direction, part int) (offset int) {
	for i, m := range w.parts {
		if offset += direction * m.PackedLen(); i < part {
			offset += m.PackedLen()
		}
	}
	return offset
}

func (w *gateWeights) pack(packed, weights []float32) {
	for d := range w.directions {
		for i, m := range w.parts {
			m.Pack(packed[w.start(d, i):], weights, true)
			weights = weights[m.K*m.N:]
		}
	}
}

func (w *gateWeights) packedFrom(weights tensor.Tensor) *gateWeights {
	packed := kernel.Aligned(w.start(w.directions, 0))
	w.pack(packed, tensor.Data[float32](weights))
	w.data = Known(tensor.Of(packed, len(packed)))
	return w
}

func (r *recurrence) weights(p *Plan, input int) *gateWeights {
	if w := r.packed[input-recurrentW]; w != nil {
		return w
	}
	w := r.newWeights(input, p.Shape(input))
	w.data = p.step([]int{w.start(w.directions, 0)}, func(*Plan) Kernel {
		return func(c *Call) { w.pack(Out[float32](c, 0), In[float32](c, 0)) }
	}, p.In[input])
	return w
}

func (r *recurrence) plan(p *Plan, batchFirst bool, hidden int) []*Operand {
	timeFirst := func(i int) *Operand { // For the states, it is the direction that comes first.
		if p.ranked(i, 3, 3); batchFirst {
			return p.transpose(p.In[i], 1, 0, 2)
		}
		return p.In[i]
	}
	x, directions := timeFirst(recurrentX), len(r.backward)
	steps, batch, features := around(x.Shape, 1)
	if hidden == 0 {
		hidden = p.ranked(recurrentR, 3, 3)[2]
	}
	width := p.count([]int{r.gates, hidden})
	p.Require(hidden > 0 && features > 0, "the input and the hidden state must not be empty")
	p.requireShape(recurrentW, directions, width, features)
	p.requireShape(recurrentR, directions, width, hidden)
	p.requireShape(recurrentBias, directions, 2*width)
	p.requireShape(recurrentLengths, batch)
	p.requireShape(recurrentPeepholes, directions, 3*hidden)

	state := []int{directions, batch, hidden}
	inputs := slices.Concat(p.In, make([]*Operand, recurrentPeepholes+1))[:recurrentPeepholes+1]
	if inputs[recurrentBias] == nil {
		inputs[recurrentBias] = Known(p.zeros(tensor.Float32, directions, 2*width))
	}
	if p.Has(recurrentLengths) {
		inputs[recurrentLengths] = p.cast(p.In[recurrentLengths], tensor.Int64)
	}
	for i := recurrentHidden; i < recurrentHidden+r.states; i++ {
		if p.Has(i) {
			inputs[i] = timeFirst(i)
			p.Require(slices.Equal(inputs[i].Shape, state), "initial state of shape %v does not suit the input and weights", p.Shape(i))
		}
	}
	u := &unrolled{recurrence: r, weights: r.weights(p, recurrentR), steps: steps, batch: batch, hidden: hidden}
	inputs[recurrentX] = p.project(x, r.weights(p, recurrentW), inputs[recurrentBias])
	inputs[recurrentW], inputs[recurrentR] = nil, u.weights.data

	all := p.step(append([]int{steps + r.states}, state...), u.plan, inputs...) // Y, and then the last states
	outputs := []*Operand{p.slice(all, 0, 0, steps)}
	for i := range r.states {
		outputs = append(outputs, p.Reshape(p.slice(all, 0, steps+i, 1), state...))
	}
	for i, y := range outputs {
		if last := len(y.Shape) - 1; batchFirst {
			outputs[i] = p.transpose(y, slices.Concat([]int{last - 1}, sequence(0, last-1), []int{last})...)
		}
	}
	return outputs
}

// project gives the input's share of the gates at every step: [directions, steps·batch, gates·hidden].
func (p *Plan) project(x *Operand, w *gateWeights, bias *Operand) *Operand {
	m, rows := w.parts[0], x.Shape[0]*x.Shape[1]
	return p.step([]int{w.directions, rows, m.N}, func(q *Plan) Kernel {
		q.FLOPs, q.Method = 2*int64(q.Out[0].Len())*int64(m.K), "input"
		parts := m.Parts(w.directions, rows, q.Threads())
		task := func(c *Call, i, _ int) {
			d := i / parts
			m.Multiply(kernel.Product{
				C: Out[float32](c, 0)[d*rows*m.N:], A: In[float32](c, 0), B: In[float32](c, 1)[w.start(d, 0):],
				Rows: rows, Bias: In[float32](c, 2)[d*2*m.N:], Clamp: kernel.NoClamp,
			}, i%parts, parts)
		}
		return func(c *Call) { c.Parallel(w.directions*parts, task) }
	}, x, w.data, bias)
}

// unrolled is a recurrence at one set of shapes.
type unrolled struct {
	*recurrence
	weights              *gateWeights
	steps, batch, hidden int
}

// plan gives each task some rows of the batch, in one direction, through all the steps.
func (u *unrolled) plan(p *Plan) Kernel {
	directions, width := len(u.backward), u.gates*u.hidden
	p.FLOPs, p.Method = 2*int64(directions*u.steps*u.batch)*int64(width)*int64(u.hidden), "steps"
	groups := (p.Threads() + directions - 1) / directions
	rows := min(max((u.batch+groups-1)/groups, 4), 24, u.batch)
	groups = (u.batch + rows - 1) / rows
	room := WorkerScratch[float32](p, rows, width+2*u.hidden)
	return spread(directions*groups, u.steps*rows*width, func(c *Call, from, to, worker int) {
		for i := from; i < to; i++ {
			first := i % groups * rows
			u.run(c, i/groups, first, min(rows, u.batch-first), room.Worker(c, worker))
		}
	})
}

func (u *unrolled) run(c *Call, d, first, rows int, room []float32) {
	h, width := u.hidden, u.gates*u.hidden
	projected, all := In[float32](c, recurrentX), Out[float32](c, 0)
	output := func(t int) []float32 { return all[((t*len(u.backward)+d)*u.batch+first)*h:][:rows*h] }
	var states [2][]float32
	for i := range u.states {
		states[i] = output(u.steps + i)
		if initial := In[float32](c, recurrentHidden+i); initial != nil {
			copy(states[i], initial[(d*u.batch+first)*h:])
		} else {
			clear(states[i])
		}
	}
	bias, packed, lengths := In[float32](c, recurrentBias)[(2*d+1)*width:], In[float32](c, recurrentR), In[int64](c, recurrentLengths)
	multiply := func(part int, dst, src, bias []float32) {
		product := kernel.Product{C: dst, A: src, B: packed[u.weights.start(d, part):], Rows: rows, Bias: bias, Clamp: kernel.NoClamp}
		u.weights.parts[part].Multiply(product, 0, 1)
	}
	row := cellRow{squashes: u.squashes[d]}
	if peepholes := In[float32](c, recurrentPeepholes); peepholes != nil {
		row.peepholes = peepholes[d*3*h:][:3*h]
	}
	early := u.weights.parts[0].N
	gates, spare, late := room[:rows*early], room[rows*early:][:rows*h], room[rows*(early+h):][:rows*h]
	for step := range u.steps {
		c.Poll()
		t := step
		if u.backward[d] {
			t = u.steps - 1 - step
		}
		inputs, y := projected[((d*u.steps+t)*u.batch+first)*width:], output(t)
		moveTo := func(b int) {
			row.input, row.gates, row.h = inputs[b*width:][:width], gates[b*early:][:early], states[0][b*h:][:h]
			if row.spare, row.late = spare[b*h:][:h], late[b*h:][:h]; u.states > 1 {
				row.c = states[1][b*h:][:h]
			}
		}
		multiply(0, gates, states[0], bias)
		if u.resetsFirst {
			for b := range rows {
				moveTo(b)
				row.reset()
			}
			multiply(1, late, spare, bias[early:])
		}
		for b := range rows {
			if moveTo(b); lengths != nil && t >= sequenceLength(lengths[first+b], u.steps) {
				clear(y[b*h:][:h])
				if lengths[first+b] == 0 { // As in ONNX Runtime, an empty sequence ends in zeros.
					clear(row.h)
					clear(row.c)
				}
				continue
			}
			u.advance(row)
			copy(y[b*h:], row.h)
		}
	}
}
