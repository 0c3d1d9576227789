package main

import "github.com/moot/moot/infer/internal/kernel/gen/vm"

func init() {
	training["adam"] = []vm.Kernel{{
		Name: "adam",
		Doc: `adam moves mean and square these shares of the way to grad and grad², and then
takes rate*mean/(√square + epsilon) from weights, for the elements i < n.`,
		Params: "weights, mean, square, grad *float32, n int, meanShare, squareShare, epsilon, rate float32",
		Body:   trainingAdam,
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
