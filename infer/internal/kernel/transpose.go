package kernel

// Transpose writes to dst the transpose of the row-major rows×columns matrix src.
func Transpose(dst, src []float32, rows, columns int) {
	if rows == 1 || columns == 1 {
		copy(dst, src[:rows*columns])
		return
	}
	active.transposeStrided(dst, src, rows, columns, rows, columns)
}

// transposeStrided sets dst[c*dstStride+r] = src[r*srcStride+c], for r < rows and c < columns.
func (s *set) transposeStrided(dst, src []float32, dstStride, srcStride, rows, columns int) {
	if rows == 0 || columns == 0 {
		return
	}
	_, _ = dst[(columns-1)*dstStride+rows-1], src[(rows-1)*srcStride+columns-1]
	// A strip is a vector's worth of the longer side, and all of the shorter.
	n := s.lanes
	if rows >= columns {
		for r := 0; r < rows; r += n {
			height, whole := min(n, rows-r), columns/n*n
			s.transpose(&dst[r], &src[r*srcStride], dstStride, srcStride, height, n, n*dstStride, n, columns/n)
			if whole < columns {
				s.transpose(&dst[whole*dstStride+r], &src[r*srcStride+whole], dstStride, srcStride, height, columns-whole, 0, 0, 1)
			}
		}
		return
	}
	for c := 0; c < columns; c += n {
		width, whole := min(n, columns-c), rows/n*n
		s.transpose(&dst[c*dstStride], &src[c], dstStride, srcStride, n, width, n, n*srcStride, rows/n)
		if whole < rows {
			s.transpose(&dst[c*dstStride+whole], &src[whole*srcStride+c], dstStride, srcStride, rows-whole, width, 0, 0, 1)
		}
	}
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
