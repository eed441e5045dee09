package model

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

const (
	noSeries    = -1
	mostBuckets = 2048
)

// histogram holds the positions of one histogram's series. A summary is a histogram with no buckets.
type histogram struct {
	count   int32
	sum     int32             // or noSeries
	buckets []histogramBucket // by rising bound
}

type histogramBucket struct {
	position  int32
	key       uint32
	low, high float64
	logWidth  float64 // log(high/low)
}

// histograms finds the _sum and the buckets that go with each _count series.
func (p *planner) histograms(ch channel, rec *recipe, counts []operand) []histogram {
	base := rec.expression.Left[0]
	labelsOf := func(position int32) uint64 { return Series{Labels: p.at(position).Labels}.identity("le") }
	found := make([]histogram, len(counts))
	byLabels := make(map[uint64]*histogram, len(counts))
	for i, o := range counts {
		found[i] = histogram{count: o.position, sum: noSeries}
		byLabels[labelsOf(o.position)] = &found[i]
		p.noteCounter(o.position, ch.field.Where != AtHTTP)
	}
	for _, position := range p.findOwn(base.WithSuffix("_sum")) {
		if h := byLabels[labelsOf(position)]; h != nil {
			h.sum = position
			p.isWitness[position] = p.plan.isOutputTokens(position)
		}
	}
	for _, position := range p.findOwn(base.WithSuffix("_bucket")) {
		h := byLabels[labelsOf(position)]
		bound, err := strconv.ParseFloat(p.at(position).label("le"), 64)
		hasBound := err == nil && bound >= 0
		if hasBound && h != nil && len(h.buckets) < mostBuckets {
			h.buckets = append(h.buckets, histogramBucket{position: position, high: bound * rec.scale})
			p.isWitness[position] = false
		}
	}
	for i := range found {
		found[i].orderBuckets()
		found[i].keyBuckets(ch, p.channels)
	}
	return found
}

// orderBuckets sorts the buckets, and has _count stand in for a missing +Inf.
func (h *histogram) orderBuckets() {
	slices.SortFunc(h.buckets, func(a, b histogramBucket) int { return cmp.Compare(a.high, b.high) })
	h.buckets = slices.CompactFunc(h.buckets, func(a, b histogramBucket) bool { return a.high == b.high })
	if n := len(h.buckets); n > 0 && !math.IsInf(h.buckets[n-1].high, 1) {
		h.buckets = append(h.buckets, histogramBucket{position: h.count, high: math.Inf(1)})
	}
	if len(h.buckets) < 2 {
		h.buckets = nil // +Inf alone says nothing
	}
}

// keyBuckets gives each bucket its lower bound and its channel. If there is no room for one, all the buckets are dropped.
func (h *histogram) keyBuckets(ch channel, channels *channelTable) {
	for i := range h.buckets {
		b := &h.buckets[i]
		if i > 0 {
			b.low = h.buckets[i-1].high
		}
		b.logWidth = math.Log(b.high / b.low)
		ch.low, ch.high = b.low, b.high
		key, ok := channels.key(ch)
		if !ok {
			h.buckets = nil
			return
		}
		b.key = key
	}
}
