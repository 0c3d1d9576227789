package main

import "github.com/moot/moot/infer/internal/kernel/gen/vm"

func init() {
	training["vector"] = []vm.Kernel{{
		Name: "adam",
		Doc: `adam moves mean and square these shares of the way to grad and grad², and then
takes rate*mean/(√square + epsilon) from weights, for the elements i < n.`,
		Params: "weights, mean, square, grad *float32, n int, meanShare, squareShare, epsilon, rate float32",
		Body:   trainingAdam,
	}, {
		Name:   "sigmoid",
		Doc:    "sigmoid sets y = 1/(1+e⁻ˣ), for the elements i < n.",
		Params: "y, x *float32, n int",
		Body: func(m *vm.Machine) {
			y, x := m.PtrArg("y"), m.PtrArg("x")
			m.Sweep(m.IntArg("n"), []vm.Ptr{y, x}, func(s vm.Span) {
				s.Store(y.At(0), functions{Machine: m}.sigmoid(s.Load(x.At(0))))
			})
		},
	}, {
		Name:   "sigmoidGradient",
		Doc:    "sigmoidGradient sets dx = dy*(1-y)*y, for the elements i < n.",
		Params: "dx, dy, y *float32, n int",
		Body: func(m *vm.Machine) {
			dx, dy, y := m.PtrArg("dx"), m.PtrArg("dy"), m.PtrArg("y")
			m.Sweep(m.IntArg("n"), []vm.Ptr{dx, dy, y}, func(s vm.Span) {
				value := s.Load(y.At(0))
				s.Store(dx.At(0), m.Mul(m.Mul(s.Load(dy.At(0)), m.Sub(m.Const(1), value)), value))
			})
		},
	}}
}

func trainingAdam(m *vm.Machine) {
	weights, mean, square, grad := m.PtrArg("weights"), m.PtrArg("mean"), m.PtrArg("square"), m.PtrArg("grad")
	meanShare, squareShare := m.FloatArg("meanShare"), m.FloatArg("squareShare")
	epsilon, rate := m.FloatArg("epsilon"), m.FloatArg("rate")
	m.Sweep(m.IntArg("n"), []vm.Ptr{weights, mean, square, grad}, func(s vm.Span) {
		follow := func(moment vm.Ptr, target, share vm.Vec) vm.Vec {
			old := s.Load(moment.At(0))
			moved := m.AddProduct(old, share, m.Sub(target, old))
			s.Store(moment.At(0), moved)
			return moved
		}
		g := s.Load(grad.At(0))
		divisor := m.Add(m.Sqrt(follow(square, m.Mul(g, g), squareShare)), epsilon)
		s.Store(weights.At(0), m.SubProduct(s.Load(weights.At(0)), rate, m.Div(follow(mean, g, meanShare), divisor)))
	})
}
