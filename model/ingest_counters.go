package model

import (
	"fmt"
	"maps"
	"slices"
)

// counters remembers the last value of each series of a target, to take increases from.
type counters struct {
	layout  *Layout
	last    []float64 // NaN where nothing is known
	changed int64
	skipped int
	page    int
	restart int                       // the latest page that showed one
	missing map[uint64]missingCounter // by identity
}

// missingCounter is one that has left the page. Should it return, it did not start from 0.
type missingCounter struct {
	value float64
	page  int // the last that had it
}

const (
	mostMissingCounters = 10_000
	// A counter that was away for longer would put too much of the past into one step.
	mostPagesToCatchUp = 2
)

// pageValues is a sample's values, and how much each rose since the page before.
type pageValues struct {
	layout       *Layout
	end, changed int64   // when it was read, and when any of its values last changed
	elapsed      int64   // since the instance's values were last read
	thinned      *Sample // nil for one scrape
	times        []float64
	values       []float64
	increases    []float64 // negative where a series fell, NaN where it has just become readable; nil for a gap
}

// advance takes the increases of a new page. A changed layout leaves the old slice of last values as it was.
func (c *counters) advance(sample Sample, old *plan, scratch *stepBuilder) pageValues {
	end := sample.End.UnixMilli()
	c.page++
	if sample.Layout != c.layout {
		c.last, c.layout = c.carryOver(sample, old), sample.Layout
	}
	c.skipped = sample.Skipped
	increases := slices.Grow(scratch.increases[:0], len(c.last))[:len(c.last)]
	scratch.increases = increases
	for i, value := range sample.Values {
		increases[i] = 0
		if isUnknown(value) {
			c.last[i] = unknown // so that it does not return with all that it gained meanwhile
			continue
		}
		if increases[i], c.last[i] = value-c.last[i], value; increases[i] != 0 {
			c.changed = end
		}
	}
	return pageValues{layout: sample.Layout, end: end, changed: c.changed, times: sample.Times, values: sample.Values, increases: increases}
}

// carryOver lines the last values up with a new layout.
func (c *counters) carryOver(sample Sample, old *plan) []float64 {
	// A series that is new to a running process started from 0, unless it may have been on the page all along.
	fresh := 0.0
	if c.layout == nil || c.skipped > sample.Skipped || len(c.missing) >= mostMissingCounters {
		fresh = unknown
	}
	last, leaving, replaced := make([]float64, len(sample.Values)), c.leaving(old, sample.Layout), map[string]bool{}
	for i, series := range sample.Layout.series {
		last[i] = fresh
		if c.layout == nil {
			continue
		}
		id := series.identity()
		if at, ok := c.layout.byIdentity[id]; ok {
			last[i] = c.last[at]
		} else if away, ok := c.missing[id]; ok {
			delete(c.missing, id)
			last[i] = c.resumeFrom(away, sample.Values[i])
		} else if len(leaving[series.Name]) > 0 {
			last[i], replaced[series.Name] = unknown, true // it may be one that left, with other labels
		}
	}
	maps.DeleteFunc(leaving, func(name string, _ []int32) bool { return replaced[name] })
	c.noteMissing(leaving)
	return last
}

// leaving lists, by name, the counters that a new layout lacks.
func (c *counters) leaving(old *plan, now *Layout) map[string][]int32 {
	if old == nil {
		return nil
	}
	byName := map[string][]int32{}
	for _, in := range old.instances {
		for _, at := range in.counters {
			series := c.layout.series[at]
			if _, stays := now.byIdentity[series.identity()]; !stays {
				byName[series.Name] = append(byName[series.Name], at)
			}
		}
	}
	return byName
}

// resumeFrom returns the value that a returning counter's increase is taken from.
func (c *counters) resumeFrom(away missingCounter, value float64) float64 {
	switch {
	case value < away.value && c.restart > away.page:
		return 0 // its restart has been counted
	case value > away.value && c.page-away.page > mostPagesToCatchUp:
		return unknown
	}
	return away.value
}

func (c *counters) noteMissing(leaving map[string][]int32) {
	if c.missing == nil {
		c.missing = map[uint64]missingCounter{}
	}
	for _, positions := range leaving {
		for _, at := range positions[:min(len(positions), mostMissingCounters-len(c.missing))] {
			c.missing[c.layout.series[at].identity()] = missingCounter{c.last[at], c.page - 1}
		}
	}
}

// signal adds up the series of one of the instance's signals. It is unknown if there are none, or if they give no reading.
func (p pageValues) signal(in *instancePlan, s signal) float64 {
	if len(in.signals[s]) == 0 {
		return unknown
	}
	sum := 0.0
	for _, at := range in.signals[s] {
		sum += p.values[at]
	}
	if isUnknown(sum) {
		return unknown
	}
	return sum
}

// resting returns the state of an instance that says that it is not serving, else Up.
func (p pageValues) resting(in *instancePlan) (State, string) {
	switch status := p.signal(in, failing); {
	case status == 501:
		return NoMetrics, "its router answers HTTP 501 for it; " + in.shape.engine.Enable
	case status > 0:
		return Down, fmt.Sprintf("its router answers HTTP %.0f for it; see the router's log", status)
	case p.signal(in, awake) == 0:
		return Asleep, asleepCause
	case p.signal(in, ready) == 0:
		return Starting, loadingCause
	}
	return Up, ""
}

// observe gathers what tells whether the instance is still the same process. A few
// counters that fall by themselves are no restart: each just gives no increase this once.
func (p pageValues) observe(in *instancePlan) observation {
	const (
		rounding = 1e-9 // several processes' shares are added up in no fixed order
		// No server makes this many tokens a second while they are also a tenth of all that it ever made.
		fastest, shareOfLife = 200e3, 0.1
	)
	o := observation{started: p.signal(in, started), uptime: p.signal(in, uptime), now: float64(p.end) / 1e3, elapsed: float64(p.elapsed) / 1e3}
	var used, fallen, had, has float64
	for _, at := range in.witnesses {
		value, rise := p.values[at], p.increases[at]
		if isUnknown(value) {
			continue
		}
		if o.progress += value; value-rise > 0 {
			used++
		}
		isOutput := in.isOutput(at)
		if rise < -rounding*value {
			fallen, had, has, o.fell = fallen+1, had+value-rise, has+value, o.fell || isOutput
		}
		o.leapt = o.leapt || isOutput && rise > fastest*o.elapsed && rise > shareOfLife*value
	}
	if fallen > 0 {
		o.fell, o.left = o.fell || fallen >= used/2, has/had
	}
	return o
}

// lostAll reports whether every counter that had counted something has left the page.
// Servers that list a series only once it is used look like that after a restart.
func (p pageValues) lostAll(old *instancePlan, before counters) bool {
	if before.layout == p.layout {
		return false
	}
	lost := 0
	for _, at := range old.witnesses {
		if before.last[at] > 0 {
			if _, stays := p.layout.byIdentity[before.layout.series[at].identity()]; stays {
				return false
			}
			lost++
		}
	}
	return lost > 1
}
