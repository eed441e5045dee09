package model

// unreadCounter is a counter that read NaN or -1, or was off the page, and so gave no increase.
// What it gains meanwhile belongs in no window, but the totals of a period must have it.
type unreadCounter struct {
	missingCounter
	since int64 // about when it was last read
}

// catchUp is what the counters that can be read again have gained.
type catchUp struct {
	increases []float64 // by position
	since     int64     // of the one that was unread for longest
}

func (c *counters) noteUnread(series Series, last float64, lastPage int) {
	if isUnknown(last) || len(c.unread) >= mostMissingCounters {
		return
	}
	if c.unread == nil {
		c.unread = map[uint64]unreadCounter{}
	}
	c.unread[series.identity()] = unreadCounter{missingCounter{value: last, lastPage: lastPage}, c.readBefore}
}

// catchUp adds one counter's gain to those of its page, which may be nil so far.
func (c *counters) catchUp(page *catchUp, position int, value float64) *catchUp {
	id := c.layout.series[position].identity()
	unread, ok := c.unread[id]
	if !ok {
		return page
	}
	delete(c.unread, id)
	if page == nil {
		page = &catchUp{increases: make([]float64, len(c.last)), since: unread.since}
	}
	page.since = min(page.since, unread.since)
	page.increases[position] = value - unread.value
	if restartedMeanwhile := c.restartPage > unread.lastPage; restartedMeanwhile {
		page.increases[position] = value
	}
	return page
}

// addCaughtUp puts what an entity's counters gained while they were unread into a segment's gap.
func (s *Store) addCaughtUp(seg *segment, e *entity, page pageValues) {
	page.increases = page.caughtUp.increases
	gained := s.builder.build(e.plan, &page, nil)
	gained.start, gained.gauges = page.caughtUp.since, nil
	if seg.inGap != nil {
		gained.start = min(gained.start, seg.inGap.start)
		gained.absorb(seg.inGap)
	}
	seg.inGap = &gained
}
