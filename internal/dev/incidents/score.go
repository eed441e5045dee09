package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/dev/truth"
	"github.com/llmtop/llmtop/model"
)

// view is a scrape interval, or a late start, with the delay within which a cause should be named.
type view struct {
	name     string
	interval time.Duration
	isLate   bool
	goal     time.Duration
}

var views = []view{
	{name: "1 s", interval: time.Second, goal: 20 * time.Second},
	{name: "15 s", interval: 15 * time.Second, goal: 35 * time.Second},
	{name: "30 s", interval: 30 * time.Second, goal: time.Minute},
	{name: "Late", interval: time.Second, isLate: true, goal: 12 * time.Second},
}

const (
	lateBy = 20 * time.Second
	// Someone who starts late watches for this long.
	lateWatch = 40 * time.Second
	// A fault's effects stay in the rules' windows for this long, beyond the scrape interval.
	afterEffects = 15 * time.Second
)

// score is how the rules did on some plays.
type score struct {
	delays      []time.Duration // of the faults that were found
	slow        int             // those of them that were beyond the goal
	misses      int
	repeats     int
	falseAlarms int
	lingers     time.Duration // the longest from a fault's end until its finding cleared, or the recording ended
	notes       []string      // one for each failing
}

func (s *score) add(other score) {
	s.delays = append(s.delays, other.delays...)
	s.slow += other.slow
	s.misses += other.misses
	s.repeats += other.repeats
	s.falseAlarms += other.falseAlarms
	s.lingers = max(s.lingers, other.lingers)
	s.notes = append(s.notes, other.notes...)
}

func (s *score) longest() time.Duration { return slices.Max(append([]time.Duration{0}, s.delays...)) }

func (s *score) median() time.Duration {
	if len(s.delays) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(s.delays))[len(s.delays)/2]
}

// watches gives a coarse interval at each phase, since a fault can begin anywhere between two scrapes.
// In every second one the targets are scraped at different times, as Prometheus does it.
func (v view) watches(in incident) (all []watch) {
	if v.isLate {
		for _, from := range in.lateStarts() {
			all = append(all, watch{from: from, until: from.Add(lateWatch), interval: v.interval})
		}
		return all
	}
	for phase := time.Duration(0); phase < v.interval; phase += time.Second {
		w := watch{from: in.begins().Add(phase), until: in.ends(), interval: v.interval}
		if len(all)%2 == 1 {
			w.stagger = v.interval / 3
		}
		all = append(all, w)
	}
	return all
}

// lateStarts are after each fault's start. A healthy recording is joined at times all through it.
func (in incident) lateStarts() (starts []time.Time) {
	for _, f := range in.faults {
		starts = append(starts, f.From.Add(lateBy))
	}
	if len(in.faults) == 0 {
		for at := in.begins().Add(lateBy); at.Before(in.ends()); at = at.Add(lateBy) {
			starts = append(starts, at)
		}
	}
	return slices.CompactFunc(starts, time.Time.Equal)
}

func (v view) score(catalog *model.Catalog, in incident) (s score) {
	for _, w := range v.watches(in) {
		s.add(v.judge(in, w, in.play(catalog, w)))
	}
	return s
}

func (v view) judge(in incident, w watch, log truth.Log) (s score) {
	second := func(at time.Time) float64 { return at.Sub(in.begins()).Seconds() }
	note := func(format string, args ...any) {
		s.notes = append(s.notes, fmt.Sprintf("%s, %s from second %.0f: ", in.name, v.name, second(w.from))+fmt.Sprintf(format, args...))
	}
	grace := afterEffects + v.interval
	for _, f := range in.faults {
		began := f.From
		if v.isLate {
			began = f.From.Add(lateBy)
			if !began.Equal(w.from) {
				continue
			}
		}
		o := log.Outcome(f, grace)
		if o.Fired.IsZero() {
			s.misses++
			note("missed %s on %s", f.Cause, f.Instance)
			continue
		}
		delay := o.Fired.Sub(began).Round(time.Second)
		s.delays = append(s.delays, delay)
		if delay > v.goal {
			s.slow++
			note("%s on %s took %v", f.Cause, f.Instance, delay)
		}
		if o.Repeats > 0 {
			s.repeats += o.Repeats
			note("%s on %s cleared and fired again", f.Cause, f.Instance)
		}
		if o.Cleared.IsZero() {
			o.Cleared = w.until
		}
		s.lingers = max(s.lingers, o.Cleared.Sub(f.To).Round(time.Second))
	}
	for _, c := range log.FalseAlarms(in.faults, grace) {
		s.falseAlarms++
		note("false %s on %s at second %.0f (%s)", c.ID, c.Instance, second(c.At), c.Detail)
	}
	return s
}
