package kernel

import (
	"math"
	"unsafe"
)

// A Clamp is the activation that kernels fuse: Relu, Clip or nothing.
type Clamp struct{ Low, High float32 }

// NoClamp changes no value.
var NoClamp = Clamp{float32(math.Inf(-1)), float32(math.Inf(1))}

// A row holds where one row of a tile kernel lies in a, in c and in start.
type row struct{ a, c, start int32 }

// A step holds where one term of every sum lies in a and in b.
type step struct{ a, b int32 }

// MaxElements bounds the size of one image or matrix, so that offsets fit in a row or a step.
const MaxElements = math.MaxInt32

// A tileFamily is one of the generated tile kernels, indexed [vectors-1][rows-1].
type tileFamily = [][]func(c, a, b, start, residual *float32, rows, steps *int32, tiles, depth, tail, finish int, low, high float32)

// How a tile kernel finishes a sum.
const (
	finishNothing = iota
	finishClamp
	finishResidualAndClamp
)

// operands are what a tile kernel works on; routines.product gives their meaning.
type operands struct {
	c, a, b, start, residual *float32
	finish                   int
	clamp                    Clamp
}

// finishWith sets the epilogue. residual is nil, or is read from offset on.
func (o *operands) finishWith(clamp Clamp, residual []float32, offset int) {
	o.clamp, o.finish = clamp, finishNothing
	if residual != nil {
		o.residual, o.finish = &residual[offset], finishResidualAndClamp
	} else if clamp != NoClamp {
		o.finish = finishClamp
	}
}

// runTiles computes width columns of the given rows. It uses tiles of nearly
// equal height, since a short one cannot hide the latency of its sums.
func (s *set) runTiles(family tileFamily, o *operands, rows []row, steps []step, width int) {
	byHeight, tail := family[0], width
	for i := 1; tail > s.lanes; i++ {
		byHeight, tail = family[i], tail-s.lanes
	}
	height, count, shorter := len(rows), 1, 0
	if height > len(byHeight) {
		tiles := ceilDiv(len(rows), len(byHeight))
		height = ceilDiv(len(rows), tiles)
		shorter = height*tiles - len(rows)
		count = tiles - shorter
	}
	table := (*int32)(unsafe.Pointer(unsafe.SliceData(steps)))
	byHeight[height-1](o.c, o.a, o.b, o.start, o.residual, &rows[0].a, table, count, len(steps), tail, o.finish, o.clamp.Low, o.clamp.High)
	if shorter > 0 {
		byHeight[height-2](o.c, o.a, o.b, o.start, o.residual, &rows[count*height].a, table, shorter, len(steps), tail, o.finish, o.clamp.Low, o.clamp.High)
	}
}

// forChannels returns the set for rows of so many channels: the narrowest whose
// vector holds them, since a half-empty vector straddles cache lines for nothing.
func (s *set) forChannels(n int) *set {
	if s.half != nil && n <= s.half.lanes {
		return s.half
	}
	return s
}

// panelWidth divides n columns evenly into panels that fit a family's widest tile.
func (s *set) panelWidth(family tileFamily, n int) int {
	vectors := max(ceilDiv(n, s.lanes), 1)
	return ceilDiv(vectors, ceilDiv(vectors, len(family))) * s.lanes
}

// lineFloats is a cache line, and the widest vector.
const lineFloats = 16

// Aligned returns n zeros that start on a cache line.
func Aligned(n int) []float32 {
	buffer := make([]float32, n+lineFloats)
	skip := -int(uintptr(unsafe.Pointer(&buffer[0]))/4) & (lineFloats - 1)
	return buffer[skip:][:n]
}
