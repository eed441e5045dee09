package local

import (
	"os"
	"os/exec"
	"syscall"
)

// tieToParent has the kernel kill the child when llmtop dies, however it dies.
// The child leads a process group, so that killGroup also reaches what a wrapper script has started.
func tieToParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
