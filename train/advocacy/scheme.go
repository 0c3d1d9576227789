//go:build libtorch

package advocacy

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/internal/sizes"
	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/dataset"
	"github.com/moot/moot/train"
	"github.com/moot/moot/train/settings"
)

// shownDefaults are those for MNIST.
var shownDefaults = Flags{Settings: Fast.Defaults(Honest, Traits{Classes: 10, Examples: 60_000, Shape: []int{1, 28, 28}})}

// Scheme is moot train advocacy.
var Scheme = train.Scheme[Flags]{
	Name:  "advocacy",
	Short: "Train an advocacy net to classify images or series",
	Long: "Train an advocacy net: one advocate a class draws an attention map, and a Judge weighs the evidence.\n\n" +
		"Data is a folder, an .npz, .ts or .tsv file, or one of: " + strings.Join(dataset.Names(), ", ") + ".\n" +
		"Defaults depend on the recipe, the method and the data. Those shown are for fast, honest and mnist;\n" +
		"a run's own are in its run.json.",
	Example: "  moot train advocacy --data mnist --out runs/mnist\n" +
		"  moot train advocacy --data fashion-mnist --method advocacy --recipe paper --out runs/paper --resume",
	Defaults: shownDefaults,
	Plan:     plan,
}

// maxBatchValues is the evidence of a step that needs about 40 GB.
const maxBatchValues = 1 << 28

// lossLimit counts as divergence. It is four times the loss of guessing, near which sound runs start.
func lossLimit(classes int) float64 { return 4 * math.Log(float64(classes)) }

func plan(ctx context.Context, chosen *settings.Chosen[Flags]) (*train.Job, error) {
	flags := chosen.Over(shownDefaults)
	if flags.Data == "" {
		return nil, exit.Usagef("name the data with --data: a folder, a file, or one of %s", strings.Join(dataset.Names(), ", "))
	}
	if flags.Method == Cooperative && chosen.Has("label-smoothing") {
		return nil, exit.Usagef("--method %s fixes the label smoothing; to choose it, use --method %s", Cooperative, MultiAttention)
	}
	data, err := dataset.Open(ctx, flags.Data, dataset.WithSize(flags.Size))
	if err != nil {
		return nil, err
	}
	s := chosen.Over(Flags{Settings: flags.Recipe.Defaults(flags.Method, Traits{
		Classes: len(data.Classes), Examples: data.Train.Len(), Shape: data.Shape, Mirrorable: data.Mirrorable,
	})}).Settings
	if err := s.check(data); err != nil {
		return nil, exit.Usagef("%w", err)
	}
	return newJob(s, data)
}

func newJob(s Settings, data *dataset.Data) (*train.Job, error) {
	net, err := advocacy.New(s.Network(data))
	if err != nil {
		return nil, err
	}
	sets := split(data, s)
	if sets.train.Len() < 2 {
		return nil, fmt.Errorf("training needs at least 2 examples, and there would be %d", sets.train.Len())
	}
	if most := maxBatchValues / (max(net.Config.Advocates, 1) * sizes.Product(data.Shape)); sets.batchSize(s) > most {
		return nil, exit.Usagef("a step on this data has room for --batch %d at most: lower that, or --size", most)
	}
	source := runfolder.Data{Name: data.Name, Hash: data.Hash, TestExamples: sets.test.Len()}
	if !slices.Contains(dataset.Names(), data.Name) {
		if source.Path, err = filepath.Abs(data.Name); err != nil {
			return nil, err
		}
		source.Name = filepath.Base(source.Path)
	}
	var testFiles []string
	if data.Preprocessing.HeldOut != nil {
		for i := range sets.test.Len() {
			testFiles = append(testFiles, sets.test.Name(i))
		}
	}
	return &train.Job{
		Kind: advocacy.Kind, Network: net.Config, Labels: data.Classes, Preprocessing: data.Preprocessing,
		Data: source, Settings: s, TestFiles: testFiles,
		Summary: fmt.Sprintf("%s: method %s, recipe %s; %d training, %d validation and %d test examples of shape %v\n%s",
			source.Name, s.Method, s.Recipe, sets.train.Len(), sets.validation.Len(), sets.test.Len(), data.Shape, listClasses(data.Classes)),
		StepsPerEpoch: sets.steps(s),
		LossLimit:     lossLimit(net.Config.Classes),
		Params:        net.Params(),
		NewTrainer: func(model *train.Model) train.Trainer {
			return &trainer{Learner: NewLearner(model, net, s), splits: sets}
		},
	}, nil
}

// listClasses lets users see at once if their folders were misread.
func listClasses(classes []string) string {
	const most = 12
	list := fmt.Sprintf("%d classes: %s", len(classes), strings.Trim(fmt.Sprintf("%.30q", classes[:min(len(classes), most)]), "[]"))
	if len(classes) > most {
		list += " …"
	}
	return list
}

// split samples the test set with seed 0 whatever the run's, so that runs are
// compared on the same examples and an export can be scored on them again.
func split(data *dataset.Data, s Settings) splits {
	sets := splits{train: data.Train.Sample(s.Limit, s.Seed), test: data.Test.Sample(s.Limit, 0)}
	if data.Validation != nil {
		sets.validation = data.Validation.Sample(s.Limit, s.Seed)
	} else {
		sets.train, sets.validation = sets.train.Split(s.Validation, s.Seed+1)
	}
	return sets
}
