package vm

import "slices"

// Sums returns a vector whose lane i is the sum of the lanes of rows[i], for
// Lanes rows. The order of the additions depends on Lanes, so unlike the other
// operations its bits differ between targets: it is for training only.
func (m *Machine) Sums(rows []Vec) Vec {
	fold := func(first, second string, a, b Vec) Vec {
		return m.Add(m.apply(first, 0, a, b), m.apply(second, 0, a, b))
	}
	var sums []Vec // of four rows each, within each block of four lanes
	for r := range slices.Chunk(rows, 4) {
		even, odd := fold("zipLow", "zipHigh", r[0], r[2]), fold("zipLow", "zipHigh", r[1], r[3])
		sums = append(sums, fold("zipLow", "zipHigh", even, odd))
	}
	for len(sums) > 1 {
		sums = append(sums[2:], fold("evenBlocks", "oddBlocks", sums[0], sums[1]))
	}
	return sums[0]
}
