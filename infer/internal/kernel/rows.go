package kernel

// These functions work on rows of length n, in several passes over as many rows as stay in the
// first-level cache. That keeps short rows fast too. Each needs RowScratch elements of scratch space.
const (
	rowTile    = 2048
	RowScratch = 2 * rowTile
)

// A rowBlock is a few rows, with room for one statistic of each and for a copy of them.
//
// A pass over short rows must not work in place: a row's partial last vector would overlap the
// next row's first, whose load would then wait for the store.
type rowBlock struct{ dst, src, statistic, spare []float32 }

func inBlocks(dst, src, scratch []float32, n int, work func(rowBlock)) {
	rows := max(rowTile/n, 1)
	if rows > partials {
		rows -= rows % partials
	}
	for len(src) > 0 {
		size := min(rows*n, len(src))
		b := rowBlock{dst[:size], src[:size], scratch[rowTile:][:size/n], dst[:size]}
		if size <= rowTile {
			b.spare = scratch[:size]
		}
		work(b)
		dst, src = dst[size:], src[size:]
	}
}

// shortRow is the longest row for which a softmax is faster down the columns of the transpose.
const shortRow = 16

// Softmax sets each row of dst to the softmax of that row of src, which it must not overlap.
func Softmax(dst, src, scratch []float32, n int) {
	inBlocks(dst, src, scratch, n, func(b rowBlock) {
		rows, e := len(b.statistic), b.spare
		if n <= shortRow {
			Transpose(b.dst, b.src, rows, n)
			softmaxColumns(e, b.dst, b.statistic, n)
			Transpose(b.dst, e, n, rows)
			return
		}
		FoldMax.Rows(b.statistic, b.src)
		ZipSub.PerRow(e, b.src, b.statistic, n)
		active.mapDecay(&e[0], &e[0], len(e), 0, 0)
		FoldSum.Rows(b.statistic, e)
		active.mapReciprocal(&b.statistic[0], &b.statistic[0], rows, 0, 0)
		ZipMul.PerRow(b.dst, e, b.statistic, n)
	})
}

func softmaxColumns(dst, src, statistic []float32, rows int) {
	n := len(statistic)
	FoldMax.Columns(statistic, src, nil, rows, n, n)
	ZipSub.Broadcast(dst, Matrix{src, n, 1}, Matrix{statistic, 0, 1}, rows, n)
	active.mapDecay(&dst[0], &dst[0], len(dst), 0, 0)
	FoldSum.Columns(statistic, dst, nil, rows, n, n)
	ZipDiv.Broadcast(dst, Matrix{dst, n, 1}, Matrix{statistic, 0, 1}, rows, n)
}

// A Normalization divides rows by their root mean square.
type Normalization struct {
	Centred      bool      // subtract the row's mean first
	Epsilon      float32   // added to the mean square
	Scale, Shift []float32 // applied last, one for each column; both or neither may be nil
}

// Apply sets each row of dst to that row of src, normalised. They must not overlap.
func (o Normalization) Apply(dst, src, scratch []float32, n int) {
	inBlocks(dst, src, scratch, n, func(b rowBlock) {
		rows, centred, divided := len(b.statistic), b.spare, b.dst
		if o.Scale != nil {
			centred, divided = b.dst, b.spare
		}
		if o.Centred {
			FoldSum.Rows(b.statistic, b.src)
			length := b.spare[:1]
			length[0] = float32(n)
			ZipDiv.PerRow(b.statistic, b.statistic, length, rows)
			ZipSub.PerRow(centred, b.src, b.statistic, n)
		} else {
			centred = b.src
		}
		foldRows(active.rowsSumSquare, b.statistic, centred)
		active.mapInverseRoot(&b.statistic[0], &b.statistic[0], rows, 1/float32(n), o.Epsilon)
		ZipMul.PerRow(divided, centred, b.statistic, n)
		if o.Scale != nil {
			Affine(b.dst, Matrix{divided, n, 1}, Matrix{o.Scale, 0, 1}, Matrix{o.Shift, 0, 1}, rows, n)
		}
	})
}
