package vm

import (
	"fmt"
	"slices"
	"strings"
)

// A Kernel is a description, and becomes a field of the generated struct
// "routines", of which there is one value for each target.
type Kernel struct {
	// Name names the field, and with a suffix the routines.
	Name string
	// Doc is the field's comment, without slashes: the scalar loop that the kernel equals.
	Doc string
	// Params is a Go parameter list of int, float32 and pointers to 4-byte elements.
	Params string
	// Tiles, if not nil, asks for a table of routines, indexed [vectors-1][rows-1].
	// It returns the most rows for 1, 2, … vectors.
	Tiles func(Target) []int
	// Body describes one routine.
	Body func(*Machine)
}

// A Target is an instruction set.
type Target struct {
	// Lanes is the number of float32 values in a vector.
	Lanes int
	// Registers is the number of vector registers.
	Registers int

	suffix         string
	arch           string // empty for portable Go
	scalars, masks int    // numbers of registers
	maskClass      class
	temps          map[string]class // the operations that need a spare register
}

var targets = []Target{portable, avx2, avx512, neon}

type param struct {
	name, goType string
	offset       int // in the argument frame
}

func (p param) class() class {
	switch p.goType {
	case "int":
		return scalar
	case "float32":
		return vector
	}
	return pointer
}

func (p param) size() int {
	if p.class() == vector {
		return 4
	}
	return 8
}

func parseParams(list string) []param {
	var params []param
	goType := ""
	for _, item := range slices.Backward(strings.Split(list, ",")) {
		words := strings.Fields(item)
		if len(words) > 1 {
			goType = words[1]
		}
		params = append(params, param{name: words[0], goType: goType})
	}
	slices.Reverse(params)
	offset := 0
	for i, p := range params {
		params[i].offset = (offset + p.size() - 1) / p.size() * p.size()
		offset = params[i].offset + p.size()
	}
	return params
}

func (m *Machine) signature() string {
	var list []string
	for _, p := range m.params {
		list = append(list, p.name+" "+p.goType)
	}
	return "(" + strings.Join(list, ", ") + ")"
}

// record returns the kernel's routines for a target, indexed [vectors-1][rows-1].
func (k Kernel) record(t Target) ([][]*Machine, error) {
	tiles := []int{1}
	if k.Tiles != nil {
		tiles = k.Tiles(t)
	}
	table := make([][]*Machine, len(tiles))
	for v, rows := range tiles {
		for r := range rows {
			m := &Machine{Target: t, Rows: r + 1, Vectors: v + 1, name: k.Name + t.suffix, params: parseParams(k.Params)}
			if k.Tiles != nil {
				m.name = fmt.Sprintf("%s%dx%d%s", k.Name, m.Rows, m.Vectors, t.suffix)
			}
			k.Body(m)
			if t.arch != "" {
				if err := m.allocate(); err != nil {
					return nil, err
				}
			}
			table[v] = append(table[v], m)
		}
	}
	return table, nil
}
