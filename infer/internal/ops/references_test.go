package ops_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/moot/moot/infer"
)

// line returns the elements of a along one axis, through an index.
func (a array) line(index []int, axis int) []float64 {
	values := make([]float64, a.shape[axis])
	for k := range values {
		values[k] = a.at(replaced(index, axis, k)...)
	}
	return values
}

func sumOver(n int, f func(i int) float64) (sum float64) {
	for i := range n {
		sum += f(i)
	}
	return sum
}

func drawBroadcastable(t *rapid.T, shape []int) []int {
	shape = slices.Clone(shape[rapid.IntRange(0, len(shape)).Draw(t, "dropped"):])
	for axis := range shape {
		if rapid.Bool().Draw(t, "repeated") {
			shape[axis] = 1
		}
	}
	return shape
}

func TestBroadcasting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := drawShape(t, 0)
		pair := []array{drawWhole(t, shape), drawWhole(t, drawBroadcastable(t, shape))}
		pair[1].element = pair[0].element
		pair = rapid.Permutation(pair).Draw(t, "order")
		a, b, condition := pair[0], pair[1], drawNoise(t, drawBroadcastable(t, shape)...).as(infer.Bool)
		want := func(f func(x, y float64, i []int) float64) array {
			return tabulate(shape, func(i []int) float64 { return f(a.at(i...), b.at(i...), i) }).as(a.element)
		}
		op("Mul", nil, a, b).check(t, want(func(x, y float64, _ []int) float64 { return x * y }))
		op("GreaterOrEqual", nil, a, b).check(t, want(func(x, y float64, _ []int) float64 { return min(max(x-y+1, 0), 1) }).as(infer.Bool))
		op("Less", nil, a, b).check(t, want(func(x, y float64, _ []int) float64 { return min(max(y-x, 0), 1) }).as(infer.Bool))
		op("Where", nil, condition, a, b).check(t, want(func(x, y float64, i []int) float64 {
			if condition.at(i...) > 0 {
				return x
			}
			return y
		}))
	})
}

// moved returns the array whose elements come from x at source(index), or are 0 where that is nil.
func moved(x array, shape []int, source func(index []int) []int) array {
	return tabulate(shape, func(i []int) float64 {
		if i = source(i); i == nil {
			return 0
		}
		return x.at(i...)
	}).as(x.element)
}

func TestTranspose(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := drawWhole(t, drawShape(t, 1))
		perm := rapid.Permutation([]int{0, 1, 2, 3}[:len(x.shape)]).Draw(t, "perm")
		shape := make([]int, len(perm))
		for i, axis := range perm {
			shape[i] = x.shape[axis]
		}
		op("Transpose", attrs{"perm": perm}, x).check(t, moved(x, shape, func(index []int) []int {
			source := make([]int, len(perm))
			for i, axis := range perm {
				source[axis] = index[i]
			}
			return source
		}))
	})
}

func TestSliceGatherTileAndConcat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := drawWhole(t, drawShape(t, 1))
		axis := drawAxis(t, x.shape)
		n := x.shape[axis]
		taking := func(positions []int) array {
			return moved(x, replaced(x.shape, axis, len(positions)), func(i []int) []int { return replaced(i, axis, (positions[i[axis]]+n)%n) })
		}
		start, end := rapid.IntRange(0, n-1).Draw(t, "start"), rapid.IntRange(-1, n+2).Draw(t, "end")
		step := rapid.SampledFrom([]int{1, 2, 3, -1, -2}).Draw(t, "step")
		var positions, twice []int
		for i := start; i < n && (end-i)*step > 0; i += step {
			positions = append(positions, i)
		}
		if end < 0 {
			end = math.MinInt
		}
		op("Slice", nil, x, ints(start-n), ints(end), ints(axis), ints(step)).check(t, taking(positions))

		positions = rapid.SliceOfN(rapid.IntRange(-n, n-1), 0, 5).Draw(t, "positions")
		op("Gather", attrs{"axis": axis - len(x.shape)}, x, ints(positions...)).check(t, taking(positions))

		for i := range 2 * n {
			twice = append(twice, i)
		}
		op("Tile", nil, x, ints(replaced(slices.Repeat([]int{1}, len(x.shape)), axis, 2)...)).check(t, taking(twice))
		op("Concat", attrs{"axis": axis}, taking(positions), x).check(t, taking(append(positions, twice[:n]...)))
	})
}

