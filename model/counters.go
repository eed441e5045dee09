package model

import "slices"

// counters remembers the last value of each series of a target, to take increases from.
type counters struct {
	layout  *Layout
	last    []float64 // NaN where nothing is known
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
	layout    *Layout
	values    []float64
	increases []float64 // negative where a series fell, NaN where it has just become readable; nil for a gap
}

// advance takes the increases of a new page. A changed layout leaves the old slice of last values as it was.
func (c *counters) advance(sample Sample, old *plan, scratch *stepBuilder) pageValues {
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
			continue
		}
		increases[i], c.last[i] = value-c.last[i], value
	}
	return pageValues{sample.Layout, sample.Values, increases}
}

// carryOver lines the last values up with a new layout.
func (c *counters) carryOver(sample Sample, old *plan) []float64 {
	// A series that is new to a running process started from 0, unless it may have been on the page all along.
	fresh := 0.0
	if c.layout == nil || c.skipped > sample.Skipped || len(c.missing) >= mostMissingCounters {
		fresh = unknown
	}
	last := make([]float64, len(sample.Values))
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
		}
	}
	if old != nil {
		c.noteMissing(old, sample.Layout)
	}
	return last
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

func (c *counters) noteMissing(old *plan, now *Layout) {
	if c.missing == nil {
		c.missing = map[uint64]missingCounter{}
	}
	for _, in := range old.instances {
		for _, at := range in.counters {
			id := c.layout.series[at].identity()
			if _, stays := now.byIdentity[id]; !stays && len(c.missing) < mostMissingCounters {
				c.missing[id] = missingCounter{c.last[at], c.page - 1}
			}
		}
	}
}

// signal adds up the series of one of the instance's signals. It is unknown if there are none.
func (p pageValues) signal(in *instancePlan, s signal) float64 {
	if len(in.signals[s]) == 0 {
		return unknown
	}
	sum := 0.0
	for _, at := range in.signals[s] {
		sum += p.values[at]
	}
	return sum
}

// resting returns the state of an instance that says that it is not serving, else Up.
func (p pageValues) resting(in *instancePlan) (State, string) {
	switch {
	case p.signal(in, awake) == 0:
		return Asleep, asleepCause
	case p.signal(in, ready) == 0:
		return Starting, loadingCause
	}
	return Up, ""
}

// observe gathers what tells whether the instance is still the same process.
func (p pageValues) observe(in *instancePlan, elapsed int64) observation {
	const rounding = 1e-9 // several processes' shares are added up in no fixed order
	o := observation{started: p.signal(in, started), uptime: p.signal(in, uptime), elapsed: float64(elapsed) / 1e3}
	for _, at := range in.witnesses {
		if value := p.values[at]; !isUnknown(value) {
			o.progress += value
			o.fell = o.fell || p.increases[at] < -rounding*value
		}
	}
	return o
}

// lostMost reports whether most counters that had counted something have left the page.
// Servers that list a series only once it is used look like that after a restart.
func (p pageValues) lostMost(old *instancePlan, before counters) bool {
	if before.layout == p.layout {
		return false
	}
	var used, lost int
	for _, at := range old.witnesses {
		if before.last[at] > 0 {
			used++
			if _, stays := p.layout.byIdentity[before.layout.series[at].identity()]; !stays {
				lost++
			}
		}
	}
	return lost > used/2 && lost > 1
}
