package diagnose

import (
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
)

// Requests pile up while an instance hangs or is down. While it works them off, it queues, runs a large batch
// and seems to be sent a flood. All of that is the end of one incident, and no new one.

// noteHalts is called with the findings that have been told. An instance that failed one scrape has no backlog.
func (p *patient) noteHalts(t *tracker) {
	for _, id := range []string{findingid.Down, findingid.Stalled} {
		if w := t.watches[key{id: id, instance: p.ID}]; w != nil && w.course != nil {
			p.halted = w.seen
		}
	}
}

func (p *patient) noteCatchingUp() {
	switch {
	case !p.isCatchingUp():
	case len(p.recent) <= 1: // it has not answered again yet, or only just
		p.halted = p.at
	case !p.stillCatchesUp():
		p.halted = time.Time{}
	}
}

// stillCatchesUp is false as soon as the queue has stopped shrinking: one that stays is a fault of its own.
func (p *patient) stillCatchesUp() bool {
	rs := p.last(window)
	if rs == nil || rs[0].sampled.Before(p.halted.Add(Tick)) {
		return true
	}
	return p.now[waiting] < rs[0].figures[waiting]
}

func (p *patient) isCatchingUp() bool { return !p.halted.IsZero() }
