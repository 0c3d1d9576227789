package export

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"

	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/nn"
)

// Untrained returns the ONNX file for a network with random weights, so that it can
// be timed or tested before it is trained. The kind is a run's, such as "advocacy",
// and config is that family's Config.
func Untrained(kind string, config any, params []nn.Param) ([]byte, error) {
	network, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 2))
	weights := runfolder.Tensors{}
	for _, p := range params {
		// PyTorch's spread shrinks the signal at each layer, and BatchNorm starts as
		// the identity. Either would hide a fault.
		p.Spread = cmp.Or(2*p.Spread, 0.25)
		weights[p.Name] = runfolder.Tensor{Shape: p.Shape, Data: p.Draw(random)}
	}
	model, err := record(&runfolder.Run{Kind: kind, Network: network, Settings: []byte("{}")}, weights)
	if err != nil {
		return nil, err
	}
	return onnx.Encode(model), nil
}
