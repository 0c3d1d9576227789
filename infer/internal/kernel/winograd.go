package kernel

import "slices"

// Winograd's F(4×4, 3×3) computes a 4×4 patch of output from 6×6 pixels with 36
// products for each pair of channels, where direct convolution takes 144.
const (
	patchOut = 4
	patchIn  = 6
	points   = patchIn * patchIn
)

// winogradWeights is the 36×9 matrix that takes a filter's taps to its points.
var winogradWeights = func() (matrix [points * 9]float32) {
	// The interpolation points of the generated transforms; each row is a
	// point's powers over the product of its distances to the others.
	const (
		near, far = 0.625, 1.5
		atNear    = 2 * near * near * (near*near - far*far)
		atFar     = 2 * far * far * (far*far - near*near)
	)
	g := [patchIn][3]float64{
		{1 / (near * near * far * far), 0, 0},
		{1 / atNear, near / atNear, near * near / atNear},
		{1 / atNear, -near / atNear, near * near / atNear},
		{1 / atFar, far / atFar, far * far / atFar},
		{1 / atFar, -far / atFar, far * far / atFar},
		{0, 0, 1},
	}
	for i := range matrix {
		point, tap := i/9, i%9
		matrix[i] = float32(g[point%patchIn][tap/3] * g[point/patchIn][tap%3])
	}
	return matrix
}()

// suitsWinograd leaves out layers with too few channels to repay the transforms, and
// those whose transformed weights, four times the size, would not stay in any cache.
func (c ConvShape) suitsWinograd() bool {
	return c.Groups == 1 && slices.Equal(c.Kernel, []int{3, 3}) && allAre(c.Stride, 1) && allAre(c.Dilation, 1) &&
		c.In >= 8 && c.In*c.Out <= 192*256
}

// winogradPays is false for an image so small or thin that direct convolution is
// faster. Reading the larger weights takes as long as computing about five
// patches, and the transforms add a quarter.
func winogradPays(w Window) bool {
	return max(ceilDiv(w[0].Out, patchOut)*ceilDiv(w[1].Out, patchOut), 5)*points*5/4 < w.Products()
}

// packWinograd writes [panel][point][input channel][width].
func (c Conv) packWinograd(packed, weights []float32) {
	width := c.directWidth()
	outStride, inStride := c.WeightStrides()
	byTap, zeros := Aligned(9*width), make([]float32, width)
	var rows [points]row
	for p := range rows {
		rows[p] = row{a: int32(9 * p), c: int32(p * c.In * width)}
	}
	var steps [9]step
	for tap := range steps {
		steps[tap] = step{int32(tap), int32(c.forwardTap(tap) * width)}
	}
	for n := 0; n < c.Out; n += width {
		clear(byTap)
		for i := range c.In {
			c.set.transposeStrided(byTap, weights[n*outStride+i*inStride:], width, outStride, min(width, c.Out-n), 9)
			o := operands{c: &packed[n*points*c.In+i*width], a: &winogradWeights[0], b: &byTap[0], start: &zeros[0]}
			c.set.runTiles(c.set.product, &o, rows[:], steps[:], width)
		}
	}
}

// A winogradConv works on a block of patches at a time: it transforms their
// inputs, multiplies by the weights at each point, and transforms the sums back.
type winogradConv struct {
	Conv
	clamp         Clamp
	outer, inner  Axis
	pooled        bool
	down, across  int // patches
	block         int // the most patches at a time
	width         int // of a panel of the weights
	patchStride   int // between patches at one point, in the inputs and in the sums
	pointStride   int
	slabs, shares int // tasks by output channel and by patch
	rows          []row
	steps         []step
	zeros         []float32
}

const (
	// winogradFloats is the transformed block: a fraction of a second-level cache.
	winogradFloats = 48 << 10
	// slabChannels is the least share of the output channels that keeps a tile busy.
	slabChannels = 32
)

