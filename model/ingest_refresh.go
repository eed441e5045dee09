package model

import (
	"math"
	"slices"
	"strings"
)

const (
	// No page is taken to be refreshed less often than this, unless it has timestamps. Prometheus's default is a minute.
	longestRefresh = 65e3
	// Figures with timestamps are stale after this many periods, or, while the period is not known, after Prometheus's own lookback.
	periodsUntilStale = 3
	oldestFresh       = 300e3

	staleCause = "its relay has stopped refreshing its figures; check that the server still reaches the relay"
)

// refresher tells a page's new figures from those that it only repeats, and how much time lies between new ones.
// Ray, collectors and federation serve the same figures for 10 to 60 s. Read as they come, those would be a stall and then a burst.
type refresher struct {
	clock   int64 // runs with the figures' own time; only its differences mean anything
	takenAt int64 // about when the newest figures were first served
	ownTime int64 // their timestamp, or 0
	lag     int64 // how old they were by then
	wasBusy bool  // they show requests running

	interval  int64 // between scrapes
	changedAt int64 // when a change was last seen; 0 if a scrape has failed since, or there has been none
	repeats   int   // pages since then
	gaps      []int64
	period    int64 // 0 while the page is live, or not known to be slow
}

// live is the gap between two scrapes in a row that both brought changes.
const live = 0

// freshness is what a page is worth.
type freshness uint8

const (
	newFigures      freshness = iota
	newButUntimed             // nothing says over how long its counters rose
	repeatedFigures           // it waits for its next refresh
	staleFigures              // by its timestamps, that is long overdue
)

// pageTiming is what a refresher needs to know of a page.
type pageTiming struct {
	now, interval int64
	ownTime       int64 // or 0
	changed       bool
	isBusy        bool
	isRelayed     bool
	afterFailure  bool
}

// mayBeSlow reports whether a page is expected to repeat itself before it has been seen to.
func (p pageTiming) mayBeSlow() bool { return p.isRelayed || p.ownTime > 0 }

// timingOf describes a target's next page.
func (t *target) timingOf(sample Sample, p *plan) pageTiming {
	timing := pageTiming{
		now:          sample.End.UnixMilli() - sample.Transfer.Milliseconds(),
		interval:     sample.Interval.Milliseconds(),
		changed:      true,
		isRelayed:    sample.isRelayed && !sample.Saved,
		afterFailure: t.failed,
	}
	// An exporter's own page is taken as it comes: its engine file says which of its series are slow.
	if sample.Saved || (!timing.isRelayed && p.instances == 0) {
		return timing
	}
	timing.ownTime = ownTimeOf(sample)
	timing.changed = t.counters.differFrom(sample)
	hasRequests := func(position int32) bool { return sample.Values[position] > 0 }
	timing.isBusy = p.instances == 0 || slices.ContainsFunc(p.running, hasRequests)
	return timing
}

// ownTimeOf returns the newest timestamp on a page, or 0.
func ownTimeOf(sample Sample) int64 {
	const latest = 1e15
	own := 0.0
	if sample.isRelayed {
		for _, position := range sample.Layout.byName[pushedSeries] {
			own = sample.Values[position] * 1e3
		}
	}
	if len(sample.Times) > 0 {
		own = max(own, slices.Max(sample.Times))
	}
	if own > 0 && own < latest {
		return int64(own)
	}
	return 0
}

// differFrom reports whether a sample has other values than the last, those of llmtop's own probe aside.
func (c *counters) differFrom(sample Sample) bool {
	if sample.Layout != c.layout {
		return true
	}
	for i, value := range sample.Values {
		isSame := value == c.last[i] || (isUnknown(value) && math.IsNaN(c.last[i]))
		if !isSame && !strings.HasPrefix(c.layout.series[i].Name, ProbePrefix) {
			return true
		}
	}
	return false
}

// judge takes the next page, and moves the clock on if it has new figures.
func (r *refresher) judge(page pageTiming) freshness {
	if page.afterFailure {
		r.changedAt = 0
	}
	if page.interval < r.interval { // what looked live may now be seen to repeat itself
		r.gaps = nil
		r.period = 0
		r.changedAt = 0
	}
	r.interval = page.interval
	verdict := newFigures
	switch {
	case r.takenAt == 0:
		r.take(page, 0)
	case page.ownTime > r.ownTime && r.ownTime > 0:
		verdict = r.takeTimed(page)
	case page.changed:
		verdict = r.takeChanged(page)
	case page.isRelayed && page.ownTime > 0:
		verdict = r.awaitTimestamp(page)
	default:
		verdict = r.awaitChange(page)
	}
	return verdict
}

func (r *refresher) take(page pageTiming, elapsed int64) {
	r.clock += max(elapsed, 1)
	r.takenAt = page.now
	r.ownTime = page.ownTime
	r.wasBusy = page.isBusy
	r.repeats = 0
	r.lag = 0
	if page.isRelayed && page.ownTime > 0 {
		r.lag = max(page.now-page.ownTime, 0)
	}
}

func (r *refresher) takeTimed(page pageTiming) freshness {
	elapsed := page.ownTime - r.ownTime
	r.learn(page, elapsed)
	r.changedAt = page.now
	r.take(page, elapsed)
	return newFigures
}