func TestPad(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, mode := drawWhole(t, drawShape(t, 1)), rapid.SampledFrom([]string{"constant", "edge", "reflect", "wrap"}).Draw(t, "mode")
		rank, shape := len(x.shape), slices.Clone(x.shape)
		pads := rapid.SliceOfN(rapid.SampledFrom([]int{0, 0, 0, 1, 2}), 2*rank, 2*rank).Draw(t, "pads")
		for axis := range shape {
			shape[axis] += pads[axis] + pads[rank+axis]
		}
		op("Pad", attrs{"mode": mode}, x, ints(pads...)).check(t, moved(x, shape, func(index []int) []int {
			for axis, n := range x.shape {
				i := index[axis] - pads[axis]
				for i < 0 || i >= n {
					switch {
					case mode == "constant":
						return nil
					case mode == "edge" || n == 1:
						i = min(max(i, 0), n-1)
					case mode == "wrap":
						i = (i + n) % n
					default:
						i = min(max(i, -i), 2*(n-1)-i)
					}
				}
				index[axis] = i
			}
			return index
		}))
	})
}

func TestReductions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := drawWhole(t, drawShape(t, 1))
		axes := rapid.SliceOfNDistinct(rapid.IntRange(0, len(x.shape)-1), 1, -1, rapid.ID).Draw(t, "axes")
		reduced := func(f func([]float64) float64) array {
			y := x
			for _, axis := range axes {
				y = tabulate(replaced(y.shape, axis, 1), func(i []int) float64 { return f(y.line(i, axis)) })
			}
			return y.as(x.element)
		}
		op("ReduceMax", attrs{"axes": axes}, x).inOpset(17).check(t, reduced(slices.Max))
		op("ReduceMin", nil, x, ints(axes...)).check(t, reduced(slices.Min))
		if x.element != infer.Uint8 {
			op("ReduceSum", nil, x, ints(axes...)).check(t, reduced(func(v []float64) float64 {
				return sumOver(len(v), func(i int) float64 { return v[i] })
			}))
		}
	})
}

func TestAlongAnAxis(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := drawWhole(t, rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 3, 18}), 1, 3).Draw(t, "shape"))
		axis := drawAxis(t, x.shape)
		a, n, k := attrs{"axis": axis}, x.shape[axis], rapid.IntRange(0, x.shape[axis]).Draw(t, "k")
		descending := func(length int) array {
			return tabulate(replaced(x.shape, axis, length), func(i []int) float64 {
				line, order := x.line(i, axis), make([]int, n)
				for j := range order {
					order[j] = j
				}
				slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(line[b], line[a]) })
				return float64(order[i[axis]])
			}).as(infer.Int64)
		}
		top := descending(k)
		values := moved(x, top.shape, func(i []int) []int { return replaced(i, axis, int(top.at(i...))) })
		op("ArgMax", a, x).check(t, descending(1))
		op("TopK", a, x, ints(k)).check(t, values, top)
		op("GatherElements", a, x, top).check(t, values)
		op("ScatterElements", a, x, top, values).check(t, x)
		op("CumSum", nil, x, integer(axis)).check(t, tabulate(x.shape, func(i []int) float64 {
			return sumOver(i[axis]+1, func(j int) float64 { return x.at(replaced(i, axis, j)...) })
		}).as(x.element))

		x.element = rapid.SampledFrom([]infer.Type{infer.Float32, infer.Float64}).Draw(t, "float")
		op("Softmax", a, x).check(t, tabulate(x.shape, func(i []int) float64 {
			return 1 / sumOver(n, func(j int) float64 { return math.Exp(x.at(replaced(i, axis, j)...) - x.at(i...)) })
		}).as(x.element))
	})
}

func TestLayerNormalization(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		element := rapid.SampledFrom([]infer.Type{infer.Float32, infer.Float64}).Draw(t, "type")
		rows, n := rapid.IntRange(1, 70).Draw(t, "rows"), rapid.IntRange(1, 40).Draw(t, "n")
		x, scale := drawNoise(t, rows, n).as(element), drawNoise(t, drawBroadcastable(t, []int{n})...).as(element)
		shift := drawNoise(t, n).as(element)
		op("LayerNormalization", attrs{"epsilon": 0.125}, x, scale, shift).check(t, tabulate(x.shape, func(i []int) float64 {
			mean := sumOver(n, func(j int) float64 { return x.at(i[0], j) }) / float64(n)
			variance := sumOver(n, func(j int) float64 { return math.Pow(x.at(i[0], j)-mean, 2) }) / float64(n)
			return (x.at(i...)-mean)/math.Sqrt(variance+0.125)*scale.at(i...) + shift.at(i...)
		}).as(element))
	})
}

