// Package strided walks up to four arrays in step, each with its own strides. Broadcasting,
// transposing, slicing and tiling are all this one loop with different strides.
package strided

import "slices"

// Offsets holds one number for each operand of a Loop, counted in elements.
type Offsets [4]int

// Axis is one dimension of a Loop.
type Axis struct {
	Len  int
	Step Offsets
}

// Loop visits every index of a shape in row-major order. It hands out blocks of the two innermost
// axes, so that short rows do not pay for a call each.
type Loop struct {
	Outer      []Axis
	Rows, Cols Axis
}

// New returns the loop over shape for operands with the given strides. It drops axes of length 1,
// and merges neighbours that every operand crosses at an even pace.
func New(shape []int, strides ...[]int) *Loop {
	axes := []Axis{{Len: 1}, {Len: 1}}
	for i, n := range shape {
		if n == 1 {
			continue
		}
		axis, last := Axis{Len: n}, &axes[len(axes)-1]
		merges := true
		for operand, s := range strides {
			axis.Step[operand] = s[i]
			merges = merges && last.Step[operand] == s[i]*n
		}
		if merges || last.Len == 1 {
			*last = Axis{Len: last.Len * n, Step: axis.Step}
		} else {
			axes = append(axes, axis)
		}
	}
	n := len(axes)
	return &Loop{Outer: axes[min(1, n-2) : n-2], Rows: axes[n-2], Cols: axes[n-1]}
}

// TurnTo reorders the loop so that its Rows are an axis along which the operand is consecutive, and
// reports whether there is one.
func (l *Loop) TurnTo(operand int) bool {
	for i, axis := range l.Outer {
		if axis.Step[operand] == 1 {
			l.Outer[i], l.Rows = l.Rows, axis
		}
	}
	return l.Rows.Step[operand] == 1
}

// Len returns the number of indices that the loop visits.
func (l *Loop) Len() int {
	n := l.Rows.Len * l.Cols.Len
	for _, axis := range l.Outer {
		n *= axis.Len
	}
	return n
}

// Each visits the indices numbered from, up to but not including to, as blocks of rows × cols
// elements that start at the given offsets.
func (l *Loop) Each(from, to int, block func(at Offsets, rows, cols int)) {
	for from < to {
		line, col := from/l.Cols.Len, from%l.Cols.Len
		rest, row := line/l.Rows.Len, line%l.Rows.Len
		var at Offsets
		at.Advance(&l.Cols, col)
		at.Advance(&l.Rows, row)
		for i := len(l.Outer) - 1; i >= 0; i-- {
			axis := &l.Outer[i]
			at.Advance(axis, rest%axis.Len)
			rest /= axis.Len
		}
		rows, cols := 1, min(l.Cols.Len-col, to-from)
		if cols == l.Cols.Len {
			rows = min(l.Rows.Len-row, (to-from)/cols)
		}
		block(at, rows, cols)
		from += rows * cols
	}
}

// Advance moves every operand n steps along an axis.
func (at *Offsets) Advance(axis *Axis, n int) {
	at[0] += n * axis.Step[0]
	at[1] += n * axis.Step[1]
	at[2] += n * axis.Step[2]
	at[3] += n * axis.Step[3]
}

// Dense returns the strides of a row-major array.
func Dense(shape []int) []int {
	strides := make([]int, len(shape))
	step := 1
	for i, n := range slices.Backward(shape) {
		strides[i] = step
		step *= n
	}
	return strides
}

// Broadcast returns the strides that read a row-major array as one of a rank at least its own, by
// repeating it along the missing leading axes and along those of length 1.
func Broadcast(shape []int, rank int) []int {
	strides := make([]int, rank)
	for i, step := range Dense(shape) {
		if shape[i] != 1 {
			strides[rank-len(shape)+i] = step
		}
	}
	return strides
}
