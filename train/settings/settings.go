// Package settings makes each field of a struct a command-line flag and a key of
// a TOML file, from one declaration:
//
//	Batch     int    `json:"batch" help:"examples in a step" min:"2"`
//	Optimizer string `json:"optimizer" help:"update rule" choices:"adam,sgd"`
//
// The json name is the flag's, the key's, and the one that the run folder records.
// Fields are of kind bool, string, int, uint64 or float64; min and max are
// inclusive. The fields of an embedded struct count as the outer struct's own.
package settings

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Chosen holds the settings that a user gave, as opposed to those left to default.
// The zero value holds none.
type Chosen[S any] struct{ values map[string]reflect.Value }

// Over returns defaults with the user's choices in place of its own. A scheme whose
// defaults depend on some settings reads those first, and then calls Over again.
func (c *Chosen[S]) Over(defaults S) S {
	for _, f := range fields[S]() {
		if value, ok := c.values[f.name()]; ok {
			reflect.ValueOf(&defaults).Elem().FieldByIndex(f.Index).Set(value)
		}
	}
	return defaults
}

// Has reports whether the user gave the named setting.
func (c *Chosen[S]) Has(name string) bool {
	_, ok := c.values[name]
	return ok
}

// Set checks text against the named setting's declaration, and keeps its value.
func (c *Chosen[S]) Set(name, text string) error {
	all := fields[S]()
	i := slices.IndexFunc(all, func(f field) bool { return f.name() == name })
	if i < 0 {
		return ErrUnknown
	}
	value, err := all[i].parse(text)
	if err != nil {
		return err
	}
	if c.values == nil {
		c.values = map[string]reflect.Value{}
	}
	c.values[name] = value
	return nil
}

// ErrUnknown means that no field declares a name.
var ErrUnknown = errors.New("there is no such setting")

// field is the declaration of one setting.
type field reflect.StructField

func fields[S any]() []field {
	var all []field
	for _, f := range reflect.VisibleFields(reflect.TypeFor[S]()) {
		if !f.Anonymous && f.IsExported() {
			all = append(all, field(f))
		}
	}
	return all
}

func (f field) name() string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}

func (f field) choices() []string {
	return strings.FieldsFunc(f.Tag.Get("choices"), func(r rune) bool { return r == ',' })
}

func (f field) parse(text string) (reflect.Value, error) {
	var (
		value    any
		err      error
		expected string
	)
	switch f.Type.Kind() {
	case reflect.Bool:
		value, err = strconv.ParseBool(text)
		expected = "true or false"
	case reflect.Int:
		value, err = strconv.Atoi(text)
		expected = "a whole number"
	case reflect.Uint64:
		value, err = strconv.ParseUint(text, 10, 64)
		expected = "a whole number of at least 0"
	case reflect.Float64:
		value, err = strconv.ParseFloat(text, 64)
		expected = "a number"
	default:
		value = text
	}
	if err != nil {
		return reflect.Value{}, fmt.Errorf("it must be %s", expected)
	}
	parsed := reflect.ValueOf(value).Convert(f.Type)
	return parsed, f.check(parsed)
}

func (f field) check(value reflect.Value) error {
	if choices := f.choices(); len(choices) > 0 && !slices.Contains(choices, value.String()) {
		return fmt.Errorf("it must be one of %s", strings.Join(choices, ", "))
	}
	if !value.CanConvert(reflect.TypeFor[float64]()) {
		return nil
	}
	number := value.Convert(reflect.TypeFor[float64]()).Float()
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return errors.New("it must be finite")
	}
	if least, err := strconv.ParseFloat(f.Tag.Get("min"), 64); err == nil && number < least {
		return fmt.Errorf("it must be at least %s", f.Tag.Get("min"))
	}
	if most, err := strconv.ParseFloat(f.Tag.Get("max"), 64); err == nil && number > most {
		return fmt.Errorf("it must be at most %s", f.Tag.Get("max"))
	}
	return nil
}
