package model

import "math"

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
	elapsed         float64 // seconds since the page before
	progress        float64 // all its counters, added up
	fell            bool    // one of them is lower than it was
	vanished        bool    // most of them have left the page
	afterFailure    bool
}

// continuity tells a restart from a load balancer in front of several processes.
// Both make counters fall, but only behind a balancer do they leap back up, or fall to values far from 0.
type continuity struct {
	restarts int
	rested   bool // the page before was of a sleeping or loading server

	seen      bool
	previous  observation
	ambiguous bool

	// The latest fall, while it is recent.
	watching       int // pages left
	from, to       observation
	leaptBack      bool
	restartsBefore int
}

// A fall is forgotten, and an ambiguous instance trusted again, after this many pages with no jump.
const pagesToWatch = 30

func (c *continuity) judge(o observation) verdict {
	before, first, rested := c.previous, !c.seen, c.rested
	c.previous, c.seen, c.rested = o, true, false
	if c.watching = max(c.watching-1, 0); c.watching == 0 {
		c.ambiguous = false
	}
	v := steady
	switch {
	case first:
		v = doubtful
	case o.fell || o.vanished && !sameStart(o, before) || otherProcess(o, before):
		v = c.fall(o, before)
	case c.watching > 0 && before.progress < (c.from.progress+c.to.progress)/2 && o.progress >= c.from.progress:
		c.leaptBack, c.watching, v = true, pagesToWatch, doubtful
	case rested:
		v = doubtful
	}
	if c.ambiguous {
		return mixed
	}
	return v
}

func (c *continuity) fall(o, before observation) verdict {
	recent := c.watching > 0 && !o.afterFailure
	returned := otherProcess(o, before) && sameStart(o, c.from)
	farFromZero := o.fell && o.progress > before.progress/2 && c.to.progress > c.from.progress/2
	if recent && (returned || c.leaptBack || farFromZero) || c.ambiguous {
		c.ambiguous, c.restarts = true, c.restartsBefore
	} else {
		if !recent {
			c.restartsBefore = c.restarts
		}
		c.restarts++
	}
	c.watching, c.from, c.to, c.leaptBack = pagesToWatch, before, o, false
	return restarted
}

// A start time is worked out from the boot time, which can drift by a second.
const startJitter = 1.5

func sameStart(a, b observation) bool { return math.Abs(a.started-b.started) <= startJitter }

func otherProcess(o, before observation) bool {
	return math.Abs(o.started-before.started) > startJitter || o.uptime < before.uptime ||
		!isUnknown(before.uptime) && o.uptime+startJitter < o.elapsed
}
