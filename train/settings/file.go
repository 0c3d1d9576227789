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
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return err
	}
	if len(text) > maxFileSize {
		return fmt.Errorf("%s is over %d bytes, too large for a file of settings", path, maxFileSize)
	}
	if err := apply(text, flags); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func apply(text []byte, flags *pflag.FlagSet) error {
	var table map[string]any
	if err := toml.Unmarshal(text, &table); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return fmt.Errorf("line %d: %w", line, err)
		}
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if err := setFlag(flags.Lookup(key), table[key]); err != nil {
			return fmt.Errorf("%q: %w", key, err)
		}
	}
	return nil
}

func setFlag(flag *pflag.Flag, value any) error {
	var text string
	switch value := value.(type) {
	case string, bool, int64:
		text = fmt.Sprint(value)
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return errors.New("a setting is a number, a string, true or false, outside any [table]")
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
