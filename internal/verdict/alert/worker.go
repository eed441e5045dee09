package alert

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

const (
	firstPause   = time.Second
	longestPause = time.Minute
)

// refusal is a failure that another attempt would not mend.
type refusal struct{ error }

// deferral is a failure that says how long the sink wants to be left alone.
type deferral struct {
	error
	wait time.Duration
}

// worker empties one queue, a delivery at a time, so that a clearing never overtakes its firing.
type worker struct {
	*queue
	closing   <-chan struct{}
	troubles  chan<- string
	told      string    // the latest trouble that was passed on
	notBefore time.Time // as the sink has asked
}

func (w *worker) run(ctx context.Context) {
	repeats := time.Tick(w.sink.repeat) // nil for 0
	for {
		select {
		case <-w.arrived:
			w.pause(w.sink.gather)
			w.drain(ctx)
		case <-repeats:
			w.drain(ctx)
			w.repeat(ctx)
		case <-w.closing:
			w.drain(ctx)
			return
		}
	}
}

func (w *worker) drain(ctx context.Context) {
	for batch := w.take(); len(batch) > 0; batch = w.take() {
		if ctx.Err() != nil || !w.deliver(ctx, batch) {
			w.drop(len(batch))
		}
	}
	w.tell()
}

// deliver retries with pauses that double. Once the notifier is closing, it makes one more attempt.
func (w *worker) deliver(ctx context.Context, batch []Alert) (delivered bool) {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		w.pause(time.Until(w.notBefore))
		isLast := w.isClosing() || attempt >= w.sink.attempts
		err := w.attempt(ctx, batch)
		if err == nil {
			return true
		}
		if _, refused := errors.AsType[refusal](err); refused || isLast {
			return false
		}
		w.pause(pause)
		pause = min(2*pause, longestPause)
	}
}

// repeat makes one attempt, since the next repeat is its retry.
func (w *worker) repeat(ctx context.Context) {
	if time.Now().Before(w.notBefore) {
		return
	}
	for batch := range slices.Chunk(w.stillFiring(), w.sink.batch) {
		if w.attempt(ctx, batch) != nil {
			return
		}
	}
}

func (w *worker) attempt(ctx context.Context, batch []Alert) error {
	err := w.sink.deliver(ctx, batch)
	if err != nil && ctx.Err() != nil {
		err = refusal{errors.New("no answer before llmtop ended")}
	}
	if asked, isDeferred := errors.AsType[deferral](err); isDeferred {
		w.notBefore = time.Now().Add(asked.wait)
	}
	w.note(err)
	w.tell()
	return err
}

// tell passes on a change in the sink's trouble. It does not wait for a log that is blocked.
func (w *worker) tell() {
	if trouble := w.trouble(); trouble != w.told {
		select {
		case w.troubles <- cmp.Or(trouble, "alerts to "+w.sink.name+" are delivered again"):
			w.told = trouble
		default:
		}
	}
}

func (w *worker) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-w.closing:
	}
}

func (w *worker) isClosing() bool {
	select {
	case <-w.closing:
		return true
	default:
		return false
	}
}
