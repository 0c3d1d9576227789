package export

import (
	"encoding/json"

	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/nn"
)

func recordAdvocacy(r *recorder, network json.RawMessage) error {
	var c advocacy.Config
	if err := json.Unmarshal(network, &c); err != nil {
		return err
	}
	net, err := advocacy.New(c)
	if err != nil {
		return err
	}
	logits, maps := net.Forward(r, r.input(modelcard.Input, c.Input...))
	r.output(modelcard.Probabilities, r.Activate(logits, nn.Softmax), c.Classes)
	if maps != nil {
		r.output(modelcard.Attention, maps, c.MapShape()...)
	}
	return nil
}
