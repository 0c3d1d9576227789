package vm

import (
	"fmt"
	"slices"
	"strings"
)

// portable is plain Go with one lane. Registers only guides the size of tiles.
var portable = Target{Lanes: 1, Registers: 8, suffix: "Portable"}

// portableHelpers are written once beside the portable routines. A pointer is a
// base and an offset, because Go may not hold one that has left its object.
const portableHelpers = `
func element(base unsafe.Pointer, i int) *float32 { return (*float32)(unsafe.Add(base, 4*i)) }

func intElement(base unsafe.Pointer, i int) int { return int(*(*int32)(unsafe.Add(base, 4*i))) }

func choose(condition bool, yes, no float32) float32 {
	if condition {
		return yes
	}
	return no
}
`

// portableExpressions give each operation in Go: $0… are operands, #0… their
// bits, and $n the constant. The conversions forbid the compiler to fuse.
var portableExpressions = map[string]string{
	"move":             "$0",
	"int":              "$n",
	"plus":             "$0 + $n",
	"constant":         "math.Float32frombits($n)",
	"load":             "*element($m)",
	"broadcast":        "*element($m)",
	"loadInt":          "intElement($m)",
	"add":              "float32($0 + $1)",
	"sub":              "float32($0 - $1)",
	"mul":              "float32($0 * $1)",
	"div":              "float32($0 / $1)",
	"sqrt":             "float32(math.Sqrt(float64($0)))",
	"addProduct":       "FMA($1, $2, $0)",
	"subProduct":       "FMA(-$1, $2, $0)",
	"max":              "choose($0 > $1, $0, $1)",
	"min":              "choose($0 < $1, $0, $1)",
	"ifLess":           "choose($0 < $1, $2, $3)",
	"ifEqual":          "choose($0 == $1, $2, $3)",
	"round":            "float32(math.RoundToEven(float64($0)))",
	"floor":            "float32(math.Floor(float64($0)))",
	"ceil":             "float32(math.Ceil(float64($0)))",
	"and":              "math.Float32frombits(#0 & #1)",
	"or":               "math.Float32frombits(#0 | #1)",
	"xor":              "math.Float32frombits(#0 ^ #1)",
	"addInt32":         "math.Float32frombits(#0 + #1)",
	"subInt32":         "math.Float32frombits(#0 - #1)",
	"shiftLeft":        "math.Float32frombits(#0 << $n)",
	"shiftRight":       "math.Float32frombits(#0 >> $n)",
	"shiftRightSigned": "math.Float32frombits(uint32(int32(#0) >> $n))",
	"toFloat":          "float32(int32(#0))",
}

var portableStatements = map[string]string{
	"store":       "*element($m) = $0",
	"prefetch":    "",
	"label":       "$l:",
	"loop":        "$l:",
	"jump":        "goto $l",
	"jumpBelow":   "if $0 < $n {\ngoto $l\n}",
	"jumpAtLeast": "if $0 >= $n {\ngoto $l\n}",
}

func writePortable(routines []*Machine) []byte {
	var l listing
	for _, m := range routines {
		l.line("func %s%s {", m.name, m.signature())
		m.declareVariables(&l)
		for _, in := range m.code {
			if statement := in.portable(); statement != "" {
				l.line("%s", statement)
			}
		}
		l.line("}\n")
	}
	return []byte(l.String())
}

// declareVariables comes first, since goto may not jump over a declaration.
func (m *Machine) declareVariables(l *listing) {
	read := map[*value]bool{}
	for _, in := range m.code {
		for _, v := range in.operands() {
			read[v] = read[v] || in.op != "prefetch"
		}
	}
	names := map[string][]string{}
	var unread []string
	for _, v := range m.values {
		if !slices.ContainsFunc(m.code, func(in *instruction) bool { return in.dst == v }) {
			continue
		}
		goTypes := map[class][]string{scalar: {"int"}, pointer: {"unsafe.Pointer", "int"}, vector: {"float32"}}[v.class]
		for i, name := range strings.Split(v.variable(), ", ") {
			names[goTypes[i]] = append(names[goTypes[i]], name)
			if !read[v] {
				unread = append(unread, name)
			}
		}
	}
	for _, goType := range []string{"unsafe.Pointer", "int", "float32"} {
		for some := range slices.Chunk(names[goType], 16) {
			l.line("var %s %s", strings.Join(some, ", "), goType)
		}
	}
	for _, name := range unread {
		l.line("_ = %s", name)
	}
}

func (v *value) variable() string {
	if v.class == pointer {
		return fmt.Sprintf("p%d, r%d", v.id, v.id)
	}
	return fmt.Sprintf("r%d", v.id)
}

func (in *instruction) portable() string {
	template, isStatement := portableStatements[in.op]
	if !isStatement {
		template = in.dst.variable() + " = " + in.portableExpression()
	}
	advance := in.op == "address" && in.dst == in.mem.base
	if advance {
		template = fmt.Sprintf("r%d = $m", in.dst.id)
	}
	pairs := []string{"$n", fmt.Sprint(in.imm), "$l", fmt.Sprint("l", in.label)}
	for i, v := range in.src {
		pairs = append(pairs, fmt.Sprint("$", i), v.variable(), fmt.Sprint("#", i), "math.Float32bits("+v.variable()+")")
	}
	if in.mem.base != nil {
		address := in.mem.base.variable()
		if advance {
			address = fmt.Sprint("r", in.dst.id)
		}
		if in.mem.index != nil {
			address += "+" + in.mem.index.variable()
		}
		if in.mem.offset != 0 {
			address += fmt.Sprintf("%+d", in.mem.offset)
		}
		pairs = append(pairs, "$m", address)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

func (in *instruction) portableExpression() string {
	switch {
	case in.op == "address":
		return "$m"
	case in.op == "argument" && in.dst.class == pointer:
		return "unsafe.Pointer(" + in.param.name + "), 0"
	case in.op == "argument":
		return in.param.name
	}
	return portableExpressions[in.op]
}
