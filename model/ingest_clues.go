package model

import "math"

// processClues is what one page shows of the process behind it. Times are in seconds.
type processClues struct {
	started, uptime float64 // unknown where not exported
	now             float64
	elapsed         float64 // since the page before

	progress     float64 // the sum of its witness counters
	isReadable   bool    // some of them have a value
	fell         bool    // its token counter, or at least half of the others, is lower than it was
	remaining    float64 // of the counters that fell, their new sum over their old one
	vanished     bool    // its counters have all left the page
	leapt        bool    // its token counter rose by more than any server can generate
	afterFailure bool    // a scrape has failed since the page before
}

// clockClues reads only the times.
func (p *pageValues) clockClues(plan *entityPlan) processClues {
	return processClues{
		started: p.signal(plan, started),
		uptime:  p.signal(plan, uptime),
		now:     seconds(p.end),
		elapsed: seconds(p.elapsed),
	}
}

// clues gathers what tells whether an entity is still the same process.
// A few counters that fall by themselves are no restart: each just gives no increase this once.
func (p *pageValues) clues(plan *entityPlan) processClues {
	const (
		rounding = 1e-9 // a counter of several processes is added up in no fixed order, so it can seem to fall a little
		// No server generates this many tokens a second while they are also this share of all that it ever generated.
		mostTokensPerSecond, mostShareOfLife = 200e3, 0.1
	)
	c := p.clockClues(plan)
	var used, fallen float64 // how many counters had counted something, and how many fell
	var oldSum, newSum float64
	for _, position := range plan.witnesses {
		value, increase := p.values[position], p.increases[position]
		if isUnknown(value) {
			continue
		}
		c.progress += value
		c.isReadable = true
		if value-increase > 0 {
			used++
		}
		if increase < -rounding*value {
			fallen++
			oldSum = oldSum + value - increase
			newSum += value
			c.fell = c.fell || plan.isOutputTokens(position)
		}
		isLeap := !p.untimed && increase > mostTokensPerSecond*c.elapsed && increase > mostShareOfLife*value
		if isLeap && plan.isOutputTokens(position) {
			c.leapt = true
		}
	}
	if fallen > 0 {
		c.fell = c.fell || fallen >= used/2
		c.remaining = newSum / oldSum
	}
	return c
}

// lostAllWitnesses reports whether every witness that had counted something has left the page, and there were several.
// A server that lists a series only once it is used looks like that after a restart.
func (p *pageValues) lostAllWitnesses(oldPlan *entityPlan, before pageBefore) bool {
	if before.layout == p.layout {
		return false
	}
	lost := 0
	for _, position := range oldPlan.witnesses {
		if before.values[position] > 0 {
			if p.layout.has(before.layout.series[position]) {
				return false
			}
			lost++
		}
	}
	return lost > 1
}

// A start time is worked out from the machine's boot time, which can drift by a second.
const startJitter = 1.5

func sameStart(a, b float64) bool { return math.Abs(a-b) <= startJitter }

// began is when the process started, by whichever signal there is.
func (c processClues) began() float64 {
	if isUnknown(c.started) {
		return c.now - c.uptime
	}
	return c.started
}

// isOtherProcess reports whether the start time or the uptime proves that two pages come from different processes.
// A signal that is not exported is NaN, with which every comparison is false.
func (c processClues) isOtherProcess(before processClues) bool {
	const slack = 10 // seconds, for an uptime that is refreshed only now and then
	startMoved := math.Abs(c.started-before.started) > startJitter
	uptimeFell := c.uptime < before.uptime
	uptimeLeapt := c.uptime-before.uptime > 2*c.elapsed+slack
	beganSince := !isUnknown(before.uptime) && c.uptime+startJitter < c.elapsed
	return startMoved || uptimeFell || uptimeLeapt || beganSince
}

// isFall reports whether the counters of the page before are no longer those of this one.
func (c processClues) isFall(before processClues) bool {
	wereRelabelled := c.progress >= before.progress && before.progress > 0 // they run on under other labels
	vanishedWithProcess := c.vanished && !wereRelabelled && !sameStart(c.started, before.started)
	return c.fell || vanishedWithProcess || c.isOtherProcess(before)
}
