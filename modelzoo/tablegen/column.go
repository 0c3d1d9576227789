package tablegen

import "math"

// column summarises the cells of one column.
type column struct {
	index    int
	sorted   []float32 // the cells that are not missing
	spare    []float32 // as long, for scratch
	missing  int
	distinct int
}

// readColumn gathers column j of the given rows into buffer, which has two places for each row.
func readColumn(t Table, j int, rows []int, buffer []float32) column {
	c := column{index: j, sorted: buffer[:0]}
	for _, i := range rows {
		if cell := t.Cells[i*t.Columns+j]; isMissing(cell) {
			c.missing++
		} else {
			c.sorted = append(c.sorted, cell)
		}
	}
	c.spare = buffer[len(rows):][:len(c.sorted)]
	radixSort(c.sorted, c.spare)
	for i, cell := range c.sorted {
		if i == 0 || cell != c.sorted[i-1] {
			c.distinct++
		}
	}
	return c
}

// radixSort sorts numbers, a byte at a time. On a column it is several times faster than comparing.
func radixSort(values, spare []float32) {
	key := func(v float32) uint32 { // rises with v
		bits := math.Float32bits(v)
		return bits ^ (uint32(int32(bits)>>31) | 1<<31)
	}
	for shift := 0; shift < 32; shift += 8 {
		var next [257]int
		for _, v := range values {
			next[int(uint8(key(v)>>shift))+1]++
		}
		for digit := range 256 {
			next[digit+1] += next[digit]
		}
		for _, v := range values {
			digit := uint8(key(v) >> shift)
			spare[next[digit]] = v
			next[digit]++
		}
		values, spare = spare, values
	}
}
