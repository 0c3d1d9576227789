package export

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/pretrained"
	"github.com/moot/moot/modelzoo/tablegen"
)

func TestTheShippedTableGeneratorIsTheNetworkInTheSource(t *testing.T) {
	file := pretrained.GeneratorTables()
	if len(file) > 2_000_000 {
		t.Errorf("the file has %d bytes", len(file))
	}
	shipped, err := onnx.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	weights := runfolder.Tensors{}
	for _, p := range tablegen.New(tablegen.Default).Params() {
		for _, tensor := range shipped.Graph.Initializers {
			if values, err := onnx.Values[float32](tensor); err == nil && tensor.Name == p.Name {
				weights[p.Name] = runfolder.Tensor{Shape: p.Shape, Data: values}
			}
		}
	}
	network, err := json.Marshal(tablegen.Default)
	if err != nil {
		t.Fatal(err)
	}
	recorded, err := record(&runfolder.Run{Kind: tablegen.Kind, Network: network, Settings: []byte("{}")}, weights)
	if err != nil {
		t.Fatal(err)
	}
	recorded.Metadata = shipped.Metadata
	if !bytes.Equal(onnx.Encode(recorded), file) {
		t.Error("the network has changed: train and export it again, as docs/table-generator.md describes")
	}
}
