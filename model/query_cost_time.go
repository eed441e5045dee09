package model

// isPaidFor is true of a server that is down or stalled too. A pod that is pending has no machine yet.
func (s State) isPaidFor() bool { return s != "" && s != Pending && !s.hidden() }

// longestWatchedSilence is how long after a sample the next may begin, if llmtop has been watching all along.
func (c *condition) longestWatchedSilence() int64 {
	const longestRest = 30e3 // that a failing server is left to itself
	if c.state == Up {
		return longestBridge(c.interval)
	}
	return longestBridge(c.interval) + longestRest
}

// paidUntil returns the time from an entity's newest segment to the next, or 0 if it was not there, or nobody watched.
func (e *entity) paidUntil(next *segment, sample Sample) int64 {
	if e.history.len() == 0 || !e.condition.state.isPaidFor() {
		return 0
	}
	last := e.history.segment(e.history.len() - 1).end
	began := next.end
	if !sample.Start.IsZero() {
		began = sample.Start.UnixMilli()
	}
	if next.covered == 0 && began-last > e.condition.longestWatchedSilence() {
		return 0
	}
	return max(next.end-last, 0)
}

// account is when an instance was paid for, and at what prices. Outside a period, every account is for the same instant.
type account struct {
	paid   presence
	length float64 // of paid, in hours
	prices Prices  // if they changed in a period, the mean of those of the latest kind
	hasGap bool    // some of the period's totals were counted in time that is not in paid
}

const millisecondsPerHour = 3600e3

func hours(milliseconds int64) float64 { return float64(milliseconds) / millisecondsPerHour }

// accountOf is worked out once for each time, since instances that share a card need each other's.
func (b *biller) accountOf(e *entity) *account {
	if a := b.accounts[e]; a != nil {
		return a
	}
	a := &account{}
	now, exists := e.history.moment(b.at)
	switch {
	case !exists:
	case b.isPeriod():
		a.coverPeriod(&e.history, b.periodStart, now)
	case now.state.isPaidFor():
		a.paid = presence{{from: b.at - b.window, until: b.at}}
	}
	if now.prices != nil && a.prices == (Prices{}) {
		a.prices = *now.prices
	}
	a.length = hours(a.paid.length())
	b.accounts[e] = a
	return a
}

func (a *account) coverPeriod(h *history, from int64, end moment) {
	var hour, kwh weightedMean
	add := func(c *condition, s stretch) {
		if s.until <= s.from {
			return
		}
		if n := len(a.paid); n > 0 && s.from <= a.paid[n-1].until {
			a.paid[n-1].until = s.until
		} else {
			a.paid = append(a.paid, s)
		}
		if c.prices == nil {
			return
		}
		if c.prices.IsPerGPU != a.prices.IsPerGPU {
			hour = weightedMean{}
		}
		a.prices = *c.prices
		hour.add(c.prices.Hour, s)
		kwh.add(c.prices.KWh, s)
	}
	next := h.firstAfter(end.at)
	for i := h.firstAfter(from); i < next; i++ {
		seg := h.segment(i)
		add(seg.condition, stretch{from: max(seg.end-seg.paid, from), until: seg.end}) // a gap that it has absorbed is taken to come first
		if seg.inGap != nil && i > 0 {
			a.hasGap = a.hasGap || seg.inGap.start < from || seg.paid < seg.end-h.segment(i-1).end
		}
	}
	last := h.segment(next - 1)
	if last.state.isPaidFor() && !last.saved && end.at-last.end <= last.longestWatchedSilence() {
		add(last.condition, stretch{from: max(last.end, from), until: end.at})
	}
	a.prices.Hour.Amount, a.prices.KWh.Amount = hour.value(), kwh.value()
}

// weightedMean is a price's mean over the time in which there was one.
type weightedMean struct{ sum, length float64 }

func (m *weightedMean) add(p Price, s stretch) {
	if p.Scope != NoPrice {
		m.sum += p.Amount * float64(s.until-s.from)
		m.length += float64(s.until - s.from)
	}
}

func (m weightedMean) value() float64 { return m.sum / max(m.length, 1) }

// hoursHeld leaves out of a user's paid time that in which a card named other pods, as it does after a pod has moved to another.
func (r *reader) hoursHeld(d *device, user *entityAt, a *account) float64 {
	if d.join != ByPod || !r.isPeriod() || a.length == 0 {
		return a.length
	}
	from, until := a.paid[0].from, a.paid[len(a.paid)-1].until
	least := until - from
	for _, source := range d.entities {
		if len(source.shape.facts[podFact])+len(source.shape.formerPods) == 0 {
			continue
		}
		h := &source.history
		var away int64
		var known *shape
		var isHeld bool
		for i := max(h.firstAfter(from), 1); i < h.firstAfter(until); i++ {
			seg := h.segment(i)
			if seg.shape != known {
				known, isHeld = seg.shape, user.isAmong(seg.shape.facts[podFact])
			}
			if known != nil && !isHeld {
				away += min(seg.paid, seg.end-from)
			}
		}
		least = min(least, away)
	}
	return max(a.length-hours(least), 0)
}
