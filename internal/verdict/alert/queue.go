package alert

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	queueLimit   = 4096
	dropsShowFor = 10 * time.Minute
)

// queue is what waits for one sink, and how that sink fares.
type queue struct {
	sink    Sink
	arrived chan struct{}

	mu       sync.Mutex
	waiting  []Alert
	firing   map[subject]Alert // kept apart from waiting, so that a dropped clearing still ends the repeats
	failure  string
	dropped  int
	lastDrop time.Time
}

func newQueue(sink Sink) *queue {
	return &queue{sink: sink, arrived: make(chan struct{}, 1), firing: map[subject]Alert{}}
}

// add drops the oldest alert of a full queue, since the newest tell how things stand.
func (q *queue) add(a Alert) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if a.Firing && q.sink.repeat > 0 {
		q.firing[a.subject()] = a
	} else {
		delete(q.firing, a.subject())
	}
	if len(q.waiting) == queueLimit {
		q.waiting = q.waiting[1:]
		q.dropped++
		q.lastDrop = time.Now()
	}
	q.waiting = append(q.waiting, a)
	select {
	case q.arrived <- struct{}{}:
	default:
	}
}

// take removes the next delivery. No subject is in it twice, so it can be put in any order.
func (q *queue) take() []Alert {
	q.mu.Lock()
	defer q.mu.Unlock()
	most := q.sink.batch
	isForPeople := q.sink.gather > 0
	if isForPeople {
		most = max(most, postBatch) // so that a sink which takes one at a time also gets the cause first
	}
	seen := map[subject]bool{}
	for _, a := range q.waiting {
		if len(seen) == most || seen[a.subject()] {
			break
		}
		seen[a.subject()] = true
	}
	due := q.waiting[:len(seen)]
	if isForPeople {
		slices.SortStableFunc(due, causesFirst)
	}
	batch := slices.Clone(due[:min(len(due), q.sink.batch)])
	q.waiting = q.waiting[len(batch):]
	return batch
}

func (q *queue) stillFiring() []Alert {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Collect(maps.Values(q.firing))
}

// note keeps an attempt's outcome.
func (q *queue) note(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.failure = ""
	if err != nil {
		q.failure = oneLine(err.Error())
	}
}

func (q *queue) drop(count int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.dropped += count
	q.lastDrop = time.Now()
}

func (q *queue) trouble() string {
	q.mu.Lock()
	defer q.mu.Unlock()
	var parts []string
	if q.failure != "" {
		parts = append(parts, q.failure)
	}
	dropsAreNews := q.failure != "" || time.Since(q.lastDrop) < dropsShowFor
	if q.dropped > 0 && dropsAreNews {
		parts = append(parts, fmt.Sprintf("%d dropped", q.dropped))
	}
	if len(parts) == 0 {
		return ""
	}
	return "alerts to " + q.sink.name + ": " + strings.Join(parts, "; ")
}
