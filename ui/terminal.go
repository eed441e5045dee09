package ui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/term"
)

// framesPerSecond limits how often Bubble Tea draws. After each frame it keeps waking at this rate for
// half a second, which is a large part of what watching one instance costs.
const framesPerSecond = 30

// exitGrace is how long a terminal that has stopped reading may hold up the exit.
const exitGrace = 2 * time.Second

// watchedFile is one direction of the terminal. It reports the first sign that
// the terminal has gone, which Bubble Tea would pass over in silence.
type watchedFile struct {
	*os.File
	gone func()
}

func (f watchedFile) Read(p []byte) (int, error) {
	return f.check(f.File.Read(p))
}

func (f watchedFile) Write(p []byte) (int, error) {
	return f.check(f.File.Write(p))
}

func (f watchedFile) check(n int, err error) (int, error) {
	if err != nil {
		f.gone()
	}
	return n, err
}

// runOnTerminal runs the dashboard until it quits, ctx ends, a signal asks it to
// or the terminal goes away. None of those is an error.
func runOnTerminal(ctx context.Context, root tea.Model) error {
	ctx, stopSignals := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stopSignals()
	ctx, gone := context.WithCancel(ctx)
	defer gone()

	keyboard, closeKeyboard, err := openKeyboard()
	if err != nil {
		return err
	}
	defer closeKeyboard()
	modes, err := term.GetState(keyboard.Fd())
	if err != nil {
		return fmt.Errorf("read the terminal's settings: %w", err)
	}

	program := tea.NewProgram(root,
		tea.WithContext(ctx),
		tea.WithFPS(framesPerSecond),
		tea.WithoutSignalHandler(),
		tea.WithInput(watchedFile{File: keyboard, gone: gone}),
		tea.WithOutput(watchedFile{File: os.Stdout, gone: gone}),
	)
	done := make(chan error, 1)
	go func() {
		_, err := program.Run()
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(exitGrace):
			_ = term.Restore(keyboard.Fd(), modes) // there is nowhere left to report a failure
		}
	}
	if ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		return nil
	}
	return err
}

// openKeyboard finds the terminal's input, also when standard input is a pipe.
func openKeyboard() (keyboard *os.File, release func(), err error) {
	if term.IsTerminal(os.Stdin.Fd()) {
		return os.Stdin, func() {}, nil
	}
	in, out, err := tea.OpenTTY()
	if err == nil {
		return in, func() { _ = errors.Join(in.Close(), out.Close()) }, nil
	}
	// With no controlling terminal, the one we draw on can still be read.
	if term.IsTerminal(os.Stdout.Fd()) {
		return os.Stdout, func() {}, nil
	}
	return nil, nil, fmt.Errorf("the dashboard needs a terminal; use --batch without one: %w", err)
}
