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
	isGap      bool
	departures []model.Sample // for the targets that the next run of the recorder no longer had
	events     []model.Event  // of those, and of restarts that no one run could see
}

func (p *Player) runs() []run {
	pauses := p.source.Pauses()
	_, end := p.source.Span()
	runs := make([]run, len(pauses))
	for i, pause := range slices.Backward(pauses) {
		runs[i], end = run{Pause: pause, until: end}, pause.From
	}
	return runs
}

// lookAcross sets each target's first page after a pause against its last before.
func (p *Player) lookAcross(r run) pauseFacts {
	store := model.NewStore(p.catalog, 1<<20)
	before := map[string]model.Sample{}
	for _, sample := range p.recall(r.From, true, nil) {
		store.Add(sample)
		before[sample.Target.ID] = sample
	}
	_, next := store.Events(0)

	facts := pauseFacts{isGap: r.IsLong}
	answered, firstSeen := map[string]bool{}, map[string]time.Time{}
	isNewRun := false
	addFirstPages := func(from, to time.Time) {
		for sample := range p.source.Samples(from.Add(-time.Millisecond), to, true) {
			id := sample.Target.ID
			facts.isGap = facts.isGap && !r.isFilledBy(sample)
			isNewRun = isNewRun || r.isEndedByNewRun(sample)
			firstSeen[id] = cmp.Or(firstSeen[id], sample.End)
			if !answered[id] {
				store.Add(sample)
				answered[id] = sample.State == model.Up
			}
		}
	}
	addFirstPages(r.To, earlier(r.To.Add(p.sampleGap()), r.until))
	for _, id := range slices.Sorted(maps.Keys(before)) {
		seen, returns := firstSeen[id]
		isAnnounced := returns && seen.Sub(r.To) <= time.Second
		mayHaveLeft := isNewRun || (facts.isGap && !returns)
		if !mayHaveLeft || isAnnounced || before[id].State == model.Removed {
			continue
		}
		// One that the new run takes a while to find is hidden meanwhile, which is no event.
		departure := model.Sample{Target: before[id].Target, Start: r.To, End: r.To, State: model.Removed}
		facts.departures = append(facts.departures, departure)
		if !returns {
			store.Add(departure)
		}
	}
	recorded := p.source.Events()
	inRun := until(recorded, r.until)[len(until(recorded, r.From)):]
	for _, e := range inRun {
		if e.Kind == model.Recovery && !answered[p.source.TargetOf(e.Instance)] {
			addFirstPages(e.Time, e.Time)
		}
	}
	found, _ := store.Events(next)
	facts.events = slices.DeleteFunc(found, func(e model.Event) bool { return !isNews(e, inRun) })
	return facts
}

// isNews reports whether an event is a restart or a departure that is not among the recorded ones.
func isNews(e model.Event, recorded []model.Event) bool {
	tellsOfIt := func(r model.Event) bool {
		return r.Instance == e.Instance && r.Time.Equal(e.Time) && (r.Kind == e.Kind || r.State == model.Ambiguous)
	}
	return (e.Kind == model.Restart || e.Kind == model.Left) && !slices.ContainsFunc(recorded, tellsOfIt)
}

// isEndedByNewRun reports whether a sample is the announcement with which a recorder begins.
func (r run) isEndedByNewRun(sample model.Sample) bool {
	return sample.End.Equal(r.To) && sample.State == model.Starting && sample.Cause == ""
}

// isFilledBy reports whether one slow scrape explains the pause. A longer one was under way as the machine went to sleep.
func (r run) isFilledBy(sample model.Sample) bool {
	const longestScrape = 2 * time.Minute
	if !sample.End.Equal(r.To) || sample.Start.IsZero() {
		return false
	}
	took := sample.End.Sub(sample.Start)
	return took > r.To.Sub(r.From)/2 && took < longestScrape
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
			if !yield(sample) {
				return
			}
		}
	}
}
