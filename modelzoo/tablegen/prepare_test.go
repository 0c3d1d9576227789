package tablegen

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// sample returns a table with a skewed column, a 0/1 column, a constant one and one with gaps.
func sample(rows int) Table {
	rng := rand.New(rand.NewPCG(1, 2))
	t := Table{Columns: 4, Sources: []int{0, 1, 2, 3}, Classes: 3}
	for i := range rows {
		gappy := float32(rng.NormFloat64())
		if i%5 == 0 {
			gappy = float32(math.NaN())
		}
		t.Cells = append(t.Cells, float32(math.Exp(2*rng.NormFloat64())), float32(rng.IntN(2)), 7, gappy)
		t.Labels = append(t.Labels, i%2)
	}
	return t
}

func mustPrepare(t *testing.T, table Table, linear bool) *Prepared {
	t.Helper()
	p, err := Prepare(table, linear)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestFeaturesAreStandardised(t *testing.T) {
	p := mustPrepare(t, sample(200), false)
	features, perColumn := p.Input(0).Features, make([]int, 4)
	for f, curve := range p.Curves {
		perColumn[curve.Column]++
		values := make([]float64, features.Rows)
		for i := range values {
			values[i] = float64(features.Row(i)[f])
		}
		if mean, deviation := stat.PopMeanStdDev(values, nil); math.Abs(mean) > 1e-5 || math.Abs(deviation-1) > 1e-5 {
			t.Errorf("shape %d of column %d has mean %g and deviation %g", curve.shape, curve.Column, mean, deviation)
		}
	}
	if want := []int{4, 1, 0, 5}; !slices.Equal(perColumn, want) {
		t.Errorf("the columns have %v curves, want %v", perColumn, want)
	}
}

func TestACentreIsAnEqualBlendOfSeveralRows(t *testing.T) {
	// With a column of its own for each row, a centre's coordinates show the rows that went into it.
	const rows = 40
	table := Table{Columns: rows + 1, Sources: indices(rows + 1), Classes: 2}
	for i := range rows {
		row := make([]float32, table.Columns)
		row[i], row[rows] = 1, float32(i*i)
		table.Cells = append(table.Cells, slices.Repeat(row, 3)...) // Copies must not count as other rows.
		table.Labels = append(table.Labels, i%2, i%2, 0)
	}
	p := mustPrepare(t, table, false)
	centres := p.Input(0).Centres
	if centres.Rows != rows+1 {
		t.Fatalf("%d centres, want one for each distinct row and the mean", centres.Rows)
	}
	for m := 1; m < centres.Rows; m++ {
		for f, curve := range p.Curves {
			share := (centres.Row(m)[f] - curve.At(0)) / (curve.At(1) - curve.At(0))
			if curve.Column < rows && share > 1.0/blend+1e-5 {
				t.Errorf("centre %d takes %g of row %d", m, share, curve.Column)
			}
		}
	}
}

func TestATinyTableHasNoCentreButItsMean(t *testing.T) {
	if centres := mustPrepare(t, sample(minCentreRows-1), false).Input(0).Centres; centres.Rows != 1 {
		t.Errorf("%d centres", centres.Rows)
	}
}

func TestTheCurveOfAFewCellsDoesNotPinThemDown(t *testing.T) {
	curveOf := func(cells ...float32) Curve {
		return mustPrepare(t, Table{Cells: cells, Columns: 1, Sources: []int{0}, Labels: []int{0, 1}, Classes: 2}, false).Curves[0]
	}
	a, b := curveOf(52_300, 71_900), curveOf(55_000, 75_500)
	if !slices.Equal(a.Knots, b.Knots) || !slices.Equal(a.Heights, b.Heights) {
		t.Errorf("the curves tell the two tables apart: %v and %v", a, b)
	}
}

func TestPartsHoldEveryRowAndEveryClass(t *testing.T) {
	table := sample(1000)
	table.Labels[17] = 2 // a class of one row
	seen := map[int]int{}
	for _, part := range deal(table, newOrder(table), 300) {
		if len(part) != 251 || !slices.Contains(part, 17) {
			t.Errorf("a part has %d rows, and holds the rare one: %t", len(part), slices.Contains(part, 17))
		}
		for _, row := range part {
			seen[row]++
		}
	}
	if len(seen) != 1000 {
		t.Errorf("%d rows were dealt", len(seen))
	}
	if parts := deal(table, newOrder(table), 10); len(parts) != maxParts {
		t.Errorf("%d parts, want the limit of %d", len(parts), maxParts)
	}
}

func TestRadixSortAgreesWithTheLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	values := []float32{0, -MaxCell, MaxCell, math.SmallestNonzeroFloat32, -math.SmallestNonzeroFloat32}
	for range 1000 {
		values = append(values, float32(rng.NormFloat64()*math.Exp(9*rng.NormFloat64())), float32(rng.IntN(5)-2))
	}
	want := slices.Sorted(slices.Values(values))
	if radixSort(values, make([]float32, len(values))); !slices.Equal(values, want) {
		t.Error("the orders differ")
	}
}

func TestPrepareRefusesWhatItCannotFit(t *testing.T) {
	for want, spoil := range map[string]func(*Table){
		"no rows":             func(t *Table) { t.Cells, t.Labels = nil, nil },
		"no columns":          func(t *Table) { t.Columns = 0 },
		"the limit is 2000":   func(t *Table) { t.Columns = MaxColumns + 1 },
		"two classes":         func(t *Table) { t.Classes = 1 },
		"the limit is 100":    func(t *Table) { t.Classes = MaxClasses + 1 },
		"do not make 10 rows": func(t *Table) { t.Cells = t.Cells[1:] },
		"1 names for 4":       func(t *Table) { t.Names = []string{"a"} },
		"row 3 has class 9":   func(t *Table) { t.Labels[2] = 9 },
	} {
		table := sample(10)
		spoil(&table)
		if _, err := Prepare(table, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
