package report

import (
	"cmp"
	"context"
	"html/template"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/modelzoo/generator/figure"
)

const tasksDrawn = 6

type generatorSection struct {
	generator.Report
	Boundaries template.URL
}

func newGeneratorSection(ctx context.Context, file []byte, data runfolder.Data) (*generatorSection, error) {
	kind, err := generator.ParseKind(data.Name)
	if err != nil {
		return nil, err
	}
	model, err := infer.Parse(file)
	if err != nil {
		return nil, err
	}
	generate := evaluate.Boundaries(ctx, model)
	scores, err := generator.Score(ctx, generate, kind.Test(), cmp.Or(data.TestExamples, generator.TestTasks))
	if err != nil {
		return nil, err
	}
	tasks := kind.Test().Tasks(0, tasksDrawn)
	boundaries, err := generate.Boundaries(tasks)
	if err != nil {
		return nil, err
	}
	picture, err := figure.PNG(tasks, []figure.Series{{Name: "generator", Boundaries: boundaries}})
	return &generatorSection{scores, dataURL("image/png", picture)}, err
}
