//go:build unix

package remote

import (
	"os/exec"
	"syscall"
)

// detach gives a command a process group of its own and no terminal, so it can neither prompt nor get Ctrl-C.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
