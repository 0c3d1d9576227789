package ops

import (
	"math"

	"github.com/moot/moot/infer/internal/fmath"
)

// An activation is a function with up to two parameters, most often the attributes alpha and beta.
type activation struct {
	attributes []string
	defaults   [2]float32
	exact      func(x, alpha, beta float64) float64
}

var (
	alphaOnly = []string{"alpha"}
	alphaBeta = []string{"alpha", "beta"}
)

var activations = map[string]activation{
	"Sigmoid":   {exact: func(x, _, _ float64) float64 { return sigmoid(x) }},
	"Softplus":  {exact: func(x, _, _ float64) float64 { return softplus(x) }},
	"Softsign":  {exact: func(x, _, _ float64) float64 { return x / (1 + math.Abs(x)) }},
	"Mish":      {exact: func(x, _, _ float64) float64 { return x * fmath.Tanh(softplus(x)) }},
	"HardSwish": {nil, [2]float32{}, func(x, _, _ float64) float64 { return x * hardSigmoid(x, 1.0/6, 0.5) }},

	"HardSigmoid": {alphaBeta, [2]float32{0.2, 0.5}, hardSigmoid},
	"Swish":       {alphaOnly, [2]float32{1}, func(x, alpha, _ float64) float64 { return x * sigmoid(alpha*x) }},
	"LeakyRelu":   {alphaOnly, [2]float32{0.01}, func(x, alpha, _ float64) float64 { return leak(x, alpha) }},
	"Elu":         {alphaOnly, [2]float32{1}, func(x, alpha, _ float64) float64 { return selu(x, alpha, 1) }},
	"Celu":        {alphaOnly, [2]float32{1}, celu},
	"Selu":        {[]string{"alpha", "gamma"}, [2]float32{1.67326319217681884765625, 1.05070102214813232421875}, selu},
	"Shrink":      {[]string{"lambd", "bias"}, [2]float32{0.5, 0}, shrink},

	"ThresholdedRelu": {alphaOnly, [2]float32{1}, thresholdedRelu},
}

func init() {
	for op, a := range activations {
		register(op, a.build)
	}
	register("Gelu", buildGelu)
	register("Relu", buildRelu)
	register("Clip", buildClip)
}

func (a activation) build(n *Node) Planner {
	parameters := a.defaults
	for i, name := range a.attributes {
		parameters[i] = n.Float(name, parameters[i])
	}
	return floatMap(n, func(x float64) float64 { return a.exact(x, float64(parameters[0]), float64(parameters[1])) })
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
		})
	}
	return floatMap(n, func(x float64) float64 { return x / 2 * (1 + fmath.Erf(x/math.Sqrt2)) })
}

func buildRelu(n *Node) Planner {
	n.Outputs(n.Input(0, Numbers))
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
		for i, op := range []string{"Max", "Min"} {
			if bound := p.single(1 + i); bound != nil {
				y = p.do(op, y, bound)
			}
		}
		return p.Return(y)
	}
}
