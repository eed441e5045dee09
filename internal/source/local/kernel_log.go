package local

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// maxLogReads bounds one catching-up, in case the kernel logs faster than we read.
const maxLogReads = 100_000

// kernelLog counts what GPU drivers have logged since boot, as far back as the log goes.
type kernelLog struct {
	mu      sync.Mutex
	read    func(buffer []byte) (int, error) // of /dev/kmsg, without blocking; nil if that is not open
	partial string                           // a line whose end has not come yet
	boot    time.Time
	counted kernelEvents
}

func (l *kernelLog) open(ctx context.Context, root tree, running *sync.WaitGroup) {
	if boot := number(after(root.text("proc/stat"), "btime ")); known(boot) {
		l.boot = time.Unix(int64(boot), 0)
	}
	// An os.File would wait for the next record instead of saying that there is none.
	fd, err := syscall.Open(root.path("dev/kmsg"), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		if root == "/" && runtime.GOOS == "linux" {
			running.Go(func() { l.followJournal(ctx, answerDeadline) })
		}
		return
	}
	// A container may have /dev/null there, which is no sign of a clean log.
	l.counted.readable = !root.isNull("dev/kmsg")
	l.read = func(buffer []byte) (int, error) { return syscall.Read(fd, buffer) }
	running.Go(func() {
		<-ctx.Done()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.read = nil
		_ = syscall.Close(fd)
	})
}

// events returns the counts up to now.
func (l *kernelLog) events() kernelEvents {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.read != nil {
		l.catchUp()
	}
	e := l.counted
	e.xids = slices.Clone(e.xids)
	e.fallen = slices.Clone(e.fallen)
	e.hangs = slices.Clone(e.hangs)
	return e
}

func (l *kernelLog) catchUp() {
	buffer := make([]byte, 16<<10) // a read that cannot take a whole record fails
	for range maxLogReads {
		n, err := l.read(buffer)
		if errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.EINTR) {
			continue // after EPIPE, records were overwritten and the next read gives the oldest that is left
		}
		if err != nil && !errors.Is(err, syscall.EAGAIN) {
			l.counted.readable = false
		}
		if n <= 0 {
			return
		}
		lines := strings.Split(l.partial+string(buffer[:n]), "\n")
		last := lines[len(lines)-1]
		l.partial = last[:min(len(last), len(buffer))]
		for _, line := range lines[:len(lines)-1] {
			l.countRecord(line)
		}
	}
}

// countRecord takes "priority,sequence,microseconds,flags;text". Other lines continue a record with its tags.
func (l *kernelLog) countRecord(line string) {
	header, text, _ := strings.Cut(line, ";")
	if parts := strings.Split(header, ","); len(parts) >= 3 && !strings.HasPrefix(line, " ") {
		l.counted.count(text, l.moment(number(parts[2])/1e6))
	}
}

func (l *kernelLog) moment(secondsSinceBoot float64) time.Time {
	if !known(secondsSinceBoot) {
		return l.boot
	}
	return l.boot.Add(time.Duration(secondsSinceBoot * float64(time.Second)))
}

// followJournal serves users who may read the journal but not /dev/kmsg.
// For other users journalctl prints no kernel line, and is ended at the deadline.
func (l *kernelLog) followJournal(ctx context.Context, deadline time.Duration) {
	c, err := startChild("journalctl", "-k", "--follow", "--no-tail", "--quiet", "--output=short-monotonic")
	if err != nil {
		return
	}
	defer c.end()
	defer l.setUnreadable()
	c.allow(deadline)
	for {
		line, err := c.next(ctx)
		if err != nil {
			return
		}
		if prefix, text, fromKernel := strings.Cut(line, " kernel: "); fromKernel {
			c.liftDeadline()
			l.countJournalLine(prefix, text)
		}
	}
}

// countJournalLine takes a prefix such as "[   12.000001] host".
func (l *kernelLog) countJournalLine(prefix, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	stamp, _, _ := strings.Cut(strings.TrimPrefix(prefix, "["), "]")
	l.counted.count(text, l.moment(number(stamp)))
	l.counted.readable = true
}

func (l *kernelLog) setUnreadable() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counted.readable = false
}
