package monitor

import (
	"cmp"
	"sync"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
)

// Recording is a monitor's recorder, which can be started and stopped while it runs.
type Recording struct {
	options record.Options

	mu       sync.Mutex
	recorder *record.Recorder
	path     string
	err      error // of the latest recording
}

// FileName names a new recording in the working folder after a time.
func FileName(at time.Time) string { return "llmtop-" + at.Format("20060102-150405") + ".llmtop" }

// Start records to a file or a folder.
func (r *Recording) Start(path string) error {
	recorder, err := record.Create(path, r.options)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = err
	if err == nil {
		r.recorder, r.path = recorder, path
	}
	return err
}

// Stop finishes the recording, if there is one, and returns its failure.
func (r *Recording) Stop() error {
	r.mu.Lock()
	recorder := r.recorder
	r.recorder, r.path = nil, ""
	r.mu.Unlock()
	if recorder == nil {
		return nil
	}
	err := recorder.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = err
	return err
}

// Failed is closed when the recording that is under way fails. It is nil if there is none.
func (r *Recording) Failed() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recorder == nil {
		return nil
	}
	return r.recorder.Failed()
}

// Trouble is the latest recording's failure in words, or empty.
func (r *Recording) Trouble() string {
	if _, err := r.Status(); err != nil {
		return err.Error()
	}
	return ""
}

// Toggle stops the recording, or starts one in a new file. Status tells how that went.
func (r *Recording) Toggle() {
	if path, _ := r.Status(); path != "" {
		_ = r.Stop()
	} else {
		_ = r.Start(FileName(time.Now()))
	}
}

// Status returns the path that is being recorded to, if any, and the latest recording's failure.
func (r *Recording) Status() (path string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recorder == nil {
		return "", r.err
	}
	return r.path, cmp.Or(r.recorder.Err(), r.err)
}

func (r *Recording) add(o diagnose.Observation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recorder != nil {
		r.recorder.Add(o)
	}
}
