// Package smallfile reads files of settings.
package smallfile

import (
	"fmt"
	"io"
	"os"
)

// Read refuses a large file, so that the path of a model's weights or of a device does not fill memory.
func Read(path string) ([]byte, error) {
	const mostBytes = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, mostBytes+1))
	if len(text) > mostBytes {
		return nil, fmt.Errorf("%s is over the limit of 16 MiB; check its path", path)
	}
	return text, err
}
