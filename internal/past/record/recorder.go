package record

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

const (
	// A sample waits for the second flush at most, so a killed recorder loses under 2 s.
	flushInterval = 900 * time.Millisecond
	largestQueue  = 128 << 20
)

var (
	errBehind = errors.New("samples come faster than they can be written")
	// ErrHoldsReal refuses a folder to a simulated run.
	ErrHoldsReal = errors.New("it holds recordings of real servers, and these are simulated")
	errLocked    = errors.New("another llmtop is recording there")
)

// Options says how to record.
type Options struct {
	Catalog *model.Catalog
	Checks  diagnose.Checks // the recording keeps them
	Retention
	// Simulated says that every sample will be. A folder that holds real recordings is then refused.
	Simulated bool
	// Log is told of every file that is thinned or deleted. It may be nil.
	Log func(line string)
}

// sink is a file or a folder being written.
type sink interface {
	add(diagnose.Observation) error
	flush() error
	close() error
	abandon()
}

// Recorder writes samples as they come. It is safe for concurrent use. After a failure it records no more.
type Recorder struct {
	path               string
	sink               sink
	wake               chan struct{}
	failed, done, stop chan struct{}

	mu      sync.Mutex
	queue   []diagnose.Observation
	queued  int // bytes
	backlog backlog
	closed  bool
	err     error
}

// IsFolder reports whether a path is that of a folder, or ends in a separator.
func IsFolder(path string) bool {
	if path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Create starts a recording: a rotating one in a folder, else a new file.
func Create(path string, o Options) (*Recorder, error) {
	var out sink
	var err error
	if IsFolder(path) {
		out, err = openFolder(path, o)
	} else {
		lone := loneFile{marks: MarksBeside(path)}
		lone.writer, err = createFile(path, o.Checks)
		out = lone
	}
	if err != nil {
		return nil, explain(path, err)
	}
	return start(path, out), nil
}

func start(path string, out sink) *Recorder {
	r := &Recorder{
		path: path, sink: out, wake: make(chan struct{}, 1),
		failed: make(chan struct{}), done: make(chan struct{}), stop: make(chan struct{}),
		backlog: backlog{latest: map[string]weak.Pointer[model.Layout]{}},
	}
	go r.run()
	return r
}

func createFile(path string, checks diagnose.Checks) (*writer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	out, err := createOutput(path, header{}, noRoom)
	if err != nil {
		return nil, err
	}
	return &writer{output: out, summariser: newSummariser(new(textsOf(checks)))}, nil
}

// Add queues a copy of the sample. It never waits for the disk.
func (r *Recorder) Add(o diagnose.Observation) {
	const bytesASample = 400
	o.Sample = Clone(o.Sample)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || r.err != nil {
		return
	}
	if r.queued > largestQueue {
		r.failLocked(errBehind)
		return
	}
	o.Sample = r.backlog.admit(o.Sample)
	r.queue = append(r.queue, o)
	r.queued += bytesASample + 8*(len(o.Values)+len(o.Times)+len(o.Means)+len(o.Peaks))
	if r.queued > largestQueue/8 || r.backlog.bytes > mostReplacedBytes/2 {
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
}

// Failed is closed at the first failure.
func (r *Recorder) Failed() <-chan struct{} { return r.failed }

// Err returns the first failure, with the path and a remedy.
func (r *Recorder) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Close writes what is queued, finishes the file and returns Err.
func (r *Recorder) Close() error {
	r.mu.Lock()
	if !r.closed {
		r.closed = true
		close(r.stop)
	}
	r.mu.Unlock()
	<-r.done
	return r.Err()
}

func (r *Recorder) failLocked(err error) {
	if r.err == nil {
		r.err = explain(r.path, err)
		close(r.failed)
	}
}

func (r *Recorder) run() {
	defer close(r.done)
	err := r.writeUntilStopped()
	if err == nil {
		err = r.sink.close()
	} else {
		r.sink.abandon()
	}
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.queue = nil
		r.failLocked(err)
	}
}

// writeUntilStopped holds each sample back for one flush, because goroutines deliver theirs slightly out of order.
func (r *Recorder) writeUntilStopped() error {
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	var held []diagnose.Observation
	for {
		select {
		case <-ticker.C:
		case <-r.wake:
		case <-r.stop:
		}
		r.mu.Lock()
		waiting, last := slices.Concat(held, r.queue), r.closed || r.err != nil
		r.queue, r.queued = nil, 0
		r.backlog.bytes = 0
		r.mu.Unlock()

		slices.SortStableFunc(waiting, func(a, b diagnose.Observation) int { return byEnd(a.Sample, b.Sample) })
		hasWaited := func(o diagnose.Observation) bool { return len(held) > 0 && !o.End.After(held[len(held)-1].End) }
		for len(waiting) > 0 && (last || hasWaited(waiting[0])) {
			if err := r.sink.add(waiting[0]); err != nil {
				return err
			}
			waiting[0] = diagnose.Observation{} // so that its layout can be freed
			waiting = waiting[1:]
		}
		held = slices.Clone(waiting)
		if err := r.sink.flush(); err != nil || last {
			return err
		}
	}
}
