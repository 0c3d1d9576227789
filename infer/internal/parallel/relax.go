//go:build amd64 || arm64

package parallel

// relax pauses a polling loop for some tens of cycles, which saves power and
// leaves the core to a sibling hardware thread.
func relax()
