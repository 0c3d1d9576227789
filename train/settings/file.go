package settings

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize refuses a data file given as a configuration by mistake.
const maxFileSize = 1 << 20

// ReadFile sets each flag that the TOML file names, unless the command line has set it.
func ReadFile(path string, flags *pflag.FlagSet) error {
	table, err := ReadTable(path)
	if err != nil {
		return err
	}
	if err := apply(table, flags); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func apply(table map[string]any, flags *pflag.FlagSet) error {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if err := setFlag(flags.Lookup(key), table[key]); err != nil {
			return fmt.Errorf("%q: %w", key, err)
		}
	}
	return nil
}

// ReadTable returns the keys and values of a TOML file.
func ReadTable(path string) (table map[string]any, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s is over %d bytes, too large for a file of settings", path, maxFileSize)
	}
	if err := toml.Unmarshal(text, &table); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

// Text spells a TOML value as a flag's.
func Text(value any) (string, error) {
	switch value := value.(type) {
	case string, bool, int64:
		return fmt.Sprint(value), nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	}
	return "", errors.New("a setting is a number, a string, true or false, outside any [table]")
}

func setFlag(flag *pflag.Flag, value any) error {
	text, err := Text(value)
	if err != nil {
		return err
	}
	if flag != nil {
		if _, declared := flag.Value.(flagValue); declared {
			if flag.Changed {
				return nil
			}
			return flag.Value.Set(text)
		}
	}
	return fmt.Errorf("%w; keys are spelt like the flags, without the leading dashes", ErrUnknown)
}
