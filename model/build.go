package model

import "math"

// stepBuilder turns a page into a step. It keeps its buffers from one to the next.
type stepBuilder struct {
	increases []float64
	gauges    []gaugeCell
	sums      []sumCell
	buckets   []bucketCell
	occupied  []bucket
}

// build fills a step's cells. Without an instance, fields that need a tracker are left out.
func (b *stepBuilder) build(p *instancePlan, page pageValues, in *instance) step {
	b.gauges, b.sums, b.buckets = b.gauges[:0], b.sums[:0], b.buckets[:0]
	for i := range p.bindings {
		bound := &p.bindings[i]
		switch {
		case bound.source.readsGauges(bound.field):
			if v := page.gauge(bound); !isUnknown(v) {
				b.gauges = append(b.gauges, gaugeCell{key: bound.key, samples: 1, mean: float32(v), peak: float32(v), last: v})
			}
		case bound.source.tracker != nil:
			if in != nil {
				b.addSum(bound.key, in.tracker(bound.source).increase(page, bound.groups[0].left), 0)
			}
		case bound.source.onceMoved != nil && page.reading(bound.onceMoved) == 0:
			b.addUnknown(bound.key)
		case page.increases == nil:
		case bound.source.isHistogram(bound.field):
			b.addHistograms(bound, page)
		default:
			b.addCounters(bound, page)
		}
	}
	return step{gauges: packed(b.gauges), sums: packed(b.sums), buckets: packed(b.buckets)}
}

func (b *stepBuilder) addSum(key uint32, sum, over float64) {
	if sum != 0 || over != 0 {
		b.sums = append(b.sums, sumCell{key, float32(over), sum})
	}
}

// addUnknown keeps a counter that cannot be read from passing for one that stands still.
func (b *stepBuilder) addUnknown(key uint32) {
	b.gauges = append(b.gauges, gaugeCell{key: key, last: unknown})
}

func (b *stepBuilder) addCounters(bound *binding, page pageValues) {
	group := bound.groups[0]
	readable := len(group.left) == 0
	for _, o := range group.left {
		readable = readable || !isUnknown(page.values[o.at]) && !math.IsNaN(page.increases[o.at])
	}
	if !readable {
		b.addUnknown(bound.key)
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
		estimate(b.occupied, sum)
		for _, o := range b.occupied {
			b.buckets = append(b.buckets, bucketCell{o.key, float32(o.count), float32(o.sum), float32(o.squares)})
		}
	}
}

func (p pageValues) increase(operands []operand) (sum float64) {
	for _, o := range operands {
		sum += o.term.sign * p.rise(o.at)
	}
	return sum
}

func (p pageValues) rise(at int32) float64 {
	if p.increases != nil && p.increases[at] > 0 {
		return p.increases[at]
	}
	return 0
}

// gauge combines the readings of a gauge's parts as its field says.
func (p pageValues) gauge(bound *binding) float64 {
	var sum, most, count, listed float64
	for i, group := range bound.groups {
		v := p.reading(group.left)
		switch bound.source.expression.operator {
		case '/':
			v /= p.reading(group.right)
		case '*':
			for j := range group.right {
				v *= p.reading(group.right[j : j+1])
			}
		}
		if isUnknown(v) || bound.source.expression.operator != 0 && len(group.right) == 0 || v == 0 && bound.source.offAtZero {
			continue
		}
		if bound.listed != nil && v >= most {
			listed = bound.listed[i]
		}
		sum, most, count = sum+v, max(most, v), count+1
	}
	switch combine := bound.field.Combine; {
	case count == 0:
		return unknown
	case bound.listed != nil:
		return listed
	case combine == Max:
		sum = most
	case combine == Mean, combine == Merged:
		sum /= count
	}
	return sum * bound.source.scale
}

func (p pageValues) reading(operands []operand) (sum float64) {
	for _, o := range operands {
		v := p.values[o.at]
		if o.term.label != "" {
			v = o.term.labelNumber(p.layout.series[o.at])
		}
		if isUnknown(v) {
			return unknown
		}
		sum += o.term.sign * v
	}
	return max(sum, 0) // two gauges are not read at the same instant
}
