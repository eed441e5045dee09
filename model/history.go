package model

import (
	"slices"
	"sort"
	"time"
)

// tiers are the resolutions that segments age through, each with its share of the byte budget.
var tiers = [...]struct {
	width   int64 // in milliseconds
	percent int
}{
	{width: 0, percent: 50}, // scrapes as they came
	{width: 10e3, percent: 20},
	{width: 60e3, percent: 12},
	{width: 600e3, percent: 10},
	{width: 3600e3, percent: 8},
}

// history holds an entity's segments. They are numbered from the oldest, through all tiers.
type history struct {
	segments [len(tiers)][]segment
	bytes    [len(tiers)]int // of the segments
	outdated [len(tiers)]int // bytes of their conditions and shapes, but for those of the newest
	widened  int             // how often the last tier's width has been doubled
}

// ageing is what a store asks of its histories besides a budget.
type ageing struct {
	keepsAll bool    // the last tier grows coarser, where it would otherwise drop its oldest
	cuts     []int64 // times that no segment may span, in order
	unmerged int64   // the latest segments stay as they came for so long, whatever the budget
}

// age merges old segments into coarser tiers until each tier keeps to its share of budget. There must be a segment.
func (h *history) age(budget int, rules *ageing) {
	const last = len(tiers) - 1
	now := h.segments[0][len(h.segments[0])-1].end
	// The newest segment of a tier stays, as it is still being filled.
	isOver := func(t int) bool {
		return h.bytes[t]+h.outdated[t] > budget/100*tiers[t].percent && len(h.segments[t]) > 1
	}
	for t := range last {
		for isOver(t) && now-h.segments[t][0].end >= rules.unmerged {
			oldest := h.popOldest(t)
			h.mergeInto(t+1, &oldest, rules)
		}
	}
	const mostDoublings = 16 // from an hour to years
	for isOver(last) && rules.keepsAll && h.widened < mostDoublings {
		h.widenLastTier(rules)
	}
	for isOver(last) && !rules.keepsAll {
		h.popOldest(last)
	}
}

// compact frees the room of the segments that have aged away, which a list otherwise keeps until it next grows.
func (h *history) compact() {
	for tier, segments := range h.segments {
		h.segments[tier] = append([]segment(nil), segments...)
	}
}

// widenLastTier merges its segments into ones of twice the width.
func (h *history) widenLastTier(rules *ageing) {
	const last = len(tiers) - 1
	segments := h.segments[last]
	h.segments[last] = nil
	h.bytes[last], h.outdated[last] = 0, 0
	h.widened++
	for i := range segments {
		h.mergeInto(last, &segments[i], rules)
	}
}

func (h *history) tierWidth(tier int) int64 {
	if tier == len(tiers)-1 {
		return tiers[tier].width << h.widened
	}
	return tiers[tier].width
}

func (h *history) push(tier int, seg *segment) {
	h.segments[tier] = append(h.segments[tier], *seg)
	h.bytes[tier] += seg.size()
	h.outdated[tier] += h.outdatedBy(tier, len(h.segments[tier])-1)
}

// outdatedBy returns the bytes that the segment before a tier's i-th does not share with it.
func (h *history) outdatedBy(tier, i int) int {
	segments := h.segments[tier]
	if i == 0 || i >= len(segments) {
		return 0
	}
	return segments[i-1].sizeBeside(segments[i].condition)
}

func (h *history) popOldest(tier int) segment {
	h.outdated[tier] -= h.outdatedBy(tier, 1)
	oldest := h.segments[tier][0]
	h.segments[tier][0] = segment{} // so that its cells can be freed
	h.segments[tier] = h.segments[tier][1:]
	h.bytes[tier] -= oldest.size()
	return oldest
}

// canMerge reports whether two segments end in the same stretch of the clock, with no cut and no change of model between them.
func (rules *ageing) canMerge(earlier, later *segment, width int64) bool {
	cutsBefore := func(seg *segment) int {
		n, _ := slices.BinarySearch(rules.cuts, seg.end)
		return n
	}
	sameStretch := (earlier.end-1)/width == (later.end-1)/width
	return sameStretch && cutsBefore(earlier) == cutsBefore(later) && !swapsModel(earlier.shape, later.shape)
}