func (c Conv) planWinograd(p Problem) *Layer {
	wc := &winogradConv{Conv: c, clamp: p.Clamp, outer: p.Window[0].forward(), inner: p.Window[1].forward(), pooled: p.Pool, width: c.directWidth()}
	inPixels, outPixels, _ := p.Window.Sizes()
	if p.Pool {
		wc.outer.Out, wc.inner.Out = wc.outer.Out&^1, wc.inner.Out&^1
		outPixels = wc.outer.Out * wc.inner.Out / 4
	}
	wc.down, wc.across = ceilDiv(wc.outer.Out, patchOut), ceilDiv(wc.inner.Out, patchOut)
	patches := wc.down * wc.across
	wc.patchStride = roundUp(max(c.In, wc.width), lineFloats)

	parts := partsFor(p.Batch, max(patches, 8)*points*c.In*c.Out, p.Threads)
	wc.slabs = 1
	if patches < 8*parts && c.Out >= parts*slabChannels {
		wc.slabs, parts = parts, 1
	}
	wc.shares = max(min(roundUp(ceilDiv(patches, max(winogradFloats/(points*wc.patchStride), 24)), parts), patches), 1)
	wc.block = ceilDiv(patches, wc.shares)
	// An odd number of lines spreads a patch's points over the cache.
	wc.pointStride = (wc.block*wc.patchStride/lineFloats | 1) * lineFloats

	wc.zeros = make([]float32, wc.width)
	for i := range wc.block {
		wc.rows = append(wc.rows, row{a: int32(i * wc.patchStride), c: int32(i * wc.patchStride)})
	}
	for i := range c.In {
		wc.steps = append(wc.steps, step{int32(i), int32(i * wc.width)})
	}
	return &Layer{
		Method: "winograd", InputLast: true, OutputLast: true, Pooled: p.Pool, Tasks: wc.slabs * wc.shares,
		Scratch: points*(lineFloats+wc.patchStride) + (1+points*min(ceilDiv(c.Out, wc.width), 2))*wc.pointStride,
		inLen:   inPixels * c.In, outLen: outPixels * c.Out, run: wc.run,
	}
}

func (wc *winogradConv) run(task int, image Images, scratch []float32) {
	first, end := share(wc.down*wc.across, task%wc.shares, wc.shares)
	from, to := share(ceilDiv(wc.Out, slabChannels), task/wc.shares, wc.slabs)
	from, to = from*slabChannels, min(to*slabChannels, wc.Out)
	temp, border, scratch := &scratch[0], scratch[points*lineFloats:], scratch[points*(lineFloats+wc.patchStride):]
	inputs := scratch[wc.pointStride:]
	for patch := first; patch < end; patch++ {
		pixels, rowStride := wc.patchInput(patch, image.In, border)
		wc.set.winogradInput(&inputs[(patch-first)*wc.patchStride], pixels, temp, rowStride, wc.In, wc.pointStride, wc.In)
	}
	for n := from; n < to; {
		channels := min(wc.width-n%wc.width, to-n)
		// The last panel's sums at each point replace the inputs of the point before, which are still in cache.
		sums := scratch
		if n+channels < to {
			sums = inputs[points*wc.pointStride:]
		}
		o, weights := operands{start: &wc.zeros[0]}, image.Filter.weights[n/wc.width*points*wc.In*wc.width+n%wc.width:]
		for point, whole := 0, roundUp(channels, wc.set.lanes); point < points; point++ {
			o.a, o.b, o.c = &inputs[point*wc.pointStride], &weights[point*wc.In*wc.width], &sums[point*wc.pointStride]
			wc.set.runTiles(wc.set.product, &o, wc.rows[:end-first], wc.steps, whole)
		}
		wc.writePatches(&image, sums, temp, first, end, n, channels)
		n += channels
	}
}

// writePatches transforms the sums of patches first to end, for some channels from n on.
func (wc *winogradConv) writePatches(image *Images, sums []float32, temp *float32, first, end, n, channels int) {
	output, side, height, width := wc.set.winogradOutput, patchOut, wc.outer.Out, wc.inner.Out
	if wc.pooled {
		output, side, height, width = wc.set.winogradPooled, side/2, height/2, width/2
	}
	var o operands
	for patch := first; patch < end; patch++ {
		y, x := patch/wc.across*side, patch%wc.across*side
		at := (y*width+x)*wc.Out + n
		o.finishWith(wc.clamp, image.Residual, at)
		output(&image.Out[at], &sums[(patch-first)*wc.patchStride], temp, &image.Filter.bias[n], o.residual,
			width*wc.Out, wc.Out, wc.pointStride, channels, height-y, width-x, o.finish, wc.clamp.Low, wc.clamp.High)
	}
}

// patchInput finds a patch's 6×6 pixels in the image, or if they overhang it, pads a copy in border.
func (wc *winogradConv) patchInput(patch int, in, border []float32) (pixels *float32, rowStride int) {
	top, left := patch/wc.across*patchOut-wc.outer.PadBefore, patch%wc.across*patchOut-wc.inner.PadBefore
	y, x := max(top, 0), max(left, 0)
	rows, columns := min(top+patchIn, wc.outer.In)-y, min(left+patchIn, wc.inner.In)-x
	rowStride = wc.inner.In * wc.In
	if rows == patchIn && columns == patchIn {
		return &in[y*rowStride+x*wc.In], rowStride
	}
	wc.set.fill(&border[0], points*wc.In, 0)
	if rows > 0 && columns > 0 {
		wc.set.copyRows(&border[((y-top)*patchIn+x-left)*wc.In], &in[y*rowStride+x*wc.In], patchIn*wc.In, rowStride, rows, columns*wc.In)
	}
	return &border[0], patchIn * wc.In
}
