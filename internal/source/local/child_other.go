//go:build !linux

package local

import (
	"os"
	"os/exec"
)

// tieToParent does nothing here: a child that llmtop could not kill is left with a broken pipe.
func tieToParent(*exec.Cmd) {}

func killGroup(p *os.Process) { _ = p.Kill() }
