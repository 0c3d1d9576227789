package settings

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/pflag"
)

// AddFlags declares a flag for each setting. Parsing the flags fills c; defaults
// only supplies what the help shows.
func (c *Chosen[S]) AddFlags(flags *pflag.FlagSet, defaults S) {
	for _, f := range fields[S]() {
		help := f.Tag.Get("help")
		if choices := f.choices(); len(choices) > 0 {
			help += ": " + strings.Join(choices, ", ")
		}
		value := flagValue{
			kind:  f.Type.Kind(),
			shown: fmt.Sprint(reflect.ValueOf(defaults).FieldByIndex(f.Index)),
			set:   func(text string) error { return c.Set(f.name(), text) },
		}
		flag := flags.VarPF(value, f.name(), "", help)
		if value.kind == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
	}
}

type flagValue struct {
	kind  reflect.Kind
	shown string
	set   func(text string) error
}

func (v flagValue) String() string        { return v.shown }
func (v flagValue) Type() string          { return v.kind.String() }
func (v flagValue) Set(text string) error { return v.set(text) }
