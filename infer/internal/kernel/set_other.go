//go:build !amd64 && !arm64

package kernel

func nativeSets() []*set { return nil }
