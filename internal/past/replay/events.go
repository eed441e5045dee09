package replay

import (
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// Events returns all that happened, and the marks, oldest first.
func (p *Player) Events() []model.Event {
	p.mu.Lock()
	defer p.mu.Unlock()
	first, _ := p.source.Span()
	events := between(p.events(), first.Add(-time.Millisecond), endOfTime) // without a clip's lead-in
	return model.WithMarks(events, p.source.Marks())
}

// events returns a new list, whose findings are those of the checks in force.
func (p *Player) events() []model.Event {
	events := slices.Clone(p.known().events)
	first, last := p.source.Span()
	if p.retold == nil && !p.canRetell(first, last) {
		return slices.DeleteFunc(events, func(e model.Event) bool { return !p.wouldFind(e.Finding, e.Time) })
	}
	events = slices.DeleteFunc(events, func(e model.Event) bool { return e.Finding != "" })
	events = append(events, p.retell(first, last)...)
	slices.SortStableFunc(events, func(a, b model.Event) int { return a.Time.Compare(b.Time) })
	return events
}

// retelling plays a short recording whole, for the events of other checks than those it ran with.
type retelling struct {
	*stretch
	events []model.Event
}

func (p *Player) canRetell(first, last time.Time) bool {
	return p.hasOtherChecks(first, last) && p.source.Cost(first, last, mostLookBack) < mostLookBack
}

func (p *Player) retell(first, last time.Time) []model.Event {
	if p.retold == nil {
		p.retold = &retelling{stretch: p.newStretch(reach{from: first, detailFrom: first}, "")}
		p.retold.onObservation = func(o diagnose.Observation) {
			for _, e := range o.Events {
				if e.Finding != "" {
					p.retold.events = append(p.retold.events, e)
				}
			}
		}
	}
	p.retold.advance(last)
	return p.retold.events
}
