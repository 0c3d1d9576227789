package ops

import (
	"math"

	"github.com/moot/moot/infer/internal/fmath"
	"github.com/moot/moot/infer/internal/tensor"
)

// An activation is a function with up to two parameters, most often the attributes alpha and beta.
type activation struct {
	vector     string // its name in kernel.Maps, if it is there
	attributes []string
	defaults   [2]float32
	exact      func(x, alpha, beta float64) float64
}

func plainActivation(vector string, f func(float64) float64, parameters ...float32) activation {
	a := activation{vector: vector, exact: func(x, _, _ float64) float64 { return f(x) }}
	copy(a.defaults[:], parameters)
	return a
}

var activations = map[string]activation{
	"Sigmoid":   plainActivation("Sigmoid", sigmoid),
	"Tanh":      plainActivation("Tanh", fmath.Tanh),
	"Softplus":  plainActivation("Softplus", softplus),
	"Relu":      plainActivation("Clip", func(x float64) float64 { return max(x, 0) }, 0, float32(math.Inf(1))),
	"HardSwish": plainActivation("HardSwish", func(x float64) float64 { return x * hardSigmoid(x, 1.0/6, 0.5) }, 1.0/6, 0.5),

	"HardSigmoid": {"HardSigmoid", []string{"alpha", "beta"}, [2]float32{0.2, 0.5}, hardSigmoid},
	"Swish":       {"Swish", []string{"alpha"}, [2]float32{1}, func(x, alpha, _ float64) float64 { return x * sigmoid(float64(alpha*x)) }},
	"LeakyRelu":   {"LeakyRelu", []string{"alpha"}, [2]float32{0.01}, func(x, alpha, _ float64) float64 { return leak(x, alpha) }},
	"Elu":         {"Selu", []string{"alpha"}, [2]float32{1, 1}, selu},
	"Selu":        {"Selu", []string{"alpha", "gamma"}, [2]float32{1.6732632, 1.050701}, selu},
	"Celu":        {"", []string{"alpha"}, [2]float32{1}, celu},
	"Shrink":      {"", []string{"lambd", "bias"}, [2]float32{0.5, 0}, shrink},

	"ThresholdedRelu": {"", []string{"alpha"}, [2]float32{1}, thresholdedRelu},
}

func init() {
	for op, a := range activations {
		if op != "Relu" {
			register(op, a.build)
		}
	}
	register("Relu", buildRelu)
	register("Clip", buildClip)
	register("Gelu", buildGelu)
	register("Mish", composedMap(func(p *Plan, x *Operand) *Operand { return p.do("Mul", x, p.do("Tanh", p.do("Softplus", x))) }))
	register("Softsign", composedMap(func(p *Plan, x *Operand) *Operand { return p.do("Div", x, p.byConstant("Add", p.do("Abs", x), 1)) }))
}

func (a activation) build(n *Node) Planner {
	for i, name := range a.attributes {
		a.defaults[i] = n.Float(name, a.defaults[i])
	}
	alpha, beta := a.defaults[0], a.defaults[1]
	return floatMap(n, func(x float64) float64 { return a.exact(x, float64(alpha), float64(beta)) }, vectorMap(a.vector, alpha, beta))
}

func composedMap(f func(p *Plan, x *Operand) *Operand) Builder {
	return func(n *Node) Planner {
		n.Outputs(n.Input(0, Floats))
		return func(p *Plan) Kernel { return p.Return(f(p, p.In[0])) }
	}
}

func sigmoid(x float64) float64 { return 1 / (1 + fmath.Exp(-x)) }

func softplus(x float64) float64 { return max(x, 0) + fmath.Log1p(fmath.Exp(-math.Abs(x))) }

func hardSigmoid(x, alpha, beta float64) float64 { return min(max(float64(alpha*x)+beta, 0), 1) }

func selu(x, alpha, gamma float64) float64 {
	if x < 0 {
		x = alpha * fmath.Expm1(x)
	}
	return gamma * x
}

func celu(x, alpha, _ float64) float64 {
	if x < 0 {
		return alpha * fmath.Expm1(x/alpha)
	}
	return x
}

func shrink(x, lambda, bias float64) float64 {
	switch {
	case x < -lambda:
		return x + bias
	case x > lambda:
		return x - bias
	}
	return 0
}

func thresholdedRelu(x, alpha, _ float64) float64 {
	if x > alpha {
		return x
	}
	return 0
}

func buildGelu(n *Node) Planner {
	if n.Choice("approximate", "none", "tanh") == "tanh" {
		return floatMap(n, func(x float64) float64 { // (1 + tanh u)/2 = sigmoid 2u
			return x * sigmoid(2*math.Sqrt2/math.SqrtPi*x*(1+float64(0.044715*x*x)))
		}, vectorMap("GeluTanh", 0, 0))
	}
	return floatMap(n, func(x float64) float64 { return x / 2 * (1 + fmath.Erf(x/math.Sqrt2)) }, vectorMap("Gelu", 0, 0))
}

func buildRelu(n *Node) Planner {
	t := n.Input(0, Numbers)
	if Floats.Has(t) {
		return activations["Relu"].build(n)
	}
	n.Outputs(t)
	return func(p *Plan) Kernel { return p.Return(p.byConstant("Max", p.In[0], 0)) }
}

func buildClip(n *Node) Planner {
	t := n.Input(0, Numbers)
	n.Outputs(t)
	if n.Opset < 11 {
		low, high := float64(n.Float("min", -math.MaxFloat32)), float64(n.Float("max", math.MaxFloat32))
		return func(p *Plan) Kernel { return p.Return(p.do("Clip", p.In[0], p.number(t, low), p.number(t, high))) }
	}
	n.Optional(1, Only(t))
	n.Optional(2, Only(t))
	return func(p *Plan) Kernel {
		y := p.In[0]
		if low, high := p.single(1), p.single(2); t == tensor.Float32 && (low == nil || low.Known) && (high == nil || high.Known) {
			return mappingFloat32(vectorMap("Clip", float32(p.floatOr(1, math.Inf(-1))), float32(p.floatOr(2, math.Inf(1)))))(p)
		}
		for i, op := range []string{"Max", "Min"} {
			if bound := p.single(1 + i); bound != nil {
				y = p.do(op, y, bound)
			}
		}
		return p.Return(y)
	}
}
