package model

import (
	"math"
	"slices"
)

// verdict says how a page follows on from the one before.
type verdict uint8

const (
	steady    verdict = iota // its increases can be used
	doubtful                 // they cannot, and nothing else is known
	restarted                // the process began again
	mixed                    // several processes answer in turn
)

// observation is what one page shows of the process behind it.
type observation struct {
	started, uptime float64 // unknown where not exported
	now, elapsed    float64 // in seconds; since the page before
	progress        float64 // all its counters, added up
	fell            bool    // its token counter, or most of the others, is lower than it was
	left            float64 // the share of their values that those which fell still have
	vanished        bool    // its counters have all left the page
	leapt           bool    // its token counter rose by more than any server can make
	afterFailure    bool
}

// continuity tells a restart from a load balancer in front of several processes. Both make counters fall,
// but only behind a balancer do they leap back up, keep falling to values far from 0, or bring back an old start time.
type continuity struct {
	restarts int
	rested   bool // the page before was of a sleeping or loading server

	seen      bool
	previous  observation
	pace      float64 // the least that progress has risen in a second; 0 if it has not
	ambiguous bool

	// What has happened since jumps began, while they are recent.
	watching       int // pages left
	falls          int
	from, to       observation // the latest fall
	starts         []float64
	leaptBack      bool
	restartsBefore int
}

const (
	// Jumps are forgotten, and an ambiguous instance trusted again, after this many pages with none.
	pagesToWatch = 30
	// A start time is worked out from the boot time, which can drift by a second.
	startJitter = 1.5
	// Counters that keep more than this share of their values have hardly begun again.
	farFromZero = 0.25
)

func (c *continuity) judge(o observation) verdict {
	before, first, rested := c.previous, !c.seen, c.rested
	c.previous, c.seen, c.rested = o, true, false
	sinceJump := pagesToWatch - c.watching
	if c.watching = max(c.watching-1, 0); c.watching == 0 {
		c.ambiguous = false
	}
	if c.watching == 0 || o.afterFailure && !c.ambiguous {
		c.watching, c.falls, c.starts, c.leaptBack, c.restartsBefore = 0, 0, nil, false, c.restarts
	}
	v := steady
	switch rise := o.progress - before.progress; {
	case first:
		v = doubtful
	case o.fell || o.vanished && !sameStart(o.started, before.started) || otherProcess(o, before):
		v = c.fall(o, before, sinceJump)
	case o.leapt || c.falls > 0 && c.leapsBack(o, before):
		c.leaptBack, c.watching, v = true, pagesToWatch, doubtful
	case rested, o.vanished:
		v = doubtful
	case rise > 0 && (c.pace == 0 || rise/o.elapsed < c.pace):
		c.pace = rise / o.elapsed
	}
	if c.ambiguous {
		return mixed
	}
	return v
}

// leapsBack reports whether counters regain in one scrape much of what they lost, and far faster than they had been rising.
func (c *continuity) leapsBack(o, before observation) bool {
	rise, drop := o.progress-before.progress, c.from.progress-c.to.progress
	if before.progress < c.to.progress+drop/2 && o.progress >= c.from.progress {
		return true
	}
	return c.to.left > 0.05 && rise > drop/4 && drop > 0 && rise > 10*c.pace*o.elapsed
}

func (c *continuity) fall(o, before observation, sinceJump int) verdict {
	const soonerThanAnyRestart = 3
	returned := otherProcess(o, before) && slices.ContainsFunc(c.starts, func(start float64) bool { return sameStart(start, o.began()) })
	again := c.falls > 0 && o.fell && min(o.left, c.to.left) > farFromZero || c.falls > 1 && sinceJump < soonerThanAnyRestart
	if c.ambiguous = c.ambiguous || returned || again || c.leaptBack; c.ambiguous {
		c.restarts = c.restartsBefore
	} else {
		c.restarts++
	}
	c.starts = append(c.starts[max(len(c.starts)-pagesToWatch, 0):], before.began())
	c.watching, c.from, c.to, c.falls = pagesToWatch, before, o, c.falls+1
	return restarted
}

// beganAnew reports whether the latest fall was to a process that started since the page before, and not to an older one.
func (c *continuity) beganAnew() bool {
	const clockSkew = 60
	if began := c.to.began(); !isUnknown(began) && otherProcess(c.to, c.from) {
		return began > c.from.now-clockSkew
	}
	return c.to.afterFailure || c.to.left < farFromZero
}

// began is when the process started, by whichever signal there is.
func (o observation) began() float64 {
	if isUnknown(o.started) {
		return o.now - o.uptime
	}
	return o.started
}

func sameStart(a, b float64) bool { return math.Abs(a-b) <= startJitter }

func otherProcess(o, before observation) bool {
	const slack = 10 // seconds, for an uptime that is refreshed only now and then
	return math.Abs(o.started-before.started) > startJitter || o.uptime < before.uptime ||
		o.uptime-before.uptime > 2*o.elapsed+slack || !isUnknown(before.uptime) && o.uptime+startJitter < o.elapsed
}