func (r *refresher) takeChanged(page pageTiming) freshness {
	elapsed := page.now - r.takenAt
	followsChange := r.changedAt > 0
	gap := page.now - r.changedAt
	switch {
	case followsChange && r.repeats == 0:
		r.learn(page, live)
	case followsChange && gap <= longestRefresh:
		r.learn(page, gap)
	}
	isOutOfStep := r.period > 0 && !followsChange
	isUntimed := r.isUnknown(page) || isOutOfStep
	if r.repeats > 0 && r.period > 0 {
		elapsed = r.inWholePeriods(elapsed, page.interval)
	}
	if !page.afterFailure {
		r.changedAt = page.now
	}
	r.take(page, elapsed)
	if isUntimed {
		return newButUntimed
	}
	return newFigures
}

// isUnknown reports whether a page that may be slow has yet to show how slow.
func (r *refresher) isUnknown(page pageTiming) bool {
	return page.mayBeSlow() && len(r.gaps) == 0 && page.interval < longestRefresh/2
}

// inWholePeriods takes out the error of seeing each refresh only at the scrape after it.
func (r *refresher) inWholePeriods(elapsed, interval int64) int64 {
	periods := max((elapsed+r.period/2)/r.period, 1)
	if isAbout(elapsed, periods*r.period, interval) {
		return periods * r.period
	}
	return elapsed
}

func isAbout(gap, other, interval int64) bool { return max(gap-other, other-gap) <= interval*5/4 }

// learn notes the time between two refreshes. The period is the mean of those near the median.
// A server's own page also stands still while it is idle or stuck, so it is slow only if it is so regularly, and while requests run.
func (r *refresher) learn(page pageTiming, gap int64) {
	const gapsKept = 12
	saysNothing := gap == live || (r.period == 0 && !r.wasBusy)
	if !page.mayBeSlow() && saysNothing {
		r.gaps = r.gaps[:0]
		r.period = 0
		return
	}
	r.gaps = append(lastOf(r.gaps, gapsKept-1), gap)
	var room [gapsKept]int64
	sorted := append(room[:0], r.gaps...)
	slices.Sort(sorted)
	median := sorted[(len(sorted)-1)/2]

	var sum, count int64
	for _, other := range sorted {
		if other != live && isAbout(other, median, page.interval) {
			sum += other
			count++
		}
	}
	isRegular := count >= 2 && int(count) > len(sorted)/2
	r.period = 0
	if median != live && (page.mayBeSlow() || isRegular) {
		r.period = sum / count
	}
}

// awaitTimestamp judges a relayed page whose timestamps have not moved.
func (r *refresher) awaitTimestamp(page pageTiming) freshness {
	r.repeats++
	if r.overdue(page) > 0 {
		return staleFigures
	}
	return repeatedFigures
}

// overdue is for how long figures with timestamps have been stale.
// Once they have been seen to move, the relay's clock no longer comes into it.
func (r *refresher) overdue(page pageTiming) int64 {
	waited := page.now - r.takenAt
	if len(r.gaps) == 0 {
		const clockSkew = 120e3
		return waited + max(r.lag-clockSkew, 0) - oldestFresh
	}
	return waited - periodsUntilStale*slices.Max(r.gaps) - 2*page.interval
}

// awaitChange judges a page that is as it was. Once its refresh is overdue, it is taken for one in which nothing has happened.
func (r *refresher) awaitChange(page pageTiming) freshness {
	r.repeats++
	waited := page.now - r.takenAt
	switch {
	case r.period > 0:
		periods := (waited - page.interval*5/4) / r.period
		mayHaveMissedOne := r.wasBusy && periods == 1 && r.takenAt == r.changedAt
		if periods < 1 || mayHaveMissedOne {
			return repeatedFigures
		}
		waited = periods * r.period
	case r.isUnknown(page) && (r.wasBusy || r.changedAt > 0) && int64(r.repeats)*page.interval <= longestRefresh:
		return repeatedFigures
	}
	r.clock += max(waited, 1)
	r.takenAt += waited
	r.ownTime = 0 // it no longer says where the clock stands
	return newFigures
}

// isSlow reports whether the figures' age is worth showing.
func (r *refresher) isSlow(verdict freshness) bool {
	isWaiting := verdict == repeatedFigures || verdict == staleFigures
	return isWaiting || r.period > r.interval*3/2 || r.lag > intervalsUntilSlow*r.interval
}

// addRepeat takes in a page with no new figures. Its entities keep their last ones.
func (s *Store) addRepeat(t *target, sample Sample) {
	page := pageValues{values: sample.Values}
	t.settled = true
	for _, e := range t.entities {
		if !e.isListed() {
			continue
		}
		state, cause := page.reportedState(e.plan)
		if state == Up && e.continuity.isAmbiguous {
			state, cause = Ambiguous, ambiguousCause
		}
		s.addState(e, sample, state, cause)
	}
}

// addStale shows a target whose relay has stopped refreshing it as slow, and later as down.
func (s *Store) addStale(t *target, sample Sample, timing pageTiming) {
	state := Slow
	if t.refresher.overdue(timing) > longestSlow {
		state = Down
	}
	s.addWithoutPage(t, sample.withoutPage(state, staleCause))
}
