package model

import (
	"math"

	"github.com/llmtop/llmtop/internal/stats/estimate"
)

// stepBuilder turns a page into a step. It keeps its buffers from one to the next.
type stepBuilder struct {
	increases []float64
	gauges    []gaugeCell
	sums      []sumCell
	buckets   []bucketCell
	occupied  []estimate.Arrival
}

// build fills a step's cells. Without an instance, fields that need a tracker are left out.
func (b *stepBuilder) build(p *instancePlan, page pageValues, in *instance) step {
	b.gauges, b.sums, b.buckets = b.gauges[:0], b.sums[:0], b.buckets[:0]
	for i := range p.bindings {
		bound := &p.bindings[i]
		switch {
		case bound.source.tracker != nil && in == nil:
		case bound.source.tracker != nil && bound.source.readsGauges(bound.field):
			b.addGauge(bound.key, in.tracker(bound.source).read(page, bound.groups[0].left)*bound.source.scale)
		case bound.source.tracker != nil:
			b.addSum(bound.key, in.tracker(bound.source).read(page, bound.groups[0].left), 0)
		case bound.source.readsGauges(bound.field):
			if b.addGauge(bound.key, page.gauge(bound)) && page.thinned != nil {
				b.gauges[len(b.gauges)-1].spanThinned(bound, page)
			}
		case bound.source.onceMoved != nil && page.reading(bound.field, bound.onceMoved) == 0:
			b.addUnknown(bound, page)
		case page.increases == nil:
		case bound.source.isHistogram(bound.field):
			b.addHistograms(bound, page)
		default:
			b.addCounters(bound, page)
		}
	}
	return step{gauges: packed(b.gauges), sums: packed(b.sums), buckets: packed(b.buckets)}
}

func (b *stepBuilder) addGauge(key uint32, v float64) (added bool) {
	if !isUnknown(v) {
		b.gauges = append(b.gauges, gaugeCell{key: key, samples: 1, mean: float32(v), peak: float32(v), last: v})
	}
	return !isUnknown(v)
}

// spanThinned gives the cell the mean and the peak of all the scrapes that its sample stands for.
func (c *gaugeCell) spanThinned(bound *binding, page pageValues) {
	c.samples, page.values = float32(page.thinned.Scrapes), page.thinned.Means
	if mean := page.gauge(bound); !isUnknown(mean) {
		c.mean = float32(mean)
	}
	page.values = page.thinned.Peaks
	if peak := page.gauge(bound); !isUnknown(peak) {
		c.peak = max(c.peak, float32(peak))
	}
}

func (b *stepBuilder) addSum(key uint32, sum, over float64) {
	if sum != 0 || over != 0 {
		b.sums = append(b.sums, sumCell{key, float32(over), sum})
	}
}

// addUnknown keeps a counter that cannot be read from passing for one that stands still.
func (b *stepBuilder) addUnknown(bound *binding, page pageValues) {
	b.gauges = append(b.gauges, gaugeCell{key: bound.key, last: unknown})
	if bound.field.Kind == Rate && page.increases != nil {
		b.addSum(bound.key, 0, float64(page.elapsed))
	}
}

func (b *stepBuilder) addCounters(bound *binding, page pageValues) {
	group := bound.groups[0]
	readable := len(group.left) == 0
	for _, o := range group.left {
		readable = readable || !isUnknown(page.values[o.at]) && !math.IsNaN(page.increases[o.at])
	}
	if !readable {
		b.addUnknown(bound, page)
	}
	b.addSum(bound.key, page.increase(group.left)*bound.source.scale, page.increase(group.right))
}

func (b *stepBuilder) addHistograms(bound *binding, page pageValues) {
	for i := range bound.histograms {
		h := &bound.histograms[i]
		count, sum := page.rise(h.count), unknown
		if h.sum != noSeries && !isUnknown(page.values[h.sum]) {
			sum = page.rise(h.sum) * bound.source.scale
		} else if count == 0 {
			sum = 0
		}
		b.addSum(bound.key, sum, count)
		b.occupied = h.occupied(b.occupied[:0], page.increases)
		estimate.Place(b.occupied, sum)
		for _, o := range b.occupied {
			b.buckets = append(b.buckets, bucketCell{o.Key, float32(o.Count), float32(o.Sum), float32(o.Squares)})
		}
	}
}

func (p pageValues) increase(operands []operand) (sum float64) {
	for _, o := range operands {
		sum += o.term.Sign * p.rise(o.at)
	}
	return sum
}

func (p pageValues) rise(at int32) float64 {
	if p.increases != nil && p.increases[at] > 0 {
		return p.increases[at]
	}
	return 0
}
