package kernel

// An expandingConv is a transposed convolution of one or two axes whose patches
// tile the output, with too few channels to fill a vector. It is a matrix
// product from each pixel's channels to all of its patch, transposed into planes.
type expandingConv struct {
	Conv
	clamp        Clamp
	outer, inner Axis
	product      *MatMul // to [inner tap][outer tap][channel]
	chunk        int     // input pixels at a time
	outputRows   []row   // [outer tap][channel], from the transposed sums to the output
}

func (c Conv) expandingProduct() *MatMul {
	return c.set.newMatMul(c.In, c.taps()*c.Out, c.Groups*c.In)
}

// packExpanding writes a packed matrix, and a bias as wide, for each group.
func (c Conv) packExpanding(f Filter, weights, bias []float32) {
	product, taps, across := c.expandingProduct(), c.taps(), c.Kernel[len(c.Kernel)-1]
	matrix := make([]float32, c.In*product.N)
	for g := range c.Groups {
		for n := range product.N {
			x, y, channel := n/c.Out/(taps/across), n/c.Out%(taps/across), n%c.Out
			for i := range c.In {
				matrix[i*product.N+n] = weights[((g*c.In+i)*c.Out+channel)*taps+y*across+x]
			}
			if bias != nil {
				f.bias[g*product.N+n] = bias[g*c.Out+channel]
			}
		}
		product.Pack(f.weights[g*product.PackedLen():], matrix, false)
	}
}

func (c Conv) planExpanding(p Problem) *Layer {
	w := append(Window{{In: 1, Out: 1, Kernel: 1}}, p.Window...)[len(p.Window)-1:]
	ec := &expandingConv{Conv: c, clamp: p.Clamp, outer: w[0], inner: w[1], product: c.expandingProduct()}
	inPixels, outPixels, _ := w.Sizes()
	chunks := ceilDiv(inPixels*ec.product.N, bandFloats)
	ec.chunk = roundUp(ceilDiv(inPixels, chunks), lineFloats)
	chunks = ceilDiv(inPixels, ec.chunk)
	for r := range ec.outer.Kernel * c.Out {
		ec.outputRows = append(ec.outputRows, row{c: int32(r%c.Out*outPixels + r/c.Out*ec.inner.Out), start: int32(r * ec.chunk * ec.inner.Kernel)})
	}

	units := c.Groups * chunks
	tasks := tasksFor(units, c.Groups*inPixels*c.In*max(ec.product.N, lineFloats), p)
	return &Layer{
		Method: "expanding", InputLast: true, Tasks: tasks, Scratch: 2 * ec.chunk * ec.product.N,
		inLen: c.Groups * c.In * inPixels, outLen: c.Groups * c.Out * outPixels,
		run: func(task int, image Images, scratch []float32) {
			first, end := share(units, task, tasks)
			for unit := first; unit < end; unit++ {
				pixel := unit % chunks * ec.chunk
				ec.runChunk(unit/chunks, pixel, min(pixel+ec.chunk, inPixels), &image, scratch)
			}
		},
	}
}

func (ec *expandingConv) runChunk(group, first, end int, image *Images, scratch []float32) {
	n, across := ec.product.N, ec.inner.Kernel
	sums, planes := scratch[:ec.chunk*n], scratch[ec.chunk*n:]
	ec.product.Multiply(Product{
		C: sums, A: image.In[(first*ec.Groups+group)*ec.In:], B: image.Filter.weights[group*ec.product.PackedLen():],
		Rows: end - first, Bias: image.Filter.bias[group*n:], Clamp: NoClamp,
	}, 0, 1)
	// Each row of the transpose is pieces of output rows, end to end.
	ec.set.transposeStrided(planes, sums, ec.chunk*across, n/across, (end-first)*across, n/across)

	var o operands
	tile, origin := len(ec.set.product)*ec.set.lanes, group*ec.Out*ec.outer.Out*ec.inner.Out
	for at := first * across; at < end*across; {
		y, x := at/ec.inner.Out, at%ec.inner.Out
		out, width := origin+y*ec.outer.Kernel*ec.inner.Out+x, min(tile, ec.inner.Out-x, end*across-at)
		o.c, o.start = &image.Out[out], &planes[at-first*across]
		o.finishWith(ec.clamp, image.Residual, out)
		ec.set.runTiles(ec.set.product, &o, ec.outputRows, nil, width)
		at += width
	}
}
