//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// terminalOptions are the ways in which a terminal can differ from the usual one.
type terminalOptions struct {
	mute     bool // it answers no queries
	detached bool // it is not the controlling terminal, so closing it sends no SIGHUP
	sizeless bool // it reports 0x0, as a serial line or a new container's does
}

// terminal is a program on a pseudo-terminal, with an emulator at the other end.
// All that the program wrote to it is in the process's stdout.
type terminal struct {
	*process
	master         *os.File
	settingsBefore term.State
	drained        chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	modes    map[ansi.Mode]bool // as the program last set them
	modesSet map[ansi.Mode]bool // at any time
}

func startOnTerminal(t *testing.T, cmd *exec.Cmd, o terminalOptions) *terminal {
	t.Helper()
	const width, height = 100, 30
	master, slave := openPty(t)
	defer func() { _ = slave.Close() }()
	tm := &terminal{
		master:   master,
		drained:  make(chan struct{}),
		emulator: vt.NewEmulator(width, height),
		modes:    map[ansi.Mode]bool{},
		modesSet: map[ansi.Mode]bool{},
	}
	tm.emulator.SetCallbacks(vt.Callbacks{
		EnableMode: func(mode ansi.Mode) {
			tm.modes[mode] = true
			tm.modesSet[mode] = true
		},
		DisableMode: func(mode ansi.Mode) { tm.modes[mode] = false },
	})
	tm.process = &process{t: t} // until the program starts, only for reporting failures
	if !o.sizeless {
		tm.resize(width, height)
	}
	tm.settingsBefore = tm.settings()

	cmd.Stdin, cmd.Stdout = slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: !o.detached}
	tm.process = start(t, cmd)

	var replies io.Writer = master
	if o.mute {
		replies = io.Discard
	}
	go func() {
		_, _ = io.Copy(replies, tm.emulator)
		_, _ = io.Copy(io.Discard, tm.emulator) // the emulator blocks until its replies are read
	}()
	go func() {
		_, _ = io.Copy(tm, master) // ends when either side closes
		_ = tm.emulator.InputPipe().(io.Closer).Close()
		close(tm.drained)
	}()
	return tm
}

// openPty returns a master that does not block, so that closing it takes effect even during a read.
func openPty(t *testing.T) (master, slave *os.File) {
	t.Helper()
	blocking, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = blocking.Close() }()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		t.Fatal(err)
	}
	master = os.NewFile(uintptr(fd), "pty master")
	t.Cleanup(func() { _ = master.Close() })
	return master, slave
}

// Write takes the program's output.
func (tm *terminal) Write(p []byte) (int, error) {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	_, _ = tm.stdout.Write(p)
	return tm.emulator.Write(p)
}

// control uses the master's descriptor without File.Fd, which could make it block.
func (tm *terminal) control(use func(fd int) error) {
	tm.t.Helper()
	var useErr error
	raw, err := tm.master.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { useErr = use(int(fd)) })
	}
	if err != nil || useErr != nil {
		tm.t.Fatal(err, useErr)
	}
}

func (tm *terminal) settings() term.State {
	var state *term.State
	tm.control(func(fd int) (err error) {
		state, err = term.GetState(fd)
		return err
	})
	return *state
}

// resize also clears the screen, so that whatever is on it afterwards was drawn anew.
func (tm *terminal) resize(width, height uint16) {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	tm.emulator.Resize(max(int(width), 1), max(int(height), 1))
	_, _ = tm.emulator.WriteString(ansi.EraseEntireScreen)
	tm.control(func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: width, Row: height})
	})
}

func (tm *terminal) press(keys string) {
	tm.t.Helper()
	if _, err := tm.master.WriteString(keys); err != nil {
		tm.t.Fatal(err)
	}
}

func (tm *terminal) screen() string {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	return tm.emulator.String()
}

func (tm *terminal) awaitScreen(words ...string) {
	tm.t.Helper()
	for _, word := range words {
		inTime := eventually(func() bool { return tm.hasExited() || strings.Contains(tm.screen(), word) })
		if !inTime || tm.hasExited() {
			tm.t.Fatalf("%q is not on the screen (exited: %t):\n%s\n%s", word, tm.hasExited(), tm.screen(), &tm.stderr)
		}
	}
}

func (tm *terminal) everSet(mode ansi.Mode) bool {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	return tm.modesSet[mode]
}

// changes lists what a shell would find different from before the program started.
func (tm *terminal) changes() []string {
	var changes []string
	if tm.settings() != tm.settingsBefore {
		changes = append(changes, "termios")
	}
	tm.mu.Lock()
	defer tm.mu.Unlock()
	if tm.emulator.IsAltScreen() {
		changes = append(changes, "alternate screen")
	}
	if tm.emulator.CursorHidden() {
		changes = append(changes, "hidden cursor")
	}
	for mode, on := range tm.modes {
		onAtFirst := mode == ansi.ModeAutoWrap || mode == ansi.ModeTextCursorEnable
		if on != onAtFirst {
			changes = append(changes, fmt.Sprint("mode ", mode.Mode()))
		}
	}
	return changes
}

// requireCleanExit also waits until the emulator has had all of the output.
func (tm *terminal) requireCleanExit() {
	tm.t.Helper()
	tm.requireExit(0)
	<-tm.drained
	if changes := tm.changes(); len(changes) > 0 {
		tm.t.Errorf("the terminal was not restored: %s", strings.Join(changes, ", "))
	}
}
