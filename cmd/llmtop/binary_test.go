package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait. It is long because the machine may be busy; a test that passes never uses it up.
var patience = time.Minute

// binary is the llmtop that the tests run.
var binary string

func TestMain(m *testing.M) {
	// Without this the linker drops the program from the test, and `go test` reuses results after it has changed.
	runtime.KeepAlive(main)
	if underRaceDetector() {
		patience *= 4
	}
	// These tests mostly wait, so more of them can run at once than there are cores. -parallel overrides this.
	err := flag.Set("test.parallel", "8")
	if err == nil {
		err = buildAndRun(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	folder, err := os.MkdirTemp("", "llmtop-test")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	binary = filepath.Join(folder, "llmtop")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	const quickLink = "-ldflags=-s -w"
	build := exec.Command("go", "build", "-buildvcs=false", quickLink, fmt.Sprintf("-race=%t", underRaceDetector()), "-o", binary, ".")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build llmtop: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

func underRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// llmtop prepares a run that sees nothing of the user's config or environment.
func llmtop(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir = t.TempDir()
	// With no /proc at all, llmtop would try the engines' default ports.
	must(t, os.MkdirAll(filepath.Join(cmd.Dir, "proc", "self"), 0o755))
	cmd.Env = []string{
		"HOME=" + cmd.Dir, "XDG_CONFIG_HOME=" + cmd.Dir, "LLMTOP_ROOT=" + cmd.Dir, "LANG=C.UTF-8", "TERM=xterm-256color",
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
	return cmd
}

// transcript collects output, and can be read while it grows.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (tr *transcript) Write(p []byte) (int, error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.Write(p)
}

func (tr *transcript) String() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.String()
}

// lines returns the lines that are complete.
func (tr *transcript) lines() []string {
	lines := strings.Split(tr.String(), "\n")
	return lines[:len(lines)-1]
}

// process is a running program. It is killed when its test ends.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
	lasted         time.Duration // set when it has exited
}

// start runs a command, and collects the output that the caller has not sent elsewhere.
func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, exited: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	began := time.Now()
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended
		p.lasted = time.Since(began)
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if strings.Contains(p.stderr.String(), "DATA RACE") {
			t.Error(p.stderr.String())
		}
	})
	return p
}

// run runs llmtop to its end, and requires an exit code.
func run(t *testing.T, code int, args ...string) *process {
	t.Helper()
	p := start(t, llmtop(t, args...))
	p.requireExit(code)
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
}

func (p *process) awaitExit() {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("it did not exit\n%s", p.latestOutput())
	}
}

func (p *process) requireExit(code int) {
	p.t.Helper()
	p.awaitExit()
	if p.cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("ended with %v, want exit status %d\n%s", p.cmd.ProcessState, code, p.latestOutput())
	}
}

// await waits for a condition, and gives up at once if the process ends without meeting it.
func (p *process) await(what string, met func() bool) {
	p.t.Helper()
	var wasMet bool
	eventually(func() bool {
		exited := p.hasExited() // read first, so that the condition sees all of the output
		wasMet = met()
		return wasMet || exited
	})
	if !wasMet {
		p.t.Fatalf("%s did not come (exited: %t)\n%s", what, p.hasExited(), p.latestOutput())
	}
}

// output is all that it has written, to either stream.
func (p *process) output() string { return p.stdout.String() + p.stderr.String() }

func (p *process) latestOutput() string {
	tail := func(text string) string { return text[max(len(text)-4000, 0):] }
	return fmt.Sprintf("stdout:\n%s\nstderr:\n%s", tail(p.stdout.String()), tail(p.stderr.String()))
}

func eventually(met func() bool) bool {
	for deadline := time.Now().Add(patience); !met(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeFile puts a file in a new folder, and returns its path.
func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
