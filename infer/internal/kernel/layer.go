package kernel

// A Problem is the shapes and epilogue for which a Layer is planned.
type Problem struct {
	Window    Window
	InputLast bool // the input is [pixel][channel], not [channel][pixel]
	Clamp     Clamp
	Pool      bool // a 2×2 max pool follows, which the layer may fuse

	// Batch and Threads only decide how the work is cut into tasks.
	Batch, Threads int
}

// A Layer is a convolution or pooling planned for one size of image. It is safe for concurrent use.
type Layer struct {
	Method string
	// The layouts that the layer reads and writes, which the caller must provide.
	InputLast, OutputLast bool
	Pooled                bool // the layer has fused Problem.Pool
	Tasks                 int  // for each image
	Scratch               int  // float32 values for each task in flight

	inLen, outLen int // of one image
	run           func(task int, image Images, scratch []float32)
}

// Images are the memory of a Layer.
type Images struct {
	Out, In  []float32
	Residual []float32 // like Out, and added before the clamp; or nil
	Filter   Filter    // for a convolution
}

// Run does one of the Batch×Tasks tasks. They write disjoint parts of the
// output. The scratch memory should start on a cache line.
func (l *Layer) Run(task int, batch Images, scratch []float32) {
	i := task / l.Tasks
	image := Images{Out: batch.Out[i*l.outLen:][:l.outLen], In: batch.In[i*l.inLen:][:l.inLen], Filter: batch.Filter}
	if batch.Residual != nil {
		image.Residual = batch.Residual[i*l.outLen:][:l.outLen]
	}
	l.run(task%l.Tasks, image, scratch[:l.Scratch])
}

// fits reports whether the tile kernels can take images with these numbers of
// channels: not empty, and with offsets in range even when padded.
func (w Window) fits(channels ...int) bool {
	for _, size := range channels {
		for _, a := range w {
			side := max(a.In, a.Out) + max(a.PadBefore, -a.PadBefore) + a.Span() + a.Stride
			if size == 0 || a.In == 0 || a.Out == 0 || side > MaxElements/size {
				return false
			}
			size *= side
		}
	}
	return true
}
