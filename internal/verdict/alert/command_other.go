//go:build !unix

package alert

import (
	"os"
	"os/exec"
)

// Without process groups, only the command itself is ended.

func isolate(*exec.Cmd) {}

func killGroup(*os.Process) {}
