//go:build libtorch

package generator

import (
	"errors"

	"github.com/moot/moot/train"
	"github.com/moot/moot/train/settings"
)

func planTables(*settings.Chosen[Settings]) (*train.Job, error) {
	return nil, errors.New("this build cannot train the table generator")
}
