//go:build libtorch

package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/train/internal/torch"
)

// training is a job at work in its folder.
type training struct {
	job     *Job
	options Options
	folder  *runfolder.Writer
	log     io.Writer
	model   *Model
	loop    *Loop
	saved   time.Time

	metricsSaved time.Time
	unsaved      []runfolder.Epoch // the history, if the folder's is behind
}

func newTraining(job *Job, session *torch.Session, folder *runfolder.Writer, options Options, log io.Writer) *training {
	settings := job.Settings.Common()
	model := NewModel(session, job.Params, settings.Seed)
	return &training{
		job: job, options: options, folder: folder, log: log, model: model, saved: time.Now(),
		loop: &Loop{Settings: settings, StepsPerEpoch: job.StepsPerEpoch, Trainer: scoped{job.NewTrainer(model), session}},
	}
}

func (t *training) run(ctx context.Context) error {
	if t.job.Summary != "" {
		t.note("%s", t.job.Summary)
	}
	if err := t.resume(); err != nil {
		return err
	}
	if err := t.train(ctx); err != nil && !errors.Is(err, ctx.Err()) {
		return err
	}
	// The loop is over or was interrupted. Testing can be interrupted too, so save in both cases.
	if err := t.save(); err != nil {
		return err
	}
	if ctx.Err() == nil {
		if err := t.finish(ctx); err == nil || !errors.Is(err, ctx.Err()) {
			return err
		}
	}
	return fmt.Errorf("interrupted at step %d of %d; repeat the command with --resume to go on", t.loop.Step, t.loop.Steps())
}

func (t *training) resume() error {
	checkpoint, err := t.folder.Checkpoint()
	if checkpoint == nil {
		return err
	}
	if err := t.model.restore(checkpoint, &t.loop.State); err != nil {
		return fmt.Errorf("%s: %w", t.options.Out, err)
	}
	t.note("resuming at step %d of %d", t.loop.Step, t.loop.Steps())
	return nil
}

func (t *training) train(ctx context.Context) error {
	progress := NewProgress(t.log, t.loop.Steps())
	defer progress.Close()
	hooks := []Hook{StopOnDivergence(t.job.LossLimit), progress.Hook()}
	if t.loop.Settings.Keep == KeepBest {
		hooks = append(hooks, t.model.keepBest())
	}
	hooks = append(hooks, Hook{AfterEpoch: t.saveMetricsWhenDue, AfterStep: t.saveWhenDue})
	t.loop.Hooks = hooks
	err := t.loop.Run(ctx)
	return cmp.Or(t.saveMetrics(), err)
}

// saveMetricsWhenDue lets quick epochs gather, since each save rewrites them all.
func (t *training) saveMetricsWhenDue(l *Loop) error {
	if t.unsaved = l.History; time.Since(t.metricsSaved) < time.Second {
		return nil
	}
	return t.saveMetrics()
}

func (t *training) saveMetrics() (err error) {
	if t.unsaved != nil {
		err = t.folder.SaveMetrics(t.unsaved)
	}
	t.unsaved, t.metricsSaved = nil, time.Now()
	return err
}

func (t *training) saveWhenDue(*Loop) error {
	if time.Since(t.saved).Seconds() < t.options.CheckpointSeconds {
		return nil
	}
	return t.save()
}

func (t *training) save() error {
	checkpoint, err := t.model.checkpoint(t.loop.State)
	if err != nil {
		return err
	}
	err = t.folder.SaveCheckpoint(checkpoint)
	t.saved = time.Now()
	return err
}

// finish tests the weights to keep, and stores them unless they show divergence.
func (t *training) finish(ctx context.Context) error {
	history := t.loop.History
	kept := history[len(history)-1]
	if len(history) < t.loop.Settings.Epochs {
		t.note("stopping: no lower validation loss in %d epochs", t.loop.Settings.Patience)
	}
	if len(t.model.best) > 0 && t.loop.Best() < len(history)-1 {
		kept = history[t.loop.Best()]
		t.note("keeping the weights of epoch %d, which had the lowest validation loss", kept.Epoch)
		if err := t.model.Weights.SetState(t.model.best); err != nil {
			return err
		}
	}
	if loss := kept.Validation[Loss]; t.job.LossLimit > 0 && loss > t.job.LossLimit {
		return Divergence(fmt.Sprintf("the validation loss was %.3g after epoch %d", loss, kept.Epoch))
	}

	scores, reference, err := t.loop.Trainer.Test(ctx)
	if err != nil {
		return err
	}
	weights := t.model.Weights.State()
	for _, tensors := range []runfolder.Tensors{weights, reference.Outputs} {
		if err := tensors.CheckFinite(); err != nil {
			return Divergence(err.Error())
		}
	}
	if err := checkFinite("test", scores, t.loop.Step); err != nil {
		return err
	}
	return t.folder.Finish(runfolder.Result{Weights: weights, Reference: reference}, scores)
}

func (t *training) note(format string, args ...any) { _, _ = fmt.Fprintf(t.log, format+"\n", args...) }

// scoped frees each call's tensors, and seeds libtorch for each step so that
// its generator's state need not be saved.
type scoped struct {
	trainer Trainer
	session *torch.Session
}

func (s scoped) Step(at Position) (metrics Metrics) {
	s.session.Seed(at.Rand.Uint64())
	s.session.Scope(func() { metrics = s.trainer.Step(at) })
	return metrics
}

func (s scoped) Validate(ctx context.Context) (metrics Metrics, err error) {
	s.session.Scope(func() { metrics, err = s.trainer.Validate(ctx) })
	return metrics, err
}

func (s scoped) Test(ctx context.Context) (scores Metrics, reference runfolder.Reference, err error) {
	s.session.Scope(func() { scores, reference, err = s.trainer.Test(ctx) })
	return scores, reference, err
}
