package local

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// Deadlines are counted in ticks, so that time for which llmtop was suspended is not held against a child.
const deadlineTick = 100 * time.Millisecond

var errMissedDeadline = errors.New("no answer in time")

// child is a running program whose output is read line by line.
type child struct {
	cmd       *exec.Cmd
	output    *os.File
	lifeline  io.Closer // the input of a relay
	lines     chan string
	gone      chan struct{}
	ticker    *time.Ticker
	ticksLeft int
}

// startChild starts a program. The caller must call end.
func startChild(program string, args ...string) (*child, error) {
	return startCommand(exec.Command(program, args...))
}

// startRelay starts a command that runs a program elsewhere for as long as its input is open.
// It is ended by closing that, so that it is gone only once the program is.
func startRelay(command []string) (*child, error) {
	cmd := exec.Command(command[0], command[1:]...)
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	c, err := startCommand(cmd)
	if err == nil {
		c.lifeline = lifeline
	}
	return c, err
}

func startCommand(cmd *exec.Cmd) (*child, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = input.Close() }()
	c := &child{cmd: cmd, output: output, lines: make(chan string, 64), gone: make(chan struct{})}
	c.cmd.Stdout = input
	c.cmd.Stderr = input
	tieToParent(c.cmd)
	started := make(chan error)
	go func() {
		// Linux ties a child to the thread that started it, so that thread must last as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := c.cmd.Start()
		started <- err
		if err == nil {
			_ = c.cmd.Wait() // ProcessState tells how it ended
			close(c.gone)
		}
	}()
	if err := <-started; err != nil {
		_ = output.Close()
		return nil, err
	}
	c.ticker = time.NewTicker(deadlineTick)
	go func() {
		defer close(c.lines)
		for scanner := bufio.NewScanner(output); scanner.Scan(); {
			c.lines <- scanner.Text()
		}
	}()
	return c, nil
}

// allow sets the deadline, from now.
func (c *child) allow(d time.Duration) { c.ticksLeft = int(d/deadlineTick) + 1 }

func (c *child) liftDeadline() { c.ticker.Stop() }

// next returns the next line, or io.EOF once the output has ended and the program is gone.
func (c *child) next(ctx context.Context) (string, error) {
	lines := c.lines
	var gone chan struct{} // nil until every line has been read
	for {
		select {
		case line, open := <-lines:
			if open {
				return line, nil
			}
			lines = nil
			gone = c.gone
		case <-gone:
			return "", io.EOF
		case <-c.ticker.C:
			c.ticksLeft--
			if c.ticksLeft <= 0 {
				return "", errMissedDeadline
			}
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// end kills the program and waits until it is gone, which is never if it is stuck in a driver.
func (c *child) end() {
	c.ticker.Stop()
	if c.lifeline != nil {
		_ = c.lifeline.Close()
	} else if !isClosed(c.gone) {
		killGroup(c.cmd.Process)
	}
	go func() {
		for range c.lines { // lets the reader finish
		}
	}()
	<-c.gone
	_ = c.output.Close()
}
