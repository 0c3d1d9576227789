package runfolder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	stateKey    = "state"
	checksumKey = "sha256"
)

// Checkpoint is all that a trainer needs to go on. It is one file, so a crash
// cannot leave weights of one step beside optimiser state of another.
type Checkpoint struct {
	Tensors Tensors
	// State is the trainer's position and history.
	State json.RawMessage
}

// SaveCheckpoint replaces the run's checkpoint.
func (w *Writer) SaveCheckpoint(c Checkpoint) error {
	sum, err := c.checksum()
	if err != nil {
		return err
	}
	file, err := c.Tensors.encode(map[string]string{stateKey: string(c.State), checksumKey: sum})
	if err != nil {
		return err
	}
	return w.write(checkpointFile, file)
}

// Checkpoint returns the last checkpoint saved, or nil if there is none.
func (w *Writer) Checkpoint() (*Checkpoint, error) {
	path := filepath.Join(w.dir, checkpointFile)
	file, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	c, err := decodeCheckpoint(file)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); delete it to train from the start", path, err)
	}
	return c, nil
}

func decodeCheckpoint(file []byte) (*Checkpoint, error) {
	tensors, metadata, err := decodeTensors(file)
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{Tensors: tensors, State: json.RawMessage(metadata[stateKey])}
	sum, err := c.checksum()
	if err != nil {
		return nil, err
	}
	if sum != metadata[checksumKey] {
		return nil, errors.New("its content does not match its SHA-256")
	}
	return c, nil
}

// checksum is the SHA-256 that the file would have without its checksum entry.
func (c Checkpoint) checksum() (string, error) {
	file, err := c.Tensors.encode(map[string]string{stateKey: string(c.State)})
	return checksum(file), err
}
