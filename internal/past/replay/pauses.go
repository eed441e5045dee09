package replay

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
)

// run is a pause in a recording, and how long the recording then goes on.
type run struct {
	record.Pause
	until time.Time
}

// pauseFacts are what only the samples on both sides of a pause can tell.
type pauseFacts struct {
	isGap, isNewRun bool
	departures      []model.Sample // for the targets that the next run of the recorder no longer had
	events          []model.Event  // of those, and of restarts that no one run could see

	until   time.Time // so much of the run was there to look at
	isFinal bool      // more of it would tell no more
}

func (f pauseFacts) isOutgrownBy(r run) bool { return !f.isFinal && !f.until.Equal(r.until) }

func (p *Player) runs() []run {
	pauses := p.source.Pauses()
	_, end := p.source.Span()
	runs := make([]run, len(pauses))
	for i, pause := range slices.Backward(pauses) {
		runs[i] = run{Pause: pause, until: end}
		end = pause.From
	}
	return runs
}

// crossing sets each target's first page after a pause against its last before.
type crossing struct {
	run
	store     *model.Store
	before    map[string]model.Sample // each target's last
	firstSeen map[string]time.Time
	answered  map[string]bool
}

func (p *Player) lookAcross(r run) pauseFacts {
	if r.InClip {
		return pauseFacts{isGap: r.IsLong, isNewRun: true, isFinal: true}
	}
	c := crossing{
		run:       r,
		store:     model.NewStore(p.catalog, 1<<20),
		before:    map[string]model.Sample{},
		firstSeen: map[string]time.Time{},
		answered:  map[string]bool{},
	}
	var lastState model.State
	for _, sample := range p.withOlder(p.lastSamples(r.From, true, 0), r.From, nil) {
		c.store.Add(sample)
		c.before[sample.Target.ID] = sample
		lastState = sample.State
	}
	_, next := c.store.Events(0)

	facts := pauseFacts{until: r.until}
	isWait := false
	allSeenBy := r.To.Add(p.sampleGap(r.To))
	for sample := range p.source.Samples(r.To.Add(-time.Millisecond), earlier(allSeenBy, r.until), true) {
		facts.isNewRun = facts.isNewRun || (sample.End.Equal(r.To) && record.IsAnnouncement(sample))
		isWait = isWait || r.IsWait(lastState, sample)
		c.addAfter(sample)
	}
	facts.isGap = r.IsLong && (facts.isNewRun || !isWait)
	facts.departures = c.departures(facts)

	inRun := between(p.source.Events(), r.From, r.until)
	for _, e := range inRun {
		if e.Kind == model.Recovery && !c.answered[p.source.TargetOf(e.Instance)] {
			for sample := range p.source.Samples(e.Time.Add(-time.Millisecond), e.Time, true) {
				c.addAfter(sample)
			}
		}
	}
	found, _ := c.store.Events(next)
	facts.events = slices.DeleteFunc(found, func(e model.Event) bool { return !isNews(e, inRun) })
	facts.isFinal = r.until.After(allSeenBy) && !slices.Contains(slices.Collect(maps.Values(c.answered)), false)
	return facts
}

func (c *crossing) addAfter(sample model.Sample) {
	id := sample.Target.ID
	c.firstSeen[id] = cmp.Or(c.firstSeen[id], sample.End)
	if !c.answered[id] {
		c.store.Add(sample)
		c.answered[id] = sample.State == model.Up
	}
}

// departures returns one for each target that the run does not begin with.
func (c *crossing) departures(facts pauseFacts) (all []model.Sample) {
	for _, id := range slices.Sorted(maps.Keys(c.before)) {
		seen, returns := c.firstSeen[id]
		isAnnounced := returns && seen.Sub(c.To) <= time.Second
		mayHaveLeft := facts.isNewRun || (facts.isGap && !returns)
		if !mayHaveLeft || isAnnounced || c.before[id].State == model.Removed {
			continue
		}
		// One that the new run takes a while to find is hidden meanwhile, which is no event.
		departure := model.Sample{Target: c.before[id].Target, Start: c.To, End: c.To, State: model.Removed}
		all = append(all, departure)
		if !returns {
			c.store.Add(departure)
		}
	}
	return all
}

// isNews reports whether an event is a restart or a departure that is not among the recorded ones.
func isNews(e model.Event, recorded []model.Event) bool {
	tellsOfIt := func(r model.Event) bool {
		return r.Instance == e.Instance && r.Time.Equal(e.Time) && (r.Kind == e.Kind || r.State == model.Ambiguous)
	}
	return (e.Kind == model.Restart || e.Kind == model.Left) && !slices.ContainsFunc(recorded, tellsOfIt)
}

// samples yields the recording's, with the departures between runs of the recorder in their places.
func (p *Player) samples(after, to time.Time, thinned bool) iter.Seq[model.Sample] {
	return func(yield func(model.Sample) bool) {
		all := p.known().departures
		departures := all[sort.Search(len(all), func(i int) bool { return all[i].End.After(after) }):]
		for sample := range p.source.Samples(after, to, thinned) {
			for len(departures) > 0 && !departures[0].End.After(sample.End) {
				if !yield(departures[0]) {
					return
				}
				departures = departures[1:]
			}
			if p.amend != nil {
				sample.Target = p.amend(sample.Target)
			}
			if !yield(sample) {
				return
			}
		}
	}
}
