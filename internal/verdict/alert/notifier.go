package alert

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	flushLimit    = 3 * time.Second
	abortLimit    = time.Second
	troublesLimit = 64
)

// Sink is a place where alerts go. It serves one Notifier.
type Sink struct {
	name     string // for messages, so it holds no secret
	deliver  func(context.Context, []Alert) error
	batch    int           // the most alerts in one delivery
	attempts int           // for each delivery
	gather   time.Duration // how long the first alert waits for others
	repeat   time.Duration // how often those that are firing go again; 0 for never
	tell     func(string)  // takes the other sinks' troubles, if not nil
}

// Notifier hands alerts to sinks, none of which can delay another, or the caller. A nil one does nothing.
type Notifier struct {
	queues []*queue
	flush  context.CancelFunc // ends waiting
	abort  context.CancelFunc // ends deliveries
	done   chan struct{}
}

// New starts delivery to some sinks. The caller must call Close.
func New(sinks ...Sink) *Notifier {
	working, abort := context.WithCancel(context.Background())
	open, flush := context.WithCancel(working)
	n := &Notifier{flush: flush, abort: abort, done: make(chan struct{})}
	troubles := make(chan string, troublesLimit)
	var workers sync.WaitGroup
	for _, sink := range sinks {
		w := &worker{queue: newQueue(sink), closing: open.Done(), troubles: troubles}
		n.queues = append(n.queues, w.queue)
		workers.Go(func() { w.run(working) })
	}
	go func() {
		workers.Wait()
		close(troubles)
	}()
	go func() {
		defer close(n.done)
		for trouble := range troubles {
			for _, sink := range sinks {
				if sink.tell != nil {
					sink.tell(trouble)
				}
			}
		}
	}()
	return n
}

// Send queues an alert for every sink. It never blocks.
func (n *Notifier) Send(a Alert) {
	if n == nil {
		return
	}
	a.Evidence = slices.Clone(a.Evidence)
	for _, q := range n.queues {
		q.add(a)
	}
}

// Trouble tells what fails now, and what has lately been dropped. It is empty when all is well.
func (n *Notifier) Trouble() string {
	if n == nil {
		return ""
	}
	var troubles []string
	for _, q := range n.queues {
		if trouble := q.trouble(); trouble != "" {
			troubles = append(troubles, trouble)
		}
	}
	return strings.Join(troubles, "; ")
}

// Close delivers what it can within a few seconds. Trouble then tells of the rest.
func (n *Notifier) Close() {
	if n == nil {
		return
	}
	n.flush()
	n.await(flushLimit)
	n.abort()
	n.await(abortLimit) // a write to a blocked terminal or pipe cannot be ended
}

func (n *Notifier) await(limit time.Duration) {
	select {
	case <-n.done:
	case <-time.After(limit):
	}
}