// mergeInto adds a segment to a tier's newest if it can, and otherwise starts a new one.
func (h *history) mergeInto(tier int, seg *segment, rules *ageing) {
	n := len(h.segments[tier])
	if n == 0 || !rules.canMerge(&h.segments[tier][n-1], seg, h.tierWidth(tier)) {
		h.push(tier, seg)
		return
	}
	newest := &h.segments[tier][n-1]
	h.bytes[tier] -= newest.size()
	h.outdated[tier] -= h.outdatedBy(tier, n-1)
	newest.absorb(seg)
	h.outdated[tier] += h.outdatedBy(tier, n-1)
	h.bytes[tier] += newest.size()
}

func (h *history) len() (n int) {
	for _, segments := range h.segments {
		n += len(segments)
	}
	return n
}

// locate returns the tier of segment i, and its index there.
func (h *history) locate(i int) (tier, index int) {
	tier = len(tiers) - 1
	for i >= len(h.segments[tier]) {
		i -= len(h.segments[tier])
		tier--
	}
	return tier, i
}

func (h *history) segment(i int) *segment {
	tier, index := h.locate(i)
	return &h.segments[tier][index]
}

// width returns that of segment i's tier, which is 0 for a single scrape.
func (h *history) width(i int) int64 {
	tier, _ := h.locate(i)
	return h.tierWidth(tier)
}

// firstAfter returns the number of the first segment that ends after a time, or len.
func (h *history) firstAfter(at int64) (i int) {
	for t := len(tiers) - 1; t >= 0; t-- {
		segments := h.segments[t]
		if len(segments) > 0 && segments[len(segments)-1].end > at {
			return i + sort.Search(len(segments), func(j int) bool { return segments[j].end > at })
		}
		i += len(segments)
	}
	return i
}

func (h *history) resolution(i int) int64 { return max(h.width(i), h.segment(i).interval) }

func (h *history) resolutionAfter(at int64) int64 {
	if i := h.firstAfter(at); i < h.len() {
		return h.resolution(i)
	}
	return 0
}

// windowStart returns the first segment of the window of some length that ends with segment last. A segment is in
// the window if its middle is, and last always is. No window reaches back past a time when the entity was ambiguous.
func (h *history) windowStart(last int, length int64) (first int) {
	from := h.segment(last).sampled - length
	for first = last; first > 0; first-- {
		seg := h.segment(first - 1)
		if (seg.start+seg.end)/2 < from || seg.state == Ambiguous {
			break
		}
	}
	return first
}

// meanGauge averages a gauge over some segments. It is NaN if they have no value.
func (h *history) meanGauge(key uint32, first, last int) float64 {
	var sum, samples float64
	for i := first; i <= last; i++ {
		if c, ok := h.segment(i).gauge(key); ok {
			sum += float64(c.mean) * float64(c.samples)
			samples += float64(c.samples)
		}
	}
	return sum / samples
}

// prefetch pulls the first cells of some segments into the processor's cache. They lie all over memory, and in so short
// a loop the processor fetches them side by side. The result means nothing; it and noinline keep the compiler from dropping the reads.
//
//go:noinline
func (h *history) prefetch(first, last int) (keys uint32) {
	const cellsPerCacheLine, cacheLines = 4, 3
	for i := first; i <= last; i++ {
		seg := h.segment(i)
		if len(seg.gauges) > 0 {
			keys += seg.gauges[0].key
		}
		for c := 0; c < min(len(seg.sums), len(seg.buckets), cellsPerCacheLine*cacheLines); c += cellsPerCacheLine {
			keys += seg.sums[c].key + seg.buckets[c].key
		}
	}
	return keys
}

func milliseconds(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }

func seconds(ms int64) float64 { return float64(ms) / 1e3 }
