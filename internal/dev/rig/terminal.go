//go:build linux

package rig

import (
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Terminal is a program on a pseudo-terminal of 160x45, with an emulator at the other end.
type Terminal struct {
	Process
	Started time.Time
	master  *os.File
	drawn   chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	bytes    int
	lastByte time.Time
}

// OnTerminal starts a command.
func OnTerminal(cmd *exec.Cmd) *Terminal {
	const width, height = 160, 45
	master, slave, err := pty.Open()
	Check(err)
	Check(pty.Setsize(master, &pty.Winsize{Cols: width, Rows: height}))
	cmd.Stdin, cmd.Stdout = slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	t := &Terminal{master: master, drawn: make(chan struct{}, 1), emulator: vt.NewEmulator(width, height), Started: time.Now()}
	t.Process = Start(cmd)
	Check(slave.Close())
	go func() { _, _ = io.Copy(master, t.emulator) }() // its replies to queries
	go func() { _, _ = io.Copy(t, master) }()          // until the program ends
	return t
}

// Write takes the program's output.
func (t *Terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.bytes += len(p)
	t.lastByte = time.Now()
	select {
	case t.drawn <- struct{}{}:
	default:
	}
	return t.emulator.Write(p)
}

// Bytes counts what the program has written.
func (t *Terminal) Bytes() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bytes
}

// Screen returns the text that is shown, and when its last byte came.
func (t *Terminal) Screen() (string, time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.String(), t.lastByte
}

// Press types keys.
func (t *Terminal) Press(keys string) { Must(t.master.WriteString(keys)) }

// Await returns when the screen first matched a pattern.
func (t *Terminal) Await(pattern string) time.Time { return t.await(pattern, true) }

// AwaitGone returns when the screen first did not match a pattern.
func (t *Terminal) AwaitGone(pattern string) time.Time { return t.await(pattern, false) }

func (t *Terminal) await(pattern string, shows bool) time.Time {
	wanted := regexp.MustCompile(pattern)
	for {
		screen, at := t.Screen()
		if wanted.MatchString(screen) == shows {
			return at
		}
		select {
		case <-t.drawn:
		case <-time.After(time.Minute):
			log.Fatalf("waited in vain for %q to come or go on:\n%s", pattern, screen)
		}
	}
}
