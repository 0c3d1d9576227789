package kernel

// A Fold is a reduction. The order of its arithmetic depends only on the number of elements folded
// and on whether Rows or Columns does it.
type Fold struct {
	merge    Zip
	routines func(*set) (rowsRoutine, columnsRoutine)
}

type (
	rowsRoutine    = func(dst, src, ones *float32, rows, n, one int)
	columnsRoutine = func(dst, src *float32, count, rows, n, step, stride int)
)

// The Folds.
var (
	FoldSum = &Fold{ZipAdd, func(s *set) (rowsRoutine, columnsRoutine) { return s.rowsSum, s.columnsSum }}
	FoldMax = &Fold{ZipMax, func(s *set) (rowsRoutine, columnsRoutine) { return s.rowsMax, s.columnsMax }}
	FoldMin = &Fold{ZipMin, func(s *set) (rowsRoutine, columnsRoutine) { return s.rowsMin, s.columnsMin }}
)

const (
	// partials is the number of interleaved partial results in a row, or in a long column.
	partials = 16
	// longColumn is where a column's partial results repay merging, in accuracy and in the
	// speed of narrow matrices.
	longColumn = 64
	// columnTile is the most columns whose partial results are kept at once.
	columnTile = 256

	// FoldScratch is the length of the scratch space that Fold.Columns needs.
	FoldScratch = partials * columnTile
)

var sixteenOnes = [partials]float32{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}

// Rows folds each of the len(dst) rows of src, which must not be empty.
func (f *Fold) Rows(dst, src []float32) {
	routine, _ := f.routines(active)
	foldRows(routine, dst, src)
}

func foldRows(routine rowsRoutine, dst, src []float32) {
	routine(&dst[0], &src[0], &sixteenOnes[0], len(dst), len(src)/len(dst), 1)
}

// Columns folds the first n columns of len(dst)/n matrices, which follow one another in src and
// have the given number of rows, stride elements apart.
func (f *Fold) Columns(dst, src, scratch []float32, rows, n, stride int) {
	count := len(dst) / n
	_ = src[(count*rows-1)*stride+n-1]
	_, columns := f.routines(active)
	switch {
	case rows < longColumn:
		columns(&dst[0], &src[0], count, rows, n, rows*stride, stride)
	case stride == 1: // This is the order of foldLong.
		f.Rows(dst, src[:count*rows])
	default:
		for b := range count {
			for i := 0; i < n; i += columnTile {
				f.foldLong(dst[b*n+i:][:min(columnTile, n-i)], src[b*rows*stride+i:], scratch, rows, stride)
			}
		}
	}
}

// foldLong folds columns in the order in which Rows folds a row.
func (f *Fold) foldLong(dst, src, scratch []float32, rows, stride int) {
	n, whole := len(dst), rows/partials
	p := scratch[:partials*n]
	if _, columns := f.routines(active); n == stride {
		columns(&p[0], &src[0], 1, whole, partials*n, 0, partials*stride)
	} else {
		columns(&p[0], &src[0], partials, whole, n, stride, partials*stride)
	}
	if rest := rows % partials; rest > 0 {
		f.merge.Broadcast(p, Matrix{p, n, 1}, Matrix{src[whole*partials*stride:], stride, 1}, rest, n)
	}
	f.merge.Broadcast(p, Matrix{p, 8 * n, 1}, Matrix{p[4*n:], 8 * n, 1}, 2, 4*n)
	f.merge.Apply(p[:4*n], p, p[4*n:])
	f.merge.Apply(p[:2*n], p, p[2*n:])
	f.merge.Apply(dst, p, p[n:])
}

// Blend sets each row of dst, of length n, to a weighted sum of runs of src. Each row takes the next
// equal share of offsets and weights. The caller must see that src reaches n elements past every offset.
func Blend(dst, src, weights []float32, offsets []int32, n int) {
	rows := len(dst) / n
	active.blend(&dst[0], &src[0], &weights[:len(offsets)][0], &offsets[0], rows, len(offsets)/rows, n)
}
