package kernel

// These functions work on rows of length n, in several passes over as many rows as stay in the
// first-level cache. That keeps short rows fast too. Each needs RowScratch elements of scratch space.
const (
	rowTile    = 2048
	RowScratch = rowTile
)

// inTiles calls work on a few rows at a time, with room for one statistic of each.
func inTiles(dst, src, scratch []float32, n int, work func(dst, src, statistic []float32)) {
	most := max(rowTile/n, 1) * n
	for len(src) > 0 {
		size := min(most, len(src))
		work(dst[:size], src[:size], scratch[:size/n])
		dst, src = dst[size:], src[size:]
	}
}

// Softmax sets each row of dst to the softmax of that row of src.
func Softmax(dst, src, scratch []float32, n int) {
	inTiles(dst, src, scratch, n, func(y, x, statistic []float32) {
		FoldMax.Rows(statistic, x)
		ZipSub.PerRow(y, x, statistic, n)
		active.mapDecay(&y[0], &y[0], len(y), 0, 0)
		FoldSum.Rows(statistic, y)
		ZipDiv.PerRow(y, y, statistic, n)
	})
}

// A Normalization divides rows by their root mean square.
type Normalization struct {
	Centred      bool      // subtract the row's mean first
	Epsilon      float32   // added to the mean square
	Scale, Shift []float32 // applied last, one for each column; may be nil
}

// Apply sets each row of dst to that row of src, normalised.
func (o Normalization) Apply(dst, src, scratch []float32, n int) {
	inTiles(dst, src, scratch, n, func(y, x, statistic []float32) {
		if o.Centred {
			FoldSum.Rows(statistic, x)
			for i := range statistic {
				statistic[i] /= float32(n)
			}
			ZipSub.PerRow(y, x, statistic, n)
			x = y
		}
		foldRows(active.rowsSumSquare, statistic, x)
		active.mapInverseRoot(&statistic[0], &statistic[0], len(statistic), 1/float32(n), o.Epsilon)
		ZipMul.PerRow(y, x, statistic, n)
		if o.Scale != nil {
			ZipMul.PerColumn(y, y, o.Scale)
		}
		if o.Shift != nil {
			ZipAdd.PerColumn(y, y, o.Shift)
		}
	})
}

// CopyRows sets dst[r*dstStride+i] = src[r*srcStride+i], for r < rows and i < n, both at least 1.
func CopyRows(dst, src []float32, dstStride, srcStride, rows, n int) {
	_, _, _ = dst[(rows-1)*dstStride+n-1], src[(rows-1)*srcStride+n-1], src[n-1]
	active.copyRows(&dst[0], &src[0], dstStride, srcStride, rows, n)
}

// TransposeStrided sets dst[c*dstStride+r] = src[r*srcStride+c], for r < rows and c < columns.
func TransposeStrided(dst, src []float32, dstStride, srcStride, rows, columns int) {
	active.transposeStrided(dst, src, dstStride, srcStride, rows, columns)
}
