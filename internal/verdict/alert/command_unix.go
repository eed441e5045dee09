//go:build unix

package alert

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives a command a process group of its own and no terminal, so it can neither draw on the screen nor get Ctrl-C.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(cmd.SysProcAttr)
}

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
