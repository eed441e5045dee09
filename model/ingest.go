package model

import (
	"cmp"
	"slices"
	"strings"
)

// Increases are not taken across a silence longer than this, or than three intervals:
// they would describe the outage, not the window that follows it.
const longestBridge = 30e3

const (
	ambiguousCause = "counters jump back and forth, so several processes answer this URL; give llmtop each replica's own address"
	asleepCause    = "the engine is asleep; llmtop does not wake it"
	loadingCause   = "the server says that it is not ready yet"
)

// Add takes in a sample. One that is older than its target's newest is ignored.
func (s *Store) Add(sample Sample) {
	t := s.target(sample.Target)
	end := sample.End.UnixMilli()
	if end < t.newest || end == t.newest && t.pages > 0 && sample.State != Removed {
		return
	}
	t.newest, t.Target = end, sample.Target
	s.began = cmp.Or(s.began, end)
	s.charts.noteSample(end)
	// One of our own sources that has no series only tells how it is doing, and what it warns of.
	onlyStatus := t.DevicesOnly && len(sample.Values) == 0
	if sample.State == Up && !onlyStatus {
		t.raw.add(sample, s.rawBudget(t))
		if p := s.planFor(t, sample.Layout); len(p.instances) > 0 {
			s.addPage(t, p, sample)
			return
		}
	}
	if sample.State == Up && sample.Cause == "" && t.listedOnlyGPUs() {
		s.loseCards(t, sample)
		return
	}
	if sample.State == Up && !onlyStatus {
		sample.State, sample.Cause = NoMetrics, s.catalog.unrecognised(sample)
	}
	t.failed = true
	t.settled = t.settled || sample.State != Starting || sample.Cause != ""
	for _, in := range t.instances {
		if was := in.status.state; was != sample.State && was == Removed || was != Removed && (was != gone || sample.State == Removed && in.subject == gpuSubject) {
			s.append(in, step{start: end}, sample, sample.State, Printable(sample.Cause))
		}
	}
	s.noteListing(t, sample.State == Removed)
}

func (t *target) listedOnlyGPUs() bool {
	return t.plan != nil && !slices.ContainsFunc(t.plan.instances, func(p *instancePlan) bool { return p.shape.engine.subject != gpuSubject })
}

// loseCards takes in the page of an exporter that answers, and lists no GPU any more.
func (s *Store) loseCards(t *target, sample Sample) {
	t.failed, t.settled = true, true
	s.noteListing(t, false)
	for _, in := range t.instances {
		if st := (step{start: t.newest}); in.plan == nil { // it stands for the target
			in.subject = machineSubject
			s.append(in, st, sample, Up, "")
		} else if !in.isGone() {
			s.append(in, st, sample, gone, "")
		}
	}
}

func (s *Store) planFor(t *target, l *Layout) *plan {
	if l == t.counters.layout {
		return t.plan
	}
	p := l.plan.Load()
	if p == nil || p.channels != s.channels {
		p = newPlan(l, s.catalog, s.channels)
		l.plan.Store(p)
	}
	return p
}

// unrecognised says why a page that could be read is of no use.
func (c *Catalog) unrecognised(sample Sample) string {
	if len(sample.Values) == 0 {
		return "the page holds no series; " + c.HowToEnable()
	}
	return "the page has no series of an engine that llmtop knows; " + c.HowToEnable()
}

// HowToEnable says, for the engines that need it, how to turn metrics on.
func (c *Catalog) HowToEnable() string {
	var ways []string
	for _, e := range c.engines {
		if e.Enable != "" {
			ways = append(ways, e.Title+": "+e.Enable)
		}
	}
	return "to turn metrics on, " + strings.Join(ways, "; ")
}

