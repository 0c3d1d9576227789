//go:build !amd64

package lanes

func nativeSets() []set { return nil }
