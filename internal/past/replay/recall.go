package replay

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
)

// sampleGap is a span in which every target that is being recorded at a time has a thinned sample.
func (p *Player) sampleGap(at time.Time) time.Duration {
	return max(2*time.Minute, 2*p.source.IntervalAt(at))
}

// lastRecorded returns a time itself, or if nothing was being recorded just before it, when something last was.
func (p *Player) lastRecorded(at time.Time) time.Time {
	last := p.source.LastBefore(at)
	if last.IsZero() || at.Sub(last) <= p.sampleGap(at) {
		return at
	}
	for range p.source.Samples(last, at, false) {
		return at
	}
	return last
}

// lastSamples returns each target's last sample and last page from just before a time.
// Where a counter has turned unreadable, it adds the page before that, for which it looks so much further back.
func (p *Player) lastSamples(at time.Time, thinned bool, lookBack time.Duration) (samples []model.Sample) {
	at = p.lastRecorded(at)
	from := at.Add(-p.sampleGap(at))
	recent := p.samples(from, at, thinned)
	wanted, unread := lastMarks(recent)
	if longAgo := from.Add(-lookBack); len(unread) > 0 && p.canReadThinned(longAgo, from) {
		recent = chain(ofTargets(p.samples(longAgo, from, true), unread), recent)
		wanted, _ = lastMarks(recent)
	}
	for sample := range recent {
		if wanted[markOf(sample)] {
			samples = append(samples, record.Clone(sample))
		}
	}
	return samples
}

// lastMarks picks the samples for lastSamples. It also returns the targets whose first page had an unreadable counter.
func lastMarks(samples iter.Seq[model.Sample]) (wanted map[mark]bool, unread map[string]bool) {
	type page struct {
		mark
		unreadable []int
	}
	wanted, unread = map[mark]bool{}, map[string]bool{}
	last := map[string]mark{}
	pages := map[string]page{}
	for sample := range samples {
		id := sample.Target.ID
		last[id] = markOf(sample)
		if sample.State != model.Up {
			continue
		}
		now := page{mark: markOf(sample), unreadable: unreadableIn(sample)}
		before, hasBefore := pages[id]
		isCounter := func(i int) bool { return sample.Layout.Series()[i].Counts() }
		switch {
		case !hasBefore && slices.ContainsFunc(now.unreadable, isCounter):
			unread[id] = true
		case len(now.unreadable) > 0 && !slices.Equal(now.unreadable, before.unreadable):
			wanted[before.mark] = true
		}
		pages[id] = now
	}
	for id, m := range last {
		wanted[m] = true
		wanted[pages[id].mark] = true
	}
	return wanted, unread
}

// unreadableIn lists the series whose values can be no counter's.
func unreadableIn(sample model.Sample) (positions []int) {
	for i, v := range sample.Values {
		if math.IsNaN(v) || math.IsInf(v, 0) || v < 0 {
			positions = append(positions, i)
		}
	}
	return positions
}

func ofTargets(samples iter.Seq[model.Sample], ids map[string]bool) iter.Seq[model.Sample] {
	return func(yield func(model.Sample) bool) {
		for sample := range samples {
			if ids[sample.Target.ID] && !yield(sample) {
				return
			}
		}
	}
}

// mark names one sample.
type mark struct {
	target string
	end    time.Time
}

func markOf(sample model.Sample) mark { return mark{target: sample.Target.ID, end: sample.End} }

// recall returns, in order, the samples up to a time that still matter then:
//   - each target's last, from which its next increase is taken;
//   - of a target that is down, or has left and is among those to come, its last page and the sample after that;
//   - the last page that listed a card which was lost.
func (p *Player) recall(at time.Time, thinned bool, toCome []model.Target) []model.Sample {
	const longestUnreadable = time.Hour
	return p.withOlder(p.lastSamples(at, thinned, longestUnreadable), at, toCome)
}

