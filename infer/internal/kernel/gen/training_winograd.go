package main

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/kernel/gen/vm"
)

// The transforms of Winograd's F(4×4, 3×3), for the points 0, ±1, ±2 and ∞.
// Package lanes holds the third, which acts on the weights.
var (
	trainingInputTransform = [][]float32{
		{4, 0, -5, 0, 1, 0},
		{0, -4, -4, 1, 1, 0},
		{0, 4, -4, -1, 1, 0},
		{0, -2, -1, 2, 1, 0},
		{0, 2, -1, -2, 1, 0},
		{0, 4, 0, -5, 0, 1},
	}
	trainingOutputTransform = [][]float32{
		{1, 1, 1, 1, 1, 0},
		{0, 1, -1, 2, -2, 0},
		{0, 1, 1, 4, 4, 0},
		{0, 1, -1, 8, -8, 1},
	}
)

// A tileMove says which way a transform goes between a plane and its spectrum.
type tileMove int

const (
	fromPlane tileMove = iota
	intoPlane
	ontoPlane // adding to what is there
)

func init() {
	const params = "plane, spectrum, temp *float32, pixels *int32, tiles, stride, ahead int"
	kernel := func(name, doc string, matrix [][]float32, move tileMove) vm.Kernel {
		return vm.Kernel{
			Name:   name,
			Doc:    name + " " + doc,
			Params: params,
			Body:   func(m *vm.Machine) { transformTiles(m, matrix, move, m.Load) },
		}
	}
	training["winograd"] = []vm.Kernel{
		kernel("inputToSpectrum", `sets spectrum[f*stride + t*lanes], for f < 36, to the transform of tile t,
whose 6×6 offsets in plane are listed in pixels. It uses 36 vectors of temp,
and prefetches the same tiles ahead elements further on.`, trainingInputTransform, fromPlane),
		{
			Name:   "activeToSpectrum",
			Doc:    "activeToSpectrum is inputToSpectrum on what activate would make of plane.",
			Params: params + ", live *float32, scale, shift, floor float32",
			Body: func(m *vm.Machine) {
				transformTiles(m, trainingInputTransform, fromPlane, newActivation(m))
			},
		},
		kernel("spectrumToOutput", "sets each 4×4 tile of plane from its spectrum.", trainingOutputTransform, intoPlane),
		kernel("outputToSpectrum", "is the adjoint of spectrumToOutput.", adjoint(trainingOutputTransform), fromPlane),
		kernel("spectrumToInput", "adds the adjoint of inputToSpectrum to plane.", adjoint(trainingInputTransform), ontoPlane),
	}
}

func adjoint(matrix [][]float32) [][]float32 {
	columns := make([][]float32, len(matrix[0]))
	for _, row := range matrix {
		for c, x := range row {
			columns[c] = append(columns[c], x)
		}
	}
	return columns
}

// transformTiles turns each tile X into matrix·X·matrixᵀ: rows into temp, then columns.
// It reads X with load.
func transformTiles(m *vm.Machine, matrix [][]float32, move tileMove, load func(vm.Mem) vm.Vec) {
	from, to, combine := len(matrix[0]), len(matrix), newWeightedSum(m, matrix)
	plane, spectrum, temp := m.PtrArg("plane"), m.PtrArg("spectrum"), m.PtrArg("temp")
	pixels, stride := m.PtrArg("pixels"), m.IntArg("stride")
	ahead := m.Address(plane.Index(m.IntArg("ahead"), 0))
	m.CountDown(m.IntArg("tiles"), 1, func() {
		// The result comes out transposed, which the opposite transform undoes:
		// so a spectrum lists its frequencies column by column.
		frequency, pixel := m.Address(spectrum.At(0)), 0
		next := func(inPlane bool, row, column, side int) vm.Mem {
			if inPlane {
				pixel++
				offset := m.LoadInt(pixels.At(row*side + column))
				if column >= side-4 { // the others belong to the tile before
					m.Prefetch(ahead.Index(offset, 0))
				}
				return plane.Index(offset, 0)
			}
			if row+column > 0 {
				m.AdvanceBy(frequency, stride)
			}
			return frequency.At(0)
		}
		values := make([]vm.Vec, from)
		for r := range from {
			for c := range values {
				values[c] = load(next(move == fromPlane, r, c, from))
			}
			for c, weights := range matrix {
				m.Store(temp.At((c*from+r)*m.Lanes), combine(weights, values))
			}
		}
		for c := range to {
			for r := range values {
				values[r] = m.Load(temp.At((c*from + r) * m.Lanes))
			}
			for r, weights := range matrix {
				result, at := combine(weights, values), next(move != fromPlane, c, r, to)
				if move == ontoPlane {
					result = m.Add(result, m.Load(at))
				}
				m.Store(at, result)
			}
		}
		m.Advance(pixels, pixel)
		m.Advance(spectrum, m.Lanes)
	})
}

// newWeightedSum returns the function Σ weights[i]*values[i], for the rows of a
// matrix. It keeps the magnitudes other than 1 in registers.
func newWeightedSum(m *vm.Machine, matrix [][]float32) func(weights []float32, values []vm.Vec) vm.Vec {
	magnitude := func(x float32) float32 { return float32(math.Abs(float64(x))) }
	constants := map[float32]vm.Vec{}
	for _, x := range slices.Concat(matrix...) {
		if _, held := constants[magnitude(x)]; !held && magnitude(x) > 1 {
			constants[magnitude(x)] = m.Const(magnitude(x))
		}
	}
	return func(weights []float32, values []vm.Vec) vm.Vec {
		first := slices.Index(weights, 1) // a term to start from, for free
		var sum vm.Vec
		if first >= 0 {
			sum = values[first]
		} else {
			sum = m.Const(0)
		}
		for i, x := range weights {
			switch {
			case i == first || x == 0:
			case x == 1:
				sum = m.Add(sum, values[i])
			case x == -1:
				sum = m.Sub(sum, values[i])
			case x > 0:
				sum = m.AddProduct(sum, constants[x], values[i])
			default:
				sum = m.SubProduct(sum, constants[-x], values[i])
			}
		}
		return sum
	}
}
