package model

import (
	"slices"

	"github.com/llmtop/llmtop/internal/stats/estimate"
)

// target returns the reading that a cell belongs to, or nil if it is not wanted in this pass.
func (r *reader) target(readings []reading, key uint32, pass span, part string) *reading {
	ch := &r.store.channels.list[key]
	slot := r.asked.slots[ch.field.index]
	if slot < 0 || r.spans[slot] != pass || ch.part != part {
		return nil
	}
	if ch.row == "" {
		return &readings[slot]
	}
	for i := range readings[slot].rows {
		if row := &readings[slot].rows[i]; row.name == ch.row {
			return &row.reading
		}
	}
	return nil
}

func (r *reader) readGauges(readings []reading, h *history, last int, part string) {
	newest, _ := h.step(last)
	cells := newest.gauges
	if first := r.first(h, last, r.gaugeWindow); r.gaugeWindow > 0 && first < last {
		oldest, _ := h.step(first)
		r.gauges = append(r.gauges[:0], oldest.gauges...)
		cells = r.gauges
		for i := first + 1; i <= last; i++ {
			s, _ := h.step(i)
			cells = mergeCells(cells, s.gauges)
		}
	}
	for _, c := range cells {
		if !r.wanted.gauges[c.key] {
			continue
		}
		ch := &r.store.channels.list[c.key]
		if slot := r.asked.slots[ch.field.index]; c.samples == 0 && ch.part == part && ch.row == "" {
			r.spans[slot] = unread // its counters read NaN
		}
		rd := r.target(readings, c.key, latest, part)
		number := c.last
		if r.gaugeWindow > 0 && c.samples > 1 {
			number = float64(c.mean)
			if r.from != 0 && ch.field.tellsOfFaults() {
				number = float64(c.peak)
			}
		}
		switch {
		case rd == nil || isUnknown(number):
		case ch.field.Kind == Distribution:
			rd.status, rd.number, rd.over, rd.spread.reported[ch.quantile] = Known, unknown, unknown, number
		default:
			rd.status, rd.number = Known, number
		}
	}
}

// readWindow adds up the increases of a window, and returns the time over which they were measured.
func (r *reader) readWindow(readings []reading, h *history, last int, length int64, pass span, part string) (covered int64) {
	wanted := slices.Contains(r.spans, pass)
	newest, _ := h.step(last)
	var inGaps int64
	first := r.first(h, last, length)
	if wanted && pass == longSpan {
		h.prefetch(first, last)
	}
	for i := first; i <= last; i++ {
		s, _ := h.step(i)
		if wanted && r.from != 0 && s.inGap != nil {
			r.addGap(readings, s.inGap, pass, part)
			inGaps += s.inGap.covered
		}
		if s.covered == 0 {
			continue
		}
		if covered == 0 && pass == longSpan {
			r.longest, r.coarsest = max(r.longest, newest.sampled-s.start), max(r.coarsest, h.resolution(i))
		} else if covered == 0 {
			r.longestShort = max(r.longestShort, newest.sampled-s.start)
		}
		if covered += s.covered; wanted {
			r.addStep(readings, s, 1, pass, part)
		}
	}
	return covered + inGaps
}

// addGap counts a gap in the period in which it ends, so that periods add up. If it began earlier, that is an estimate.
func (r *reader) addGap(readings []reading, gap *step, pass span, part string) {
	r.addStep(readings, gap, 1, pass, part)
	for _, c := range gap.sums {
		if rd := r.target(readings, c.key, pass, part); rd != nil && gap.start < r.from {
			rd.estimated = true
		}
	}
}

// readLifetime takes the newest page's values as increases from 0, less what came after the moment.
// It returns the server's age.
func (r *reader) readLifetime(readings []reading, in *instance, now moment, part string) (age int64) {
	counters := &in.target.counters
	if !slices.Contains(r.spans, lifeSpan) || in.isGone() || in.plan.shape != now.shape {
		return 0
	}
	var later []*step
	for i := now.newest + 1; i < in.history.len(); i++ {
		s, _ := in.history.step(i)
		if s.covered == 0 && s.sampled == s.end {
			return 0 // what happened in the gap is not known
		}
		later = append(later, s)
	}
	page := pageValues{layout: counters.layout, values: counters.last, increases: counters.last}
	whole := r.store.builder.build(in.plan, page, nil)
	r.addStep(readings, &whole, 1, lifeSpan, part)
	for _, s := range later {
		r.addStep(readings, s, -1, lifeSpan, part)
	}
	seconds := float64(now.sampled)/1e3 - page.signal(in.plan, started)
	if isUnknown(seconds) {
		seconds = page.signal(in.plan, uptime) - float64(in.sampled-now.sampled)/1e3
	}
	if isUnknown(seconds) {
		return 0
	}
	return int64(seconds * 1e3)
}

func (r *reader) addStep(readings []reading, s *step, sign float64, pass span, part string) {
	for _, c := range s.sums {
		if int(c.key) >= len(r.wanted.sums) {
			break
		} else if !r.wanted.sums[c.key] {
			continue
		}
		if rd := r.target(readings, c.key, pass, part); rd != nil {
			rd.number, rd.over = rd.number+sign*c.sum, rd.over+sign*float64(c.over)
		}
	}
	if pass == shortSpan {
		return // only rates have that span
	}
	for _, c := range s.buckets {
		if int(c.key) >= len(r.wanted.buckets) {
			break
		} else if !r.wanted.buckets[c.key] {
			continue
		}
		if rd := r.target(readings, c.key, pass, part); rd != nil {
			r.addBucket(rd, estimate.Bucket{Key: c.key, Count: sign * float64(c.count), Sum: sign * float64(c.sum), Squares: sign * float64(c.squares)})
		}
	}
}

func (r *reader) addBucket(rd *reading, b estimate.Bucket) {
	if rd.spread == nil {
		rd.spread = &spread{buckets: make(estimate.Histogram, 0, 8)}
	}
	if place := r.places[b.Key]; place > 0 {
		into := &rd.spread.buckets[place-1]
		into.Count, into.Sum, into.Squares = into.Count+b.Count, into.Sum+b.Sum, into.Squares+b.Squares
		return
	}
	ch := &r.store.channels.list[b.Key]
	b.Low, b.High = ch.low, ch.high
	rd.spread.buckets = append(rd.spread.buckets, b)
	r.places[b.Key] = int32(len(rd.spread.buckets))
}

// closeSpread ends a run of addBucket.
func (r *reader) closeSpread(rd *reading) {
	if rd.spread != nil {
		for _, b := range rd.spread.buckets {
			r.places[b.Key] = 0
		}
		rd.spread.buckets = rd.spread.buckets.Sorted()
	}
}

// finish divides a reading's increases by the time, or by their denominator.
func (r *reader) finish(rd *reading, field *Field, covered int64) {
	r.closeSpread(rd)
	divisor := rd.over
	if field.Kind == Rate {
		divisor, rd.over = (float64(covered)-rd.over)/1e3, 0
		rd.total = max(rd.number, 0)
	}
	if divisor <= 0 {
		rd.number, rd.over, rd.spread = 0, 0, nil
		return
	}
	rd.status, rd.number = Known, max(rd.number/divisor, 0)
	if field.Unit == Share {
		rd.number = min(rd.number, 1) // its two counters need not move in the same scrape
	}
}
