//go:build linux

package rig

import (
	"bytes"
	"os"
)

// Running reports whether the process has yet to end. One that has ended has no memory.
func (p Process) Running() bool {
	status, err := os.ReadFile(p.path("status"))
	return err == nil && bytes.Contains(status, []byte("VmRSS:"))
}
