//go:build libtorch

package train

import (
	"encoding/json"
	"fmt"

	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train/internal/torch"
)

// Where a checkpoint keeps each set of tensors.
const (
	weightsPrefix   = "weights/"
	bestPrefix      = "best/"
	optimizerPrefix = "optimizer/"
)

// Model is a network's weights under training, with the optimisers that update them.
type Model struct {
	Session *torch.Session
	Weights *torch.Weights

	optimizers map[string]*Optimizer
	best       runfolder.Tensors // empty unless the run keeps the best weights and has some
}

// NewModel initialises the parameters from the seed.
func NewModel(session *torch.Session, params []nn.Param, seed uint64) *Model {
	return &Model{Session: session, Weights: session.NewWeights(params, seed), optimizers: map[string]*Optimizer{}}
}

// NewOptimizer returns an optimiser that checkpoints save under name.
// A parameter may belong to only one.
func (m *Model) NewOptimizer(name string, params []nn.Param, s Settings) *Optimizer {
	m.optimizers[name] = newOptimizer(m.Session, m.Weights.Trainable(params), s)
	return m.optimizers[name]
}

// keepBest copies the weights aside whenever the validation loss reaches a new low.
func (m *Model) keepBest() Hook {
	return Hook{AfterEpoch: func(l *Loop) error {
		if l.Best() == len(l.History)-1 {
			m.best = m.Weights.State()
		}
		return nil
	}}
}

func (m *Model) checkpoint(state State) (runfolder.Checkpoint, error) {
	tensors := runfolder.Tensors{}
	tensors.Add(weightsPrefix, m.Weights.State())
	tensors.Add(bestPrefix, m.best)
	for name, optimizer := range m.optimizers {
		tensors.Add(optimizerPrefix+name+"/", optimizer.state())
	}
	text, err := json.Marshal(state)
	return runfolder.Checkpoint{Tensors: tensors, State: text}, err
}

func (m *Model) restore(c *runfolder.Checkpoint, state *State) error {
	for name, optimizer := range m.optimizers {
		if err := optimizer.setState(c.Tensors.Under(optimizerPrefix + name + "/")); err != nil {
			return fmt.Errorf("the checkpoint does not fit the optimiser %q: %w", name, err)
		}
	}
	if err := m.Weights.SetState(c.Tensors.Under(weightsPrefix)); err != nil {
		return err
	}
	m.best = c.Tensors.Under(bestPrefix)
	return json.Unmarshal(c.State, state)
}
