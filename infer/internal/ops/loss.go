package ops

import "github.com/moot/moot/infer/internal/tensor"

func init() {
	register("NegativeLogLikelihoodLoss", func(n *Node) Planner {
		loss := likelihoodLoss(n)
		return func(p *Plan) Kernel { return p.Return(loss(p, p.In[0])) }
	})
	register("SoftmaxCrossEntropyLoss", func(n *Node) Planner {
		loss, t := likelihoodLoss(n), n.Input(0, Floats)
		n.Outputs(t, t)
		return func(p *Plan) Kernel {
			logs := p.along("LogSoftmax", 1, p.In[0])
			return p.Return(loss(p, logs), logs)
		}
	})
}

// likelihoodLoss declares scores, labels and class weights. Its function takes the log probabilities.
func likelihoodLoss(n *Node) func(p *Plan, logs *Operand) *Operand {
	t := indexing(n)
	n.Input(0, Floats)
	n.Optional(2, Only(t))
	ignores, ignoredLabel := n.Has("ignore_index"), n.Int("ignore_index", 0)
	reduction := n.Choice("reduction", "mean", "sum", "none")
	return func(p *Plan, logs *Operand) *Operand {
		shape := with(p.ranked(0, 2, maxRank), 1)
		p.requireShape(1, shape...)
		p.requireShape(2, logs.Shape[1])
		labels := p.cast(p.In[1], tensor.Int64)
		ignored := p.do("And", p.do("Equal", labels, list(ignoredLabel)), Known(tensor.Scalar(ignores)))
		unlessIgnored := func(x *Operand) *Operand { return p.do("Where", ignored, p.number(x.Type, 0), x) }
		labels, weights := unlessIgnored(labels), p.number(t, 1)
		if p.Has(2) {
			weights = p.do("Gather", p.In[2], labels)
		}
		picked := p.Reshape(p.along("GatherElements", 1, logs, p.do("Unsqueeze", labels, list(1))), shape...)
		losses := unlessIgnored(p.do("Mul", p.do("Neg", picked), weights))
		if reduction == "none" {
			return losses
		}
		total := p.Reshape(p.do("ReduceSum", losses))
		if reduction == "sum" {
			return total
		}
		return p.do("Div", total, p.Reshape(p.do("ReduceSum", unlessIgnored(weights))))
	}
}
