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
	breaks     []record.Pause           // the gaps, and the quick restarts of the recorder
	gaps       []record.Pause
	departures []model.Sample

	incidents    []model.Incident
	hasIncidents bool // they have been worked out
}

func (p *Player) known() *annals {
	if p.annals != nil {
		return p.annals
	}
	recorded := p.source.Events()
	events := p.withoutFalseRecoveries(slices.Clone(recorded))
	a := &annals{events: events, byInstance: map[string][]model.Event{}, byTarget: map[string][]model.Event{}}
	a.index(p.source) // looking across a pause needs the recorded events
	p.annals = a

	facts := map[record.Pause]pauseFacts{}
	for _, r := range p.runs() {
		f, ok := p.atPauses[r.Pause]
		if !ok || f.isOutgrownBy(r) {
			f = p.lookAcross(r)
		}
		facts[r.Pause] = f
		a.add(r.Pause, f)
	}
	p.atPauses = facts
	a.events = model.Confirmed(append(a.events, stopEvents(p.source.Episodes(), recorded)...))
	a.index(p.source)
	return a
}

func (a *annals) add(pause record.Pause, f pauseFacts) {
	a.events = append(a.events, f.events...)
	a.departures = append(a.departures, f.departures...)
	pause.IsLong = f.isGap
	if f.isGap || f.isNewRun {
		a.breaks = append(a.breaks, pause)
	}
	if f.isGap {
		a.gaps = append(a.gaps, pause)
		a.events = append(a.events, model.Event{Time: pause.To, Kind: model.Gap, Lasted: pause.To.Sub(pause.From)})
	}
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

// between returns the events of a sorted list after one time and up to another.
func between(events []model.Event, after, to time.Time) []model.Event {
	events = until(events, to)
	return events[len(until(events, after)):]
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

// endingAfter returns the pauses of a sorted list that end after a time.
func endingAfter(pauses []record.Pause, at time.Time) []record.Pause {
	return pauses[sort.Search(len(pauses), func(i int) bool { return pauses[i].To.After(at) }):]
}

func (a *annals) isInGap(at time.Time) bool {
	later := endingAfter(a.gaps, at)
	return len(later) > 0 && later[0].From.Before(at)
}

// runStart returns when the unbroken recording began that holds a time, or that last did.
func (p *Player) runStart(at time.Time) time.Time {
	breaks := p.known().breaks
	if n := len(breaks) - len(endingAfter(breaks, at)); n > 0 {
		return breaks[n-1].To
	}
	first, _ := p.source.Span()
	return earlier(first, at) // a clip's lead-in comes before its first
}

// breaksIn returns those of which any part lies in a range.
func (p *Player) breaksIn(from, to time.Time) []record.Pause {
	later := endingAfter(p.known().breaks, from)
	return later[:sort.Search(len(later), func(i int) bool { return !later[i].From.Before(to) })]
}

// runStarts returns the start of a range, and that of each run of the recorder in it.
func (p *Player) runStarts(from, to time.Time) []time.Time {
	starts := []time.Time{from}
	for _, pause := range p.breaksIn(from, to) {
		starts = append(starts, earlier(pause.To, to))
	}
	return starts
}

// stopEvents tells of the findings that were open when a run of the recorder ended, unless a clip has done so.
func stopEvents(episodes []model.Episode, recorded []model.Event) (events []model.Event) {
	for _, e := range episodes {
		if !e.CutShort || !diagnose.HasEvents(e.ID) {
			continue
		}
		stop := model.Event{
			Time: e.Until, Kind: model.Cleared, Instance: e.Instance, GPU: e.GPU, Finding: e.ID, Severity: e.Severity,
			Cause: e.ID + ", as the recording stopped", Lasted: e.Until.Sub(e.Since),
		}
		if !slices.Contains(between(recorded, e.Until.Add(-time.Millisecond), e.Until), stop) {
			events = append(events, stop)
		}
	}
	return events
}
