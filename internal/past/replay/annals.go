package replay

import (
	"slices"
	"sort"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// annals are what is known of the whole recording without playing it.
type annals struct {
	events     []model.Event            // oldest first
	byInstance map[string][]model.Event // without findings
	byTarget   map[string][]model.Event // likewise
	gaps       []model.Stretch
	departures []model.Sample
}

func (p *Player) known() *annals {
	if p.annals != nil {
		return p.annals
	}
	recorded := p.source.Events()
	a := &annals{events: slices.Clone(recorded), byInstance: map[string][]model.Event{}, byTarget: map[string][]model.Event{}}
	a.index(p.source) // looking across a pause needs the recorded events
	p.annals = a

	facts := map[run]pauseFacts{}
	for _, r := range p.runs() {
		f, ok := p.atPauses[r]
		if !ok {
			f = p.lookAcross(r)
		}
		facts[r] = f
		a.events = append(a.events, f.events...)
		a.departures = append(a.departures, f.departures...)
		if f.isGap {
			a.gaps = append(a.gaps, model.Stretch{From: r.From, To: r.To})
			a.events = append(a.events, model.Event{Time: r.To, Kind: model.Gap, Lasted: r.To.Sub(r.From)})
		}
	}
	p.atPauses = facts
	a.events = model.Confirmed(append(a.events, stopEvents(p.source.Episodes())...))
	a.index(p.source)
	return a
}

func (a *annals) index(source *record.Source) {
	clear(a.byInstance)
	clear(a.byTarget)
	for _, e := range a.events {
		if e.Finding == "" && e.Instance != "" {
			target := source.TargetOf(e.Instance)
			a.byInstance[e.Instance] = append(a.byInstance[e.Instance], e)
			a.byTarget[target] = append(a.byTarget[target], e)
		}
	}
}

// until returns the events of a sorted list that had happened by a time.
func until(events []model.Event, at time.Time) []model.Event {
	return events[:sort.Search(len(events), func(i int) bool { return events[i].Time.After(at) })]
}

// standing returns how often an instance had restarted by a time, and when its state had last changed.
func (a *annals) standing(instance string, at time.Time) (restarts int, changed time.Time) {
	for _, e := range until(a.byInstance[instance], at) {
		if e.Kind == model.Restart {
			restarts++
		} else {
			changed = e.Time
		}
	}
	return restarts, changed
}

// gapsAfter returns those that end after a time.
func (a *annals) gapsAfter(at time.Time) []model.Stretch {
	return a.gaps[sort.Search(len(a.gaps), func(i int) bool { return a.gaps[i].To.After(at) }):]
}

func (a *annals) isInGap(at time.Time) bool {
	later := a.gapsAfter(at)
	return len(later) > 0 && later[0].From.Before(at)
}

// runStart returns when the unbroken recording began that holds a time, or that last did.
func (p *Player) runStart(at time.Time) time.Time {
	a := p.known()
	if n := len(a.gaps) - len(a.gapsAfter(at)); n > 0 {
		return a.gaps[n-1].To
	}
	first, _ := p.source.Span()
	return first
}

// stopEvents tells of the findings that were open when a run of the recorder ended.
func stopEvents(episodes []model.Episode) (events []model.Event) {
	for _, e := range episodes {
		if e.CutShort && diagnose.HasEvents(e.ID) {
			events = append(events, model.Event{
				Time: e.Until, Kind: model.Cleared, Instance: e.Instance, GPU: e.GPU, Finding: e.ID, Severity: e.Severity,
				Cause: e.ID + ", as the recording stopped", Lasted: e.Until.Sub(e.Since),
			})
		}
	}
	return events
}