func TestResize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := drawNoise(t, rapid.SliceOfN(rapid.IntRange(1, 9), 1, 4).Draw(t, "shape")...)
		nearest, linear := x, x
		for axis, from := range x.shape {
			if rapid.Bool().Draw(t, "kept") {
				continue
			}
			to := from * rapid.SampledFrom([]int{1, 4, 8}).Draw(t, "halves") / 2
			to += min(from%2, 1-min(to, 1)) // Never empty.
			shape, before := replaced(linear.shape, axis, to), linear
			nearest = moved(nearest, shape, func(i []int) []int { return replaced(i, axis, i[axis]*from/to) })
			linear = tabulate(shape, func(i []int) float64 {
				at := min(max((float64(i[axis])+0.5)*float64(from)/float64(to)-0.5, 0), float64(from-1))
				return sumOver(from, func(j int) float64 { return max(1-math.Abs(at-float64(j)), 0) * before.at(replaced(i, axis, j)...) })
			})
		}
		sizes, floor := ints(linear.shape...), attrs{"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
		op("Resize", floor, x, array{}, array{}, sizes).check(t, nearest)
		op("Resize", attrs{"mode": "linear"}, x, array{}, array{}, sizes).check(t, linear)
	})
}

func TestEinsum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lengths := rapid.SliceOfN(rapid.IntRange(1, 3), 4, 4).Draw(t, "lengths")
		var terms [][]int
		var inputs []array
		equation, used := "", []int{}
		pick := func(from, labels []int) (picked []int) {
			for _, label := range labels {
				picked = append(picked, from[label])
			}
			return picked
		}
		spell := func(labels []int) (s string) {
			for _, label := range labels {
				s += "abcd"[label : label+1]
			}
			return s
		}
		for range rapid.IntRange(1, 3).Draw(t, "terms") {
			labels := rapid.SliceOfN(rapid.IntRange(0, 3), 0, 3).Draw(t, "labels")
			terms, inputs, used = append(terms, labels), append(inputs, drawNoise(t, pick(lengths, labels)...)), append(used, labels...)
			equation += "," + spell(labels)
		}
		used = slices.Compact(slices.Sorted(slices.Values(used)))
		kept := rapid.Permutation(used).Draw(t, "order")[:rapid.IntRange(0, len(used)).Draw(t, "kept")]
		for label := range lengths {
			if !slices.Contains(used, label) {
				lengths[label] = 1
			}
		}
		want := tabulate(pick(lengths, kept), func(out []int) float64 {
			products := tabulate(lengths, func(all []int) float64 {
				if !slices.Equal(pick(all, kept), out) {
					return 0
				}
				product := 1.0
				for i, labels := range terms {
					product *= inputs[i].at(pick(all, labels)...)
				}
				return product
			})
			return sumOver(len(products.data), func(i int) float64 { return products.data[i] })
		})
		op("Einsum", attrs{"equation": equation[1:] + "->" + spell(kept)}, inputs...).check(t, want)
	})
}

func TestDFT(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 60).Draw(t, "n")
		x := drawNoise(t, 2, n, 2)
		spectrum := tabulate(x.shape, func(i []int) float64 {
			return sumOver(n, func(j int) float64 {
				sin, cos := math.Sincos(-2 * math.Pi * (float64(i[1]*j)/float64(n) + float64(i[2])/4))
				return x.at(i[0], j, 0)*cos - x.at(i[0], j, 1)*sin
			})
		})
		op("DFT", nil, x).check(t, spectrum)

		signal := drawNoise(t, 2, n, 1)
		half, err := op("DFT", attrs{"onesided": 1}, signal).run(1)
		if err != nil {
			t.Fatal(err)
		}
		op("DFT", attrs{"onesided": 1, "inverse": 1}, half[0], integer(n)).check(t, signal)
	})
}

func TestWholePowers(t *testing.T) {
	x := floats(-1.5, -0.0625, 0, 0.75, 3, inf)
	for k := -9.0; k <= 9; k++ {
		op("Pow", nil, x, scalar(k)).check(t, x.mapped(func(v float64) float64 { return math.Pow(v, k) }))
	}
}
