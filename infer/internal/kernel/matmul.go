package kernel

// Blocks of a matrix product: a block of a and one of a panel of b stay together in the
// second-level cache. Sums pass through c from one block to the next, which changes no bit.
const (
	blockRows  = 96
	blockDepth = 512
)

// A MatMul multiplies matrices of any number of rows and K columns by a packed
// K×N matrix. Each output is its start plus its K terms in order, each fused.
// It is safe for concurrent use.
type MatMul struct {
	K, N int

	set       *set
	rowStride int // of the left-hand matrix
	width     int // of a panel: the packed matrix is [panel][K][width]
	packedLen int
	fresh     []row // start from the bias
	resumed   []row // start from c, in the blocks after the first
	steps     []step
	zeros     []float32
}

// NewMatMul prepares for a K×N right-hand matrix, with K and N at most MaxMatMulSide.
func NewMatMul(k, n int) *MatMul { return active.newMatMul(k, n, k) }

func (s *set) newMatMul(k, n, rowStride int) *MatMul {
	s = s.forChannels(n)
	m := &MatMul{K: k, N: n, set: s, rowStride: rowStride, width: s.panelWidth(s.product, n), packedLen: s.packedMatrixLen(k, n)}
	m.zeros = make([]float32, m.width)
	m.fresh = make([]row, blockRows)
	for i := range int32(blockRows) {
		m.fresh[i] = row{a: i * int32(rowStride), c: i * int32(n)}
	}
	for i := 0; i < blockRows && k > blockDepth; i++ {
		m.resumed = append(m.resumed, row{m.fresh[i].a, m.fresh[i].c, m.fresh[i].c})
	}
	m.steps = make([]step, min(k, blockDepth))
	for i := range m.steps {
		m.steps[i] = step{int32(i), int32(i * m.width)}
	}
	return m
}

// MaxMatMulSide keeps the offsets within a block in range.
const MaxMatMulSide = MaxElements / blockRows

func (m *MatMul) panels() int { return ceilDiv(m.N, m.width) }

// PackedLen is the length of a packed matrix.
func (m *MatMul) PackedLen() int { return m.packedLen }

func (s *set) packedMatrixLen(k, n int) int {
	s = s.forChannels(n)
	return k * roundUp(n, s.panelWidth(s.product, n))
}

// Pack writes b, which is K×N, or N×K if transposed, to packed. That should start on a cache line.
func (m *MatMul) Pack(packed, b []float32, transposed bool) {
	if m.K == 0 {
		return
	}
	b = b[:m.K*m.N]
	for n := 0; n < m.N; n += m.width {
		panel, columns := packed[n*m.K:][:m.K*m.width], min(m.width, m.N-n)
		if columns < m.width {
			clear(panel) // subnormal garbage would be slow
		}
		if transposed {
			m.set.transposeStrided(panel, b[n*m.K:], m.width, m.K, columns, m.K)
		} else {
			m.set.copyRows(&panel[0], &b[n], m.width, m.N, m.K, columns)
		}
	}
}

// A Product is C = Clamp(Bias + A×B), for Rows rows of A and C.
type Product struct {
	C, A, B   []float32 // B is packed
	Rows      int
	Bias      []float32 // the start of every row, or nil for zeros
	Clamp     Clamp
	SkipZeros bool // what CanSkipZeros says of B
}

// maxPartWork is about a millisecond of multiply-adds. A caller can stop between parts.
const maxPartWork = 1 << 27

// Parts is the number of parts worth cutting each of count products into.
func (m *MatMul) Parts(count, rows, threads int) int {
	// A product of few rows is bound by reading b, so it costs about as much as one of eight.
	work := max(rows, 8) * m.K * roundUp(m.N, lineFloats)
	parts := roundUp(1+work/maxPartWork, partsFor(count, work, threads))
	return min(parts, max(ceilDiv(rows, 8), m.panels(), 1))
}

// Multiply computes the part-th of parts disjoint parts of p.
func (m *MatMul) Multiply(p Product, part, parts int) {
	p.A, p.B, p.C = p.A[:max((p.Rows-1)*m.rowStride+m.K, 0)], p.B[:m.PackedLen()], p.C[:p.Rows*m.N]
	firstRow, endRow, firstPanel, endPanel := 0, p.Rows, 0, m.panels()
	// Cut the larger operand, so that each core reads only its share of it.
	if endPanel >= parts && p.Rows < m.N {
		firstPanel, endPanel = share(endPanel, part, parts)
	} else {
		firstRow, endRow = share(p.Rows, part, parts)
	}
	for r := firstRow; r < endRow; r += blockRows {
		b := region{row: r, rows: min(blockRows, endRow-r), from: firstPanel * m.width, to: min(endPanel*m.width, m.N)}
		if !p.SkipZeros || !m.multiplySparse(&p, b) {
			m.multiplyRegion(&p, b, nil)
		}
	}
}

// A region is some rows of C, in the columns of whole panels.
type region struct{ row, rows, from, to int }

// multiplyRegion leaves out the zeros of A if it is given room for a list of steps.
func (m *MatMul) multiplyRegion(p *Product, b region, room *[blockDepth]step) {
	for k := 0; k == 0 || k < m.K; k += blockDepth {
		var o operands
		steps := m.steps[:min(blockDepth, m.K-k)]
		if room != nil {
			steps = m.nonzeroSteps(room, steps, p.A[b.row*m.rowStride+k:], b.rows)
		}
		if k+blockDepth >= m.K {
			o.finishWith(p.Clamp, nil, 0)
		}
		for n := b.from; n < b.to; n += m.width {
			table := m.fresh
			o.c, o.start = &p.C[b.row*m.N+n], &m.zeros[0]
			if k > 0 {
				o.start, table = o.c, m.resumed
			} else if p.Bias != nil {
				o.start = &p.Bias[:m.N][n]
			}
			if m.K > 0 {
				o.a, o.b = &p.A[b.row*m.rowStride+k], &p.B[n*m.K+k*m.width]
			}
			m.set.runTiles(m.set.product, &o, table[:b.rows], steps, min(m.width, b.to-n))
		}
	}
}
