package model

import (
	"fmt"
	"sort"
)

// tiers are the resolutions that steps age through, each with its share of the byte budget.
// The first holds scrapes as they came.
var tiers = [...]struct {
	width   int64
	percent int
}{{0, 50}, {10e3, 20}, {60e3, 12}, {600e3, 10}, {3600e3, 8}}

// history holds an instance's steps. They are numbered from the oldest, through all tiers.
type history struct {
	steps [len(tiers)][]step
	bytes [len(tiers)]int
}

// add appends a step, and merges old ones into coarser tiers until each keeps to its share of budget.
func (h *history) add(s step, budget int) {
	h.steps[0], h.bytes[0] = append(h.steps[0], s), h.bytes[0]+s.size()
	for t, tier := range tiers {
		// The newest step of a tier stays, as it is still being filled.
		for h.bytes[t] > budget/100*tier.percent && len(h.steps[t]) > 1 {
			oldest := h.steps[t][0]
			h.steps[t][0] = step{}
			h.steps[t], h.bytes[t] = h.steps[t][1:], h.bytes[t]-oldest.size()
			if t+1 < len(tiers) {
				h.age(t+1, &oldest)
			}
		}
	}
}

func (h *history) age(t int, s *step) {
	width := tiers[t].width
	if n := len(h.steps[t]); n > 0 && (h.steps[t][n-1].end-1)/width == (s.end-1)/width {
		newest := &h.steps[t][n-1]
		h.bytes[t] -= newest.size()
		newest.absorb(s)
		h.bytes[t] += newest.size()
		return
	}
	h.steps[t], h.bytes[t] = append(h.steps[t], *s), h.bytes[t]+s.size()
}

func (h *history) len() (n int) {
	for _, steps := range h.steps {
		n += len(steps)
	}
	return n
}

// step returns step i and the width of its tier.
func (h *history) step(i int) (s *step, width int64) {
	t := len(tiers) - 1
	for ; i >= len(h.steps[t]); t-- {
		i -= len(h.steps[t])
	}
	return &h.steps[t][i], tiers[t].width
}

// firstAfter returns the number of the first step that ends after a time, or len.
func (h *history) firstAfter(at int64) (i int) {
	for t := len(tiers) - 1; t >= 0; t-- {
		steps := h.steps[t]
		if len(steps) > 0 && steps[len(steps)-1].end > at {
			return i + sort.Search(len(steps), func(j int) bool { return steps[j].end > at })
		}
		i += len(steps)
	}
	return i
}

func (h *history) resolution(i int) int64 {
	s, width := h.step(i)
	return max(width, s.interval)
}

func (h *history) resolutionAfter(at int64) int64 {
	if i := h.firstAfter(at); i < h.len() {
		return h.resolution(i)
	}
	return 0
}

// moment is where an instance stood at some time.
type moment struct {
	status
	sampled int64
	newest  int // the step with the newest good sample; -1 if there is none
}

// Any scrape ends long before this much more has passed, so nobody was looking.
const longestSlow = 120e3

// hasFigures is false, too, for a server that has been slow from the start.
func (m moment) hasFigures() bool { return m.state.HasFigures() && m.newest >= 0 }

// An instance that has been silent for this many intervals is slow.
const intervalsUntilSlow = 3

// moment returns the instance's state at a time, unless it had no step by then.
func (h *history) moment(at int64) (moment, bool) {
	next := h.firstAfter(at)
	if next == 0 {
		return moment{}, false
	}
	s, _ := h.step(next - 1)
	m := moment{status: *s.status, sampled: s.sampled, newest: -1}
	if s.shape != nil {
		m.newest = h.holding(s.sampled, next)
	}
	overdue := s.end + intervalsUntilSlow*s.interval
	if at > overdue && (s.state == Up || s.state == Ambiguous) && !s.saved && !h.mergedOver(next, at) {
		m.state, m.since = Slow, s.end
		silence := FormatSpan(milliseconds(at - s.end))
		m.cause = fmt.Sprintf("no answer for %s; the server may be busy, and its last figures are shown", silence)
		if at > overdue+longestSlow {
			m.state, m.cause = Down, fmt.Sprintf("no sample for %s; llmtop was asleep, or not recording", silence)
		}
	}
	return m, true
}

// holding returns the step, before step end, that holds the good sample of that time; -1 if it has aged away.
func (h *history) holding(sampled int64, end int) int {
	for i := h.firstAfter(sampled - 1); i < end; i++ {
		// A failure can end in the same millisecond, just before.
		if s, _ := h.step(i); s.sampled == sampled && s.start <= sampled {
			return i
		} else if s.start > sampled {
			break
		}
	}
	return -1
}

// mergedOver reports whether step i has absorbed good samples from about that time.
func (h *history) mergedOver(i int, at int64) bool {
	if i == h.len() {
		return false
	}
	s, width := h.step(i)
	return width > 0 && s.covered > 0 && s.end-at <= width
}

// window returns the first step of the span that ends with step last. It starts within
// half a step of where it should, and holds step last however long that is.
func (h *history) window(last int, span int64) (first int) {
	newest, _ := h.step(last)
	for first = last; first > 0; first-- {
		s, _ := h.step(first - 1)
		if (s.start+s.end)/2 < newest.sampled-span || s.state == Ambiguous {
			break
		}
	}
	return first
}

// prefetch reads the first cells of some steps. They lie all over memory, and in so short a loop the processor
// fetches them side by side. Inlined, the reads would be dropped.
//
//go:noinline
func (h *history) prefetch(first, last int) (keys uint32) {
	const cellsALine, lines = 4, 3 // of the processor's cache
	for i := first; i <= last; i++ {
		s, _ := h.step(i)
		if len(s.gauges) > 0 {
			keys += s.gauges[0].key
		}
		for c := 0; c < min(len(s.sums), len(s.buckets), cellsALine*lines); c += cellsALine {
			keys += s.sums[c].key + s.buckets[c].key
		}
	}
	return keys
}
