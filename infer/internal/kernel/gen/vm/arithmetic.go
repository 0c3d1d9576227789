package vm

import (
	"math"
	"slices"
)

func (m *Machine) apply(op string, imm int, operands ...Vec) Vec {
	in := instruction{op: op, imm: imm}
	for _, v := range operands {
		in.src = append(in.src, v.value)
	}
	return Vec{m.result(vector, in)}
}

// Const is x in every lane. It costs a load, or a register if kept across a loop.
func (m *Machine) Const(x float32) Vec { return m.Bits(math.Float32bits(x)) }

// Bits is the bit pattern x in every lane.
func (m *Machine) Bits(x uint32) Vec { return m.apply("constant", int(x)) }

// Copy is a in a register of its own.
func (m *Machine) Copy(a Vec) Vec { return m.apply("move", 0, a) }

// Add is a + b.
func (m *Machine) Add(a, b Vec) Vec { return m.apply("add", 0, a, b) }

// Sub is a - b.
func (m *Machine) Sub(a, b Vec) Vec { return m.apply("sub", 0, a, b) }

// Mul is a * b.
func (m *Machine) Mul(a, b Vec) Vec { return m.apply("mul", 0, a, b) }

// Div is a / b.
func (m *Machine) Div(a, b Vec) Vec { return m.apply("div", 0, a, b) }

// Sqrt is the square root of a.
func (m *Machine) Sqrt(a Vec) Vec { return m.apply("sqrt", 0, a) }

// AddProduct is sum + a*b, rounded once.
func (m *Machine) AddProduct(sum, a, b Vec) Vec { return m.apply("addProduct", 0, sum, a, b) }

// SubProduct is sum - a*b, rounded once.
func (m *Machine) SubProduct(sum, a, b Vec) Vec { return m.apply("subProduct", 0, sum, a, b) }

// Max is a if a > b, and otherwise b: so b if either is NaN or both are zeros.
func (m *Machine) Max(a, b Vec) Vec { return m.apply("max", 0, a, b) }

// Min is a if a < b, and otherwise b.
func (m *Machine) Min(a, b Vec) Vec { return m.apply("min", 0, a, b) }

// IfLess is yes where a < b, and no elsewhere, NaN included.
func (m *Machine) IfLess(a, b, yes, no Vec) Vec { return m.apply("ifLess", 0, a, b, yes, no) }

// IfEqual is yes where a == b, and no elsewhere, NaN included.
func (m *Machine) IfEqual(a, b, yes, no Vec) Vec { return m.apply("ifEqual", 0, a, b, yes, no) }

// Round is the nearest integer, ties to even.
func (m *Machine) Round(a Vec) Vec { return m.apply("round", 0, a) }

// Floor rounds down.
func (m *Machine) Floor(a Vec) Vec { return m.apply("floor", 0, a) }

// Ceil rounds up.
func (m *Machine) Ceil(a Vec) Vec { return m.apply("ceil", 0, a) }

// And is the bitwise a & b.
func (m *Machine) And(a, b Vec) Vec { return m.apply("and", 0, a, b) }

// Or is the bitwise a | b.
func (m *Machine) Or(a, b Vec) Vec { return m.apply("or", 0, a, b) }

// Xor is the bitwise a ^ b.
func (m *Machine) Xor(a, b Vec) Vec { return m.apply("xor", 0, a, b) }

// AddInt32 adds lanes as int32.
func (m *Machine) AddInt32(a, b Vec) Vec { return m.apply("addInt32", 0, a, b) }

// SubInt32 subtracts lanes as int32.
func (m *Machine) SubInt32(a, b Vec) Vec { return m.apply("subInt32", 0, a, b) }

// ShiftLeft shifts each lane's bits by n, from 1 to 31.
func (m *Machine) ShiftLeft(a Vec, n int) Vec { return m.apply("shiftLeft", n, a) }

// ShiftRight shifts zeros in.
func (m *Machine) ShiftRight(a Vec, n int) Vec { return m.apply("shiftRight", n, a) }

// ShiftRightSigned shifts the sign in.
func (m *Machine) ShiftRightSigned(a Vec, n int) Vec { return m.apply("shiftRightSigned", n, a) }

// ToFloat converts int32 lanes to float32.
func (m *Machine) ToFloat(a Vec) Vec { return m.apply("toFloat", 0, a) }

// Transpose returns the columns of the square whose Lanes rows are given.
func (m *Machine) Transpose(rows []Vec) []Vec {
	if m.Lanes == 1 {
		return rows
	}
	// Shuffles are cheapest within blocks of four lanes. So transpose the 4×4
	// squares first, and then move whole blocks.
	const block = 4
	v := slices.Clone(rows)
	for square := range slices.Chunk(v, block) {
		for range 2 {
			a, b, c, d := square[0], square[1], square[2], square[3]
			square[0], square[1] = m.apply("zipLow", 0, a, c), m.apply("zipHigh", 0, a, c)
			square[2], square[3] = m.apply("zipLow", 0, b, d), m.apply("zipHigh", 0, b, d)
		}
	}
	blocks := m.Lanes / block
	for n := 1; n < blocks; n *= 2 {
		old := slices.Clone(v)
		for j := range block {
			for i := range blocks / 2 {
				a, b := old[2*i*block+j], old[(2*i+1)*block+j]
				v[i*block+j] = m.apply("evenBlocks", 0, a, b)
				v[(i+blocks/2)*block+j] = m.apply("oddBlocks", 0, a, b)
			}
		}
	}
	return v
}
