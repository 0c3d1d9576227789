//go:build libtorch

package train

import (
	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train/internal/torch"
)

// WithModel calls work with a new model on the CPU, for a caller that takes its
// own steps and keeps no run folder, such as a benchmark.
func WithModel(params []nn.Param, seed uint64, threads int, work func(*Model) error) error {
	return torch.Run(torch.Options{Threads: threads}, func(session *torch.Session) error {
		return work(NewModel(session, params, seed))
	})
}

// DropoutMask draws the factors that dropout applies to a tensor of this shape,
// so that another framework can repeat a step exactly.
func (m *Model) DropoutMask(share nn.Dropout, shape ...int) []float32 {
	return share.Apply(m.Weights.Layers(torch.Train), m.Session.Zeros(shape...).Shift(1)).(*torch.Tensor).Floats()
}
