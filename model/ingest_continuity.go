package model

import "slices"

// verdict says how a page follows on from the one before.
type verdict uint8

const (
	steady    verdict = iota // its increases can be used
	doubtful                 // they cannot, and nothing else is known
	restarted                // the process began again
	ambiguous                // several processes answer in turn
)

// continuity tells a restart from a load balancer in front of several processes. Both make counters fall.
// Only behind a balancer do they leap back up, keep falling to values far from 0, or bring back an old start time.
// A fall counts as a restart until one of those is seen, and is then taken back.
type continuity struct {
	restarts    int
	isAmbiguous bool

	hasPrevious   bool
	previous      processClues
	wasNotServing bool    // the page before was of a sleeping or loading server
	slowestPace   float64 // the least that progress has risen in a second; 0 if it never has

	// A jump is a fall or a leap. These describe the recent ones.
	pagesLeftToWatch      int
	falls                 int
	beforeFall, afterFall processClues // the pages on the two sides of the latest fall
	earlierStarts         []float64    // when the processes before each fall began
	leaptBack             bool
	restartsBeforeJumps   int
}

const (
	// Jumps are forgotten, and an ambiguous instance is trusted again, after this many pages with none.
	pagesToWatch = 30
	// Counters that keep more than this share of their values have hardly begun again.
	farFromZero = 0.25
)

// judge takes the clues of the next page.
func (c *continuity) judge(now processClues) verdict {
	if !now.isReadable && !now.vanished { // a page of NaNs is no fall, and so the next one is no leap
		now.progress = c.previous.progress
	}
	pagesSinceJump := pagesToWatch - c.pagesLeftToWatch
	c.ageJumps(now.afterFailure)
	v := c.compareWithPrevious(now, pagesSinceJump)
	c.previous = now
	c.hasPrevious = true
	c.wasNotServing = false
	if c.isAmbiguous {
		return ambiguous
	}
	return v
}

// ageJumps forgets the jumps once they are old. A failed scrape also clears them, since a crash loop is no balancer.
func (c *continuity) ageJumps(afterFailure bool) {
	c.pagesLeftToWatch = max(c.pagesLeftToWatch-1, 0)
	if c.pagesLeftToWatch == 0 {
		c.isAmbiguous = false
	}
	if c.pagesLeftToWatch == 0 || (afterFailure && !c.isAmbiguous) {
		c.pagesLeftToWatch = 0
		c.falls = 0
		c.earlierStarts = nil
		c.leaptBack = false
		c.restartsBeforeJumps = c.restarts
	}
}

func (c *continuity) compareWithPrevious(now processClues, pagesSinceJump int) verdict {
	switch {
	case !c.hasPrevious:
		return doubtful
	case now.isFall(c.previous):
		c.noteFall(now, pagesSinceJump)
		return restarted
	case now.leapt, c.falls > 0 && c.leapsBack(now):
		c.leaptBack = true
		c.pagesLeftToWatch = pagesToWatch
		return doubtful
	case c.wasNotServing, now.vanished:
		return doubtful
	}
	rise := now.progress - c.previous.progress
	pace := rise / now.elapsed
	if rise > 0 && (c.slowestPace == 0 || pace < c.slowestPace) {
		c.slowestPace = pace
	}
	return steady
}

// leapsBack reports whether the counters regain in one scrape much of what they lost in the latest fall.
func (c *continuity) leapsBack(now processClues) bool {
	// A start time that changed at the fall, and has stayed since, shows one young process catching up with an idle old one.
	if c.afterFall.isOtherProcess(c.beforeFall) && !isUnknown(c.afterFall.started) {
		return false
	}
	drop := c.beforeFall.progress - c.afterFall.progress
	wasStillLow := c.previous.progress < c.afterFall.progress+drop/2
	if wasStillLow && now.progress >= c.beforeFall.progress {
		return true
	}
	// A leap that regains only a part counts if the fall was not to about 0, and it is far faster than they had been rising.
	rise := now.progress - c.previous.progress
	fellPartWay := drop > 0 && c.afterFall.remaining > 0.05
	isSudden := rise > 10*c.slowestPace*now.elapsed
	return fellPartWay && rise > drop/4 && isSudden
}

func (c *continuity) noteFall(now processClues, pagesSinceJump int) {
	if c.fallShowsBalancer(now, pagesSinceJump) {
		c.isAmbiguous = true
	}
	if c.isAmbiguous {
		c.restarts = c.restartsBeforeJumps
	} else {
		c.restarts++
	}
	c.earlierStarts = append(lastOf(c.earlierStarts, pagesToWatch), c.previous.began())
	c.beforeFall, c.afterFall = c.previous, now
	c.pagesLeftToWatch = pagesToWatch
	wentAwayFirst := now.afterFailure && !c.isAmbiguous // so this fall is no sign of a balancer
	if wentAwayFirst {
		c.restartsBeforeJumps = c.restarts
	} else {
		c.falls++
	}
}

func (c *continuity) fallShowsBalancer(now processClues, pagesSinceJump int) bool {
	const fewestPagesToRestart = 3
	isItsStart := func(start float64) bool { return sameStart(start, now.began()) }
	oldProcessIsBack := now.isOtherProcess(c.previous) && slices.ContainsFunc(c.earlierStarts, isItsStart)
	twiceFarFromZero := c.falls > 0 && now.fell && min(now.remaining, c.afterFall.remaining) > farFromZero
	thirdFallTooSoon := c.falls > 1 && pagesSinceJump < fewestPagesToRestart
	return oldProcessIsBack || twiceFarFromZero || thirdFallTooSoon || c.leaptBack
}

// beganAnew reports whether the latest fall was to a process that started since the page before, and not to an older one.
func (c *continuity) beganAnew() bool {
	const clockSkew = 60 // seconds
	began := c.afterFall.began()
	if !isUnknown(began) && c.afterFall.isOtherProcess(c.beforeFall) {
		return began > c.beforeFall.now-clockSkew
	}
	return c.afterFall.afterFailure || c.afterFall.remaining < farFromZero
}
