package diagnose

import (
	"time"

	"github.com/llmtop/llmtop/model"
)

const (
	// queueSpan is how long requests must have been waiting before a rule looks for the cause.
	queueSpan = 6 * time.Second
	// A queue counts once a request waits in it for this many seconds.
	noticeableWait = 0.5
	// A queue of fewer requests must last twice as long.
	shortQueue = 3
	// A queue is draining once it is below this share of its peak.
	drainedShare = 0.6
)

var longestQueue = highest(columnOf[waiting])

// queued reports whether requests have had to wait for a while, and not just for the next step or after a burst.
func (p *patient) queued(open bool) bool {
	rs := p.last(queueSpan)
	if rs == nil || p.now[waiting] == 0 {
		return false
	}
	length := rs.mean(waiting)
	noticeable := max(firstKnown(noticeableWait*p.served(), 0), 1)
	if open {
		return length >= noticeable/2
	}
	if length < shortQueue {
		rs = p.last(2 * queueSpan)
	}
	if !rs.all(hasQueue) {
		return false
	}
	draining := p.now[waiting] < drainedShare*rs.most(waiting)
	return length >= noticeable && (!draining || p.last(recentMemory).all(hasQueue))
}

func hasQueue(f *figures) bool { return f[waiting] > 0 }

// queueIsItsOwn reports whether it has a queue that a comparison with its peers does not explain.
func (p *patient) queueIsItsOwn(open bool) bool {
	return p.queued(open) && (open || !p.explainedByPeers())
}

// queueFinding starts a finding that dates from when the queue formed.
func (p *patient) queueFinding(title string) *model.Finding {
	f := &model.Finding{Title: title, Detail: p.text(waiting) + " waiting"}
	for i := len(p.recent) - 1; i >= 0 && hasQueue(&p.recent[i].figures); i-- {
		f.Since = p.recent[i].sampled
	}
	p.cite(f, running, waiting, ttft)
	return f
}
