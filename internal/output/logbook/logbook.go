// Package logbook writes a log that can never hold up its caller, whatever its reader does.
package logbook

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	mostWaiting = 10_000 // lines
	closingWait = time.Second
)

// Logbook is an io.Writer that never blocks. Each Write is one line. Past a limit it drops the oldest, and says so.
type Logbook struct {
	out io.Writer

	mu      sync.Mutex
	waiting []string
	dropped int
	held    bool
	idle    chan struct{} // closed once all is written; nil while nothing is being written
}

// New returns a logbook that writes to out.
func New(out io.Writer) *Logbook { return &Logbook{out: out} }

func (l *Logbook) Write(line []byte) (int, error) {
	if len(line) == 0 {
		return 0, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == mostWaiting {
		l.waiting = l.waiting[1:]
		l.dropped++
	}
	l.waiting = append(l.waiting, string(line))
	l.startWriting()
	return len(line), nil
}

// Hold keeps lines back until release is called, as while a dashboard has the terminal.
func (l *Logbook) Hold() (release func()) {
	l.Flush()
	l.setHeld(true)
	return func() { l.setHeld(false) }
}

func (l *Logbook) setHeld(held bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = held
	l.startWriting()
}

// Flush waits until all is written, but gives up on a reader that does not read.
func (l *Logbook) Flush() {
	l.mu.Lock()
	idle := l.idle
	l.mu.Unlock()
	if idle == nil {
		return
	}
	select {
	case <-idle:
	case <-time.After(closingWait):
	}
}

func (l *Logbook) startWriting() {
	if l.idle != nil || l.held {
		return
	}
	l.idle = make(chan struct{})
	go func() {
		for text := l.take(); text != ""; text = l.take() {
			_, _ = io.WriteString(l.out, text) // there is nowhere to tell of a log that fails
		}
	}()
}

// take returns all that waits. With nothing to return, it marks the logbook as idle.
func (l *Logbook) take() (text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held || len(l.waiting) == 0 {
		close(l.idle)
		l.idle = nil
		return ""
	}
	if l.dropped > 0 {
		text = fmt.Sprintf("llmtop: warning: %d lines of this log were dropped, because it was not being read\n", l.dropped)
	}
	text += strings.Join(l.waiting, "")
	l.waiting, l.dropped = nil, 0
	return text
}
