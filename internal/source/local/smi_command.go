package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

// maxAnswer is far more than the XML of sixteen cards.
const maxAnswer = 16 << 20

// Exit codes of nvidia-smi.
const (
	exitNotFound  = 6
	exitNoDriver  = 9
	exitNoLibrary = 12
	exitLost      = 15
)

var (
	errNoCard = errors.New("nvidia-smi no longer finds the driver; check it with nvidia-smi")
	errHung   = errors.New("nvidia-smi hangs; the driver may be stuck, so look for NVRM lines in the kernel log")
)

// smi runs nvidia-smi.
type smi struct {
	launch func(args []string) (*child, error)
	orElse string // ends the remedy of an error

	mu     sync.Mutex
	killed []*child // and perhaps not gone yet
}

func localSMI(program string) *smi {
	launch := func(args []string) (*child, error) { return startChild(program, args...) }
	return &smi{launch: launch, orElse: ", or use --no-local"}
}

// remoteSMI takes a function that gives the command line which runs nvidia-smi on another machine.
func remoteSMI(relay func(args []string) []string) *smi {
	return &smi{launch: func(args []string) (*child, error) { return startRelay(relay(args)) }}
}

// start waits until every killed child is gone, and calls onHang if that takes past the deadline.
func (s *smi) start(ctx context.Context, deadline time.Duration, onHang func(), args ...string) (*child, error) {
	s.mu.Lock()
	killed := slices.Clone(s.killed)
	s.mu.Unlock()
	overdue := time.AfterFunc(deadline, onHang)
	defer overdue.Stop()
	for _, c := range killed {
		select {
		case <-c.gone:
		case <-ctx.Done():
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c, err := s.launch(args)
	if err != nil {
		return nil, fmt.Errorf("cannot run nvidia-smi (%w); repair it%s", err, s.orElse)
	}
	return c, nil
}

func (s *smi) end(c *child) {
	s.mu.Lock()
	s.killed = slices.DeleteFunc(s.killed, func(earlier *child) bool { return isClosed(earlier.gone) })
	s.killed = append(s.killed, c)
	s.mu.Unlock()
	c.end()
}

// answer is what one run printed. It is worth parsing whatever the exit code.
type answer struct {
	text string
	code int
}

// ask runs nvidia-smi once. If it misses its deadline, onHang is called before the wait for it to go.
func (s *smi) ask(ctx context.Context, deadline time.Duration, onHang func(), args ...string) (answer, error) {
	c, err := s.start(ctx, deadline, onHang, args...)
	if err != nil {
		return answer{}, err
	}
	defer s.end(c)
	c.allow(deadline)
	var text strings.Builder
	for text.Len() < maxAnswer {
		line, err := c.next(ctx)
		switch {
		case errors.Is(err, io.EOF):
			return answer{text: text.String(), code: c.cmd.ProcessState.ExitCode()}, nil
		case errors.Is(err, errMissedDeadline):
			onHang()
			return answer{}, errHung
		case err != nil:
			return answer{}, err
		}
		text.WriteString(line + "\n")
	}
	return answer{}, errors.New("nvidia-smi prints without end; run it to see why" + s.orElse)
}

func (a answer) findsNoDevice() bool {
	return a.code == exitNotFound || strings.Contains(a.text, "No devices were found")
}

// failure explains an answer that holds nothing of use.
func (s *smi) failure(a answer) error {
	if a.code == exitNoDriver || a.code == exitNoLibrary || a.findsNoDevice() {
		return errNoCard
	}
	first, _, _ := strings.Cut(strings.TrimSpace(a.text), "\n")
	return fmt.Errorf("nvidia-smi gave no readings (exit code %d: %.120q); run it to see why%s", a.code, first, s.orElse)
}