func (p *Player) withOlder(samples []model.Sample, at time.Time, toCome []model.Target) []model.Sample {
	states := map[string]model.State{}
	for _, sample := range samples {
		states[sample.Target.ID] = sample.State
	}
	maps.DeleteFunc(states, func(_ string, state model.State) bool { return state == model.Removed })
	for _, t := range toCome {
		states[t.ID] = cmp.Or(states[t.ID], model.Removed)
	}
	var marks []mark
	for _, id := range slices.Sorted(maps.Keys(states)) {
		marks = append(marks, p.olderMarks(id, states[id] != model.Up, at)...)
	}
	// One that a new run of the recorder has only just announced has had no event.
	for id, state := range states {
		if state != model.Up {
			marks = append(marks, mark{id, p.lastPage(id, p.runStart(at))})
		}
	}
	samples = append(p.marked(marks), samples...)
	slices.SortStableFunc(samples, func(a, b model.Sample) int {
		return cmp.Or(a.End.Compare(b.End), cmp.Compare(a.Target.ID, b.Target.ID))
	})
	isRepeat := func(a, b model.Sample) bool { return a.Target == b.Target && a.End.Equal(b.End) && a.State == b.State }
	return slices.CompactFunc(samples, isRepeat)
}

// startAt gives a new store its targets' order, and what it must know of the time before. It will be fed up to about until.
func (p *Player) startAt(store *model.Store, at, until time.Time, thinned bool) {
	toCome := p.source.Targets(at.Add(-time.Millisecond), until)
	store.Expect(toCome)
	for _, sample := range p.recall(at, thinned, toCome) {
		store.Add(sample)
	}
}

func (p *Player) olderMarks(target string, needsPage bool, at time.Time) (marks []mark) {
	const mostOutagesTried = 20
	lostCards, outages := map[string]bool{}, 0
	for _, e := range slices.Backward(until(p.known().byTarget[target], at)) {
		isLostCard := e.Kind == model.Left && e.State == model.Down
		endsPages := e.Kind == model.Outage || (e.Kind == model.Left && !isLostCard)
		switch {
		case isLostCard && !lostCards[e.Cause]:
			lostCards[e.Cause] = true
			marks = append(marks, mark{target, p.lastPage(target, e.Time)})
		case endsPages && needsPage && outages < mostOutagesTried:
			page := p.lastPage(target, e.Time)
			marks = append(marks, mark{target, page}, mark{target, e.Time})
			needsPage = page.IsZero()
			outages++
		}
	}
	return marks
}

// lastPage returns the time of a target's last page in what was recorded just before a time, or zero.
func (p *Player) lastPage(target string, before time.Time) time.Time {
	// Many targets tend to fail together, and then one reading serves them all.
	if !before.Equal(p.lastPages.before) {
		p.lastPages.before = before
		p.lastPages.ends = map[string]time.Time{}
		recorded := cmp.Or(p.source.LastBefore(before), before) // the recorder may have been off in between
		for sample := range p.source.Samples(recorded.Add(-p.sampleGap(recorded)), before.Add(-time.Millisecond), true) {
			if sample.State == model.Up {
				p.lastPages.ends[sample.Target.ID] = sample.End
			}
		}
	}
	return p.lastPages.ends[target]
}

// marked reads some samples, with one pass for each minute that holds any.
func (p *Player) marked(marks []mark) (samples []model.Sample) {
	wanted, minutes := map[mark]bool{}, map[time.Time]bool{}
	for _, m := range marks {
		if !m.end.IsZero() {
			wanted[m] = true
			minutes[m.end.Add(-time.Millisecond).Truncate(time.Minute)] = true
		}
	}
	for _, minute := range slices.SortedFunc(maps.Keys(minutes), time.Time.Compare) {
		for sample := range p.samples(minute, minute.Add(time.Minute), true) {
			if wanted[markOf(sample)] {
				samples = append(samples, record.Clone(sample))
			}
		}
	}
	return samples
}
