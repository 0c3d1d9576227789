package lanes

import "github.com/moot/moot/modelzoo/nn"

// A grid is the sides of a plane. A series is one row.
type grid struct{ rows, columns int }

func (g grid) pixels() int { return g.rows * g.columns }

// index numbers a pixel, or returns false if it lies outside.
func (g grid) index(row, column int) (int, bool) {
	return row*g.columns + column, 0 <= row && row < g.rows && 0 <= column && column < g.columns
}

// geometry is a convolution, without its name, on an input of a known size.
type geometry struct {
	nn.Conv
	in grid
}

// perSide applies f to the sides that the convolution moves along.
func (g geometry) perSide(sides grid, f func(int) int) grid {
	if g.Dims == 1 {
		return grid{1, f(sides.columns)}
	}
	return grid{f(sides.rows), f(sides.columns)}
}

func (g geometry) out() grid    { return g.perSide(g.in, g.OutSide) }
func (g geometry) pooled() grid { return g.perSide(g.out(), func(n int) int { return n / 2 }) }
func (g geometry) kernel() grid { return g.perSide(grid{}, func(int) int { return g.Kernel }) }

// grids returns the side that has a pixel for each position of the kernel, and
// the side that the kernel moves over.
func (g geometry) grids() (coarse, fine grid) {
	if g.Transposed {
		return g.in, g.out()
	}
	return g.out(), g.in
}

// A link says that a tap of the kernel carries an input pixel to an output pixel.
type link struct{ in, out, tap int }

// links lists them all, with none for padding. Transposing a convolution only
// swaps the ends of its links.
func (g geometry) links() []link {
	coarse, fine := g.grids()
	kernel, rowPad := g.kernel(), g.Pad*(g.Dims-1)
	var links []link
	for c := range coarse.pixels() {
		for tap := range kernel.pixels() {
			f, inside := fine.index(
				c/coarse.columns*g.Stride-rowPad+tap/kernel.columns,
				c%coarse.columns*g.Stride-g.Pad+tap%kernel.columns)
			switch {
			case inside && g.Transposed:
				links = append(links, link{in: c, out: f, tap: tap})
			case inside:
				links = append(links, link{in: f, out: c, tap: tap})
			}
		}
	}
	return links
}

// weightIndex locates the first tap of a pair of channels in PyTorch's layout.
func (g geometry) weightIndex(in, out int) int {
	if g.Transposed {
		return (in*g.Out + out) * g.kernel().pixels()
	}
	return (out*g.In + in) * g.kernel().pixels()
}
