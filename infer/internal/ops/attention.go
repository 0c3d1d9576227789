package ops

import (
	"cmp"
	"math"

	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("Attention", buildAttention)
	register("RotaryEmbedding", buildRotaryEmbedding)
}

// splitHeads returns input i as [batch, heads, sequence, size]. It is that, or [batch, sequence, heads·size].
func (p *Plan) splitHeads(i, heads int) *Operand {
	s := p.ranked(i, 3, 4)
	if len(s) == 4 {
		return p.In[i]
	}
	p.Require(heads > 0, "an input of rank 3 needs the number of heads")
	return p.transpose(p.Reshape(p.In[i], s[0], s[1], heads, s[2]/heads), 0, 2, 1, 3)
}

// joinHeads gives y the form of input 0 again.
func (p *Plan) joinHeads(y *Operand) *Operand {
	if s := y.Shape; len(p.Shape(0)) == 3 {
		return p.Reshape(p.transpose(y, 0, 2, 1, 3), s[0], s[2], s[1]*s[3])
	}
	return y
}

// The optional inputs of Attention.
const (
	attentionMask = 3 + iota
	attentionPastKey
	attentionPastValue
	attentionLengths
)

func buildAttention(n *Node) Planner {
	t := n.alike(3, Floats)
	n.Optional(attentionMask, Only(t, tensor.Bool))
	n.Require(n.Optional(attentionPastKey, Only(t)) == n.Optional(attentionPastValue, Only(t)), "past_key and past_value go together")
	n.Optional(attentionLengths, Indices)
	n.Outputs(t, t, t, t)
	queryHeads, keyHeads, causal := n.Int("q_num_heads", 0), n.Int("kv_num_heads", 0), n.Bool("is_causal", false)
	givenScale, softcap := float64(n.Float("scale", 0)), float64(n.Float("softcap", 0))
	hasScale, shown, precision := n.Has("scale"), n.Int("qk_matmul_output_mode", 0), n.typeAttribute("softmax_precision", t)
	n.Require(shown >= 0 && shown <= 3, "qk_matmul_output_mode is %d", shown)
	if !Floats.Has(precision) {
		n.Unsupported("softmax_precision %v", precision)
	}
	return func(p *Plan) Kernel {
		q, k, v, past := p.splitHeads(0, queryHeads), p.splitHeads(1, keyHeads), p.splitHeads(2, keyHeads), 0
		if p.Has(attentionPastKey) {
			past = p.ranked(attentionPastKey, 4, 4)[2]
			k, v = p.along("Concat", 2, p.In[attentionPastKey], k), p.along("Concat", 2, p.In[attentionPastValue], v)
		}
		groups, scale := k.Shape[1], givenScale
		p.Require(groups > 0 && q.Shape[1]%groups == 0, "%d query heads cannot share %d key heads", q.Shape[1], groups)
		if !hasScale {
			scale = 1 / math.Sqrt(float64(q.Shape[3]))
		}
		// The query heads that share a key head are multiplied as one matrix.
		multiply := func(a, b *Operand) *Operand {
			grouped := p.Reshape(a, a.Shape[0], groups, a.Shape[1]/groups*a.Shape[2], a.Shape[3])
			return p.Reshape(p.do("MatMul", grouped, b), with(a.Shape, 3, b.Shape[3])...)
		}
		scores := multiply(p.byConstant("Mul", q, scale), p.transpose(k, 0, 1, 3, 2))
		capped := scores
		if softcap > 0 {
			capped = p.byConstant("Mul", p.do("Tanh", p.byConstant("Div", scores, softcap)), softcap)
		}
		masked := p.maskScores(capped, causal, past)
		weights := p.cast(p.do("Softmax", p.cast(masked, precision)), t)
		return p.Return(p.joinHeads(multiply(weights, v)), k, v, []*Operand{scores, capped, masked, weights}[shown])
	}
}

// maskScores adds Attention's masks to scores, which are [batch, heads, queries, keys].
func (p *Plan) maskScores(scores *Operand, causal bool, past int) *Operand {
	shape := scores.Shape
	add := func(mask *Operand) {
		if mask.Type == tensor.Bool {
			mask = p.do("Where", mask, p.number(scores.Type, 0), p.number(scores.Type, math.Inf(-1)))
		}
		last := len(mask.Shape) - 1
		p.Require(last >= 0 && mask.Shape[last] <= shape[3], "a mask of shape %v does not suit %d keys", mask.Shape, shape[3])
		scores = p.do("Add", scores, p.fitting(p.padAfter(mask, last, shape[3], math.Inf(-1)), shape))
	}
	if p.Has(attentionMask) {
		add(p.In[attentionMask])
	}
	if causal {
		add(p.do("LessOrEqual", p.diagonals(shape[2:]), list(past)))
	}
	if p.Has(attentionLengths) {
		add(p.do("Less", p.indices(shape[3]), p.Reshape(p.cast(p.In[attentionLengths], tensor.Int64), shape[0], 1, 1, 1)))
	}
	return scores
}

func buildRotaryEmbedding(n *Node) Planner {
	n.Outputs(n.alike(3, Floats))
	n.Optional(3, Indices)
	heads, rotated, interleaved := n.Int("num_heads", 0), n.Int("rotary_embedding_dim", 0), n.Bool("interleaved", false)
	return func(p *Plan) Kernel {
		x := p.splitHeads(0, heads)
		size, width := x.Shape[3], cmp.Or(rotated, x.Shape[3])
		p.Require(width >= 0 && width <= size && width%2 == 0, "cannot rotate %d of %d features", width, size)
		pairAxis, pairShape := 3, with(x.Shape, 3, 2, width/2)
		if interleaved {
			pairAxis, pairShape = 4, with(x.Shape, 3, width/2, 2)
		}
		pairs := p.Reshape(p.slice(x, 3, 0, width), pairShape...)
		a, b := p.slice(pairs, pairAxis, 0, 1), p.slice(pairs, pairAxis, 1, 1)
		table := func(i int) *Operand { // [batch, sequence, width/2], made to fit a and b
			cache := p.In[i]
			if p.Has(3) {
				cache = p.do("Gather", cache, p.In[3])
			}
			p.Require(len(cache.Shape) == 3 && cache.Shape[2] == width/2, "input %d does not hold %d angles for each position", i, width/2)
			return p.fitting(p.do("Unsqueeze", cache, list(1, pairAxis)), a.Shape)
		}
		cos, sin := table(1), table(2)
		turned := p.along("Concat", pairAxis,
			p.do("Sub", p.do("Mul", a, cos), p.do("Mul", b, sin)), p.affine(a, sin, p.do("Mul", b, cos)))
		return p.Return(p.joinHeads(p.along("Concat", 3, p.Reshape(turned, with(x.Shape, 3, width)...), p.slice(x, 3, width, size-width))))
	}
}