func (s *Store) addPage(t *target, p *plan, sample Sample) {
	end := sample.End.UnixMilli()
	before, afterFailure := t.counters, t.failed
	page := t.counters.advance(sample, t.plan, &s.builder)
	if sample.Scrapes > 1 {
		page.thinned = new(sample)
	}
	t.plan, t.failed = p, false
	s.noteListing(t, false)
	t.pages++
	t.settled = t.settled || t.pages > 1 || sample.Saved

	for _, ip := range p.instances {
		in := s.instanceFor(t, ip)
		if in.sampled == end {
			continue // two models whose names differ only in what cannot be printed
		}
		if in.plan == nil || in.isGone() {
			s.names = nil
		}
		old, wasListed := in.plan, in.plan != nil && !in.isGone()
		in.plan = ip
		if state, cause := page.resting(ip); state != Up {
			in.sampled, t.settled = end, true
			in.continuity.rested = true
			s.append(in, step{start: end}, sample, state, cause)
			continue
		}
		page.elapsed = max(end-sample.Transfer.Milliseconds()-in.read, 1)
		in.read = end - sample.Transfer.Milliseconds()
		seen := page.observe(ip)
		seen.afterFailure = afterFailure
		seen.vanished = old != ip && wasListed && sample.Skipped == 0 && page.lostAll(old, before)
		bridged := wasListed && sample.Start.UnixMilli()-in.sampled <= max(longestBridge, intervalsUntilSlow*in.status.interval)
		s.addReadings(in, page, sample, in.continuity.judge(seen), bridged)
	}
	for _, in := range t.instances {
		if in.sampled != end && !in.isGone() {
			s.append(in, step{start: end}, sample, gone, "")
			s.names = nil
		}
	}
}

func (s *Store) addReadings(in *instance, page pageValues, sample Sample, v verdict, bridged bool) {
	const mostRestartTimes = 1000
	end := sample.End.UnixMilli()
	state, cause := Up, ""
	switch v {
	case restarted:
		in.target.counters.restart = in.target.counters.page
		in.restartTimes = append(in.restartTimes[max(len(in.restartTimes)-mostRestartTimes, 0):], end)
	case mixed:
		state, cause = Ambiguous, ambiguousCause
		in.restartTimes = in.restartTimes[:max(len(in.restartTimes)-(in.status.restarts-in.continuity.restarts), 0)]
	}
	measured := v == steady && bridged
	var inGap *step
	if !measured {
		inGap = s.countedInGap(in, page, v)
		page.increases, in.trackers = nil, nil
	}
	st := s.builder.build(in.plan, page, in)
	st.start, st.inGap = end, inGap
	if measured {
		st.start, st.covered = in.sampled, page.elapsed
	}
	in.sampled = end
	s.append(in, st, sample, state, cause)
}

// countedInGap returns what is known to have been counted since the last good sample, if anything is.
func (s *Store) countedInGap(in *instance, page pageValues, v verdict) *step {
	c := &in.continuity
	if v != steady && (v != restarted || !c.beganAnew()) {
		return nil
	}
	page.increases = slices.Clone(page.increases)
	for i, rise := range page.increases {
		if v == restarted && (rise < 0 || otherProcess(c.to, c.from)) {
			page.increases[i] = page.values[i]
		}
	}
	counted := s.builder.build(in.plan, page, nil)
	if counted.start, counted.gauges = in.sampled, nil; v == steady {
		counted.covered = page.elapsed
	}
	return &counted
}

// append finishes a step and adds it to the instance's history.
func (s *Store) append(in *instance, st step, sample Sample, state State, cause string) {
	st.end, st.sampled = sample.End.UnixMilli(), in.sampled
	now := status{
		state: state, cause: cause, since: in.status.since, restarts: in.continuity.restarts,
		interval: sample.Interval.Milliseconds(), saved: sample.Saved,
	}
	if in.plan != nil {
		now.shape = in.plan.shape
	}
	if state != in.status.state {
		now.since = st.end
	}
	if now != *in.status {
		s.noteChange(in, in.status, &now, st.end)
		in.status = new(now)
	}
	st.status = in.status
	in.history.add(st, cmp.Or(s.each, (s.budget-s.budget/rawShare)/len(s.instanceByID)))
}
