package model

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/llmtop/llmtop/internal/stats/estimate"
)

const (
	noSeries    = -1
	mostBuckets = 2048
)

// histogram locates one histogram, or one summary, on a page.
type histogram struct {
	count, sum int32
	buckets    []histogramBucket // by rising bound
}

type histogramBucket struct {
	at        int32
	key       uint32
	low, high float64
	span      float64 // log(high/low)
}

// histograms finds the sum and buckets that go with each _count series.
func (p *planner) histograms(ch channel, src *source, counts []operand) []histogram {
	layout, base := p.split.layout, src.expression.Left[0]
	identity := func(at int32) uint64 { return Series{Labels: layout.series[at].Labels}.identity("le") }
	found := make([]histogram, len(counts))
	byLabels := make(map[uint64]*histogram, len(counts))
	for i, o := range counts {
		found[i] = histogram{count: o.at, sum: noSeries}
		byLabels[identity(o.at)] = &found[i]
		p.counters[o.at] = p.counters[o.at] || ch.field.Where != AtHTTP
	}
	for _, at := range p.find(base.WithSuffix("_sum"), true) {
		if h := byLabels[identity(at)]; h != nil {
			h.sum, p.counters[at] = at, p.plan.isOutput(at)
		}
	}
	for _, at := range p.find(base.WithSuffix("_bucket"), true) {
		bound, err := strconv.ParseFloat(layout.series[at].label("le"), 64)
		if h := byLabels[identity(at)]; h != nil && err == nil && bound >= 0 && len(h.buckets) < mostBuckets {
			h.buckets = append(h.buckets, histogramBucket{at: at, high: bound * src.scale})
			p.counters[at] = false
		}
	}
	for i := range found {
		found[i].orderBuckets(ch, p.channels)
	}
	return found
}

func (h *histogram) orderBuckets(ch channel, channels *channelTable) {
	slices.SortFunc(h.buckets, func(a, b histogramBucket) int { return cmp.Compare(a.high, b.high) })
	h.buckets = slices.CompactFunc(h.buckets, func(a, b histogramBucket) bool { return a.high == b.high })
	if n := len(h.buckets); n > 0 && !math.IsInf(h.buckets[n-1].high, 1) {
		h.buckets = append(h.buckets, histogramBucket{at: h.count, high: math.Inf(1)})
	}
	if len(h.buckets) < 2 {
		h.buckets = nil // +Inf alone says nothing
	}
	for i := range h.buckets {
		b := &h.buckets[i]
		b.low, ch.low, ch.high = ch.high, ch.high, b.high
		b.span = math.Log(b.high / b.low)
		var ok bool
		if b.key, ok = channels.key(ch); !ok {
			h.buckets = nil
			return
		}
	}
}

// occupied appends the buckets that gained observations.
func (h *histogram) occupied(to []estimate.Arrival, increases []float64) []estimate.Arrival {
	if len(h.buckets) == 0 {
		return to
	}
	// A page is no atomic reading, so its cumulative counts can disagree for a moment.
	total, below := increases[h.buckets[len(h.buckets)-1].at], 0.0
	for _, b := range h.buckets {
		if upTo := min(increases[b.at], total); upTo > below {
			to = append(to, estimate.Arrival{Bucket: estimate.Bucket{Key: b.key, Low: b.low, High: b.high, Count: upTo - below}, LogWidth: b.span})
			below = upTo
		}
	}
	return to
}
