//go:build linux

// Package rig runs llmtop and other processes for the programs that measure it.
package rig

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Must ends the program at an error: a measurement cannot go on without its set-up.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check is Must for a call with no value.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Workshop is a temporary folder with llmtop built in it.
type Workshop struct{ Folder, binary string }

// NewWorkshop builds llmtop as it is released, unless $LLMTOP names a binary.
func NewWorkshop() *Workshop {
	w := &Workshop{Folder: Must(os.MkdirTemp("", "llmtop-rig")), binary: os.Getenv("LLMTOP")}
	if w.binary == "" {
		w.binary = filepath.Join(w.Folder, "llmtop")
		build := exec.Command("go", "build", "-o", w.binary, "github.com/llmtop/llmtop/cmd/llmtop")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		build.Stderr = os.Stderr
		Check(build.Run())
	}
	return w
}

// With returns a workshop in the same folder that runs another binary.
func (w *Workshop) With(binary string) *Workshop {
	return &Workshop{Folder: w.Folder, binary: Must(filepath.Abs(binary))}
}

// Close removes the folder.
func (w *Workshop) Close() { Check(os.RemoveAll(w.Folder)) }

// Llmtop prepares a run that sees nothing of the user's config, or of this machine.
func (w *Workshop) Llmtop(args ...string) *exec.Cmd {
	cmd := exec.Command(w.binary, append(args, "--no-local")...)
	cmd.Dir = w.Folder
	cmd.Stderr = os.Stderr
	cmd.Env = []string{"HOME=" + w.Folder, "LANG=C.UTF-8", "TERM=xterm-256color", "COLORTERM=truecolor"}
	return cmd
}

// Process is a child that ends with this program at the latest.
type Process struct{ *exec.Cmd }

// Start starts a command.
func Start(cmd *exec.Cmd) Process {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	Check(cmd.Start())
	return Process{Cmd: cmd}
}

// Stop ends the process.
func (p Process) Stop() {
	_ = p.Process.Signal(syscall.SIGTERM) // it may have ended already
	_ = p.Wait()
}

// Running reports whether the process has yet to end. One that has ended has no memory.
func (p Process) Running() bool {
	status, err := os.ReadFile(p.path("status"))
	return err == nil && strings.Contains(string(status), "VmRSS:")
}

func (p Process) path(name string) string { return fmt.Sprintf("/proc/%d/%s", p.Process.Pid, name) }

// CPU is the time that its threads have run, in the kernel too.
func (p Process) CPU() (total time.Duration) {
	for _, path := range Must(filepath.Glob(p.path("task/*/schedstat"))) {
		if text, err := os.ReadFile(path); err == nil {
			total += time.Duration(Must(strconv.ParseInt(strings.Fields(string(text))[0], 10, 64)))
		}
	}
	return total
}

// Memory is its resident megabytes.
func (p Process) Memory() float64 { return p.megabytes("VmRSS:") }

// PeakMemory is the most resident megabytes that it has had.
func (p Process) PeakMemory() float64 { return p.megabytes("VmHWM:") }

// OwnMemory is the resident megabytes that are not pages of a file.
func (p Process) OwnMemory() float64 { return p.megabytes("RssAnon:") }

func (p Process) megabytes(key string) float64 {
	_, rest, _ := strings.Cut(string(Must(os.ReadFile(p.path("status")))), key)
	return Must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) * 1024 / 1e6
}

// OpenFiles counts its descriptors.
func (p Process) OpenFiles() int { return len(Must(os.ReadDir(p.path("fd")))) }
