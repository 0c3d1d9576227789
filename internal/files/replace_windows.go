package files

import "os"

func replace(path string, data []byte) error { return os.WriteFile(path, data, 0o666) }
