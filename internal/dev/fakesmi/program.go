package fakesmi

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Program is an installed stand-in. Its driver and its log of runs are files beside it.
type Program struct {
	t      *testing.T
	Folder string // to put on PATH
}

// Install needs the test package to call Main from an init function.
func Install(t *testing.T, d Driver) Program {
	t.Helper()
	p := Program{t: t, Folder: t.TempDir()}
	self, err := os.Executable()
	p.must(err)
	p.must(os.Symlink(self, p.Path()))
	p.Set(d)
	return p
}

func (p Program) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// Path is the program's own.
func (p Program) Path() string { return filepath.Join(p.Folder, "nvidia-smi") }

// Set changes the answers, of a loop that is running too.
func (p Program) Set(d Driver) {
	p.t.Helper()
	text, err := json.Marshal(d)
	p.must(err)
	p.must(os.WriteFile(p.Path()+".new", text, 0o600))
	p.must(os.Rename(p.Path()+".new", p.Path()+".json"))
}

// Run is one start of the stand-in.
type Run struct {
	PID  int
	Args string
}

// Runs lists the starts so far.
func (p Program) Runs() []Run {
	log, _ := os.ReadFile(p.Path() + ".log") // absent before the first
	var runs []Run
	for line := range strings.Lines(string(log)) {
		word, args, _ := strings.Cut(strings.TrimSpace(line), " ")
		pid, err := strconv.Atoi(word)
		p.must(err)
		runs = append(runs, Run{PID: pid, Args: args})
	}
	return runs
}

// Alive lists the runs that have not ended. It needs Linux.
func (p Program) Alive() []Run {
	var alive []Run
	for _, run := range p.Runs() {
		// A process that has ended has no command line, even if nothing has reaped it.
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", run.PID))
		if strings.HasPrefix(string(command), p.Path()) {
			alive = append(alive, run)
		}
	}
	return alive
}

// Main acts as nvidia-smi and exits, if this process was started under that name.
func Main() {
	if filepath.Base(os.Args[0]) != "nvidia-smi" {
		return
	}
	code, err := act(os.Args[0], os.Args[1:])
	if err != nil {
		fmt.Println("stand-in:", err)
		code = 255
	}
	// os.Exit would linger under the race detector.
	syscall.Exit(code)
}

func act(path string, args []string) (code int, err error) {
	command := strings.Join(args, " ")
	log, err := os.OpenFile(path+".log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return 0, err
	}
	if _, err := fmt.Fprintln(log, os.Getpid(), command); err != nil {
		return 0, err
	}
	for {
		var d Driver
		text, err := os.ReadFile(path + ".json")
		if err == nil {
			err = json.Unmarshal(text, &d)
		}
		if err != nil {
			return 0, err
		}
		milliseconds, _ := strconv.Atoi(option(args, "-lms")) // 0 for a single run
		hangs := d.HangsOn != "" && strings.Contains(command, d.HangsOn)
		loopsSilently := d.SilentLoop && milliseconds > 0
		if hangs || loopsSilently {
			time.Sleep(10 * time.Minute)
		}
		answer, code := d.answer(args)
		fmt.Print(answer)
		if milliseconds == 0 || d.Failure != "" {
			return code, nil
		}
		fmt.Println("Synthetic notice: an event occurred on GPU 00000000:9A:00.0, between rounds")
		time.Sleep(time.Duration(milliseconds) * time.Millisecond)
	}
}
