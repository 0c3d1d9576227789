package nn

// Sequence applies its layers in order.
type Sequence []Layer

// Apply implements [Layer]. A backend that is a [Fuser] is offered the
// remaining layers at each step, with nested sequences spliced in.
func (s Sequence) Apply(l Layers, x Tensor) Tensor {
	fuser, fuses := l.(Fuser)
	for rest := s.Flat(); len(rest) > 0; {
		if fuses {
			if y, n := fuser.Fuse(x, rest); n > 0 {
				x, rest = y, rest[n:]
				continue
			}
		}
		x, rest = rest[0].Apply(l, x), rest[1:]
	}
	return x
}

// Flat returns the same layers with nested sequences spliced in.
func (s Sequence) Flat() Sequence {
	var flat Sequence
	for _, layer := range s {
		if nested, ok := layer.(Sequence); ok {
			flat = append(flat, nested.Flat()...)
		} else {
			flat = append(flat, layer)
		}
	}
	return flat
}

// Params implements [Layer].
func (s Sequence) Params() []Param {
	var params []Param
	for _, layer := range s {
		params = append(params, layer.Params()...)
	}
	return params
}

// Residual adds its input to the output of its layers.
type Residual Sequence

// Apply implements [Layer].
func (r Residual) Apply(l Layers, x Tensor) Tensor { return l.Add(x, Sequence(r).Apply(l, x)) }

// Params implements [Layer].
func (r Residual) Params() []Param { return Sequence(r).Params() }

// Branches gives one input to every branch and joins their outputs along the
// channel axis. The branches differ only in their parameters' names, so a
// [Fuser] may run them all as one.
type Branches []Sequence

// Apply implements [Layer].
func (b Branches) Apply(l Layers, x Tensor) Tensor {
	if len(b) == 1 {
		return b[0].Apply(l, x)
	}
	outputs := make([]Tensor, len(b))
	for i, branch := range b {
		outputs[i] = branch.Apply(l, x)
	}
	return l.Concat(outputs...)
}

// Params implements [Layer].
func (b Branches) Params() []Param {
	var params []Param
	for _, branch := range b {
		params = append(params, branch.Params()...)
	}
	return params
}
