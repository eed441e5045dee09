package replay

import (
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// seam is a pause in a recording, as between two runs of the recorder, and how long the recording then goes on.
type seam struct{ paused, resumed, until time.Time }

// events returns the recording's, with the restarts that no one run of the recorder could see.
func (p *Player) events() []model.Event {
	if p.allEvents != nil {
		return p.allEvents
	}
	recorded := p.source.Events()
	all, known := append([]model.Event{}, recorded...), p.atSeams
	p.atSeams = map[seam][]model.Event{}
	for _, s := range p.seams() {
		restarts, ok := known[s]
		if !ok {
			restarts = p.restartsAt(s, recorded)
		}
		p.atSeams[s], all = restarts, append(all, restarts...)
	}
	all = append(all, stopEvents(p.source.Episodes())...)
	slices.SortStableFunc(all, func(a, b model.Event) int { return a.Time.Compare(b.Time) })
	p.allEvents = all
	return all
}

func (p *Player) seams() (all []seam) {
	var end time.Time
	pause := p.source.Interval() * 3 / 2
	for _, chunk := range p.source.Activity() {
		if !end.IsZero() && chunk.From.Sub(end) > pause {
			all = append(all, seam{paused: end, resumed: chunk.From})
		}
		if end = later(end, chunk.To); len(all) > 0 {
			all[len(all)-1].until = end
		}
	}
	return all
}

// restartsAt sets each target's first page after a seam against its last before, and returns the restarts not yet recorded.
func (p *Player) restartsAt(s seam, recorded []model.Event) []model.Event {
	store, answered := model.NewStore(p.catalog, 1<<20), map[string]bool{}
	p.recall(store, s.paused)
	for sample := range p.source.Samples(s.paused.Add(-p.sampleGap()), s.paused, true) {
		store.Add(sample)
	}
	_, next := store.Events(0)
	addFirstPages := func(from, to time.Time) {
		for sample := range p.source.Samples(from.Add(-time.Millisecond), to, true) {
			if !answered[sample.Target.ID] {
				store.Add(sample)
				answered[sample.Target.ID] = sample.State == model.Up
			}
		}
	}
	addFirstPages(s.resumed, earlier(s.resumed.Add(p.sampleGap()), s.until))
	for _, e := range recorded {
		if e.Kind == model.Recovery && e.Time.After(s.resumed) && !e.Time.After(s.until) && !answered[p.targetOf(e.Instance)] {
			addFirstPages(e.Time, e.Time)
		}
	}
	found, _ := store.Events(next)
	return slices.DeleteFunc(found, func(e model.Event) bool {
		return e.Kind != model.Restart || slices.ContainsFunc(recorded, func(r model.Event) bool {
			return r.Instance == e.Instance && r.Time.Equal(e.Time) && (r.Kind == model.Restart || r.State == model.Ambiguous)
		})
	})
}
