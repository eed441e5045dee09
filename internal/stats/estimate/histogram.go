package estimate

import (
	"cmp"
	"math"
	"slices"
)

// Histogram is the occupied buckets of a distribution. They overlap where they come from servers with different bounds.
type Histogram []Bucket

// Sorted drops the empty buckets and orders the rest by their bounds, in place. AtRank needs that.
func (h Histogram) Sorted() Histogram {
	h = slices.DeleteFunc(h, func(b Bucket) bool { return b.Count <= 0 })
	slices.SortFunc(h, func(a, b Bucket) int {
		return cmp.Or(cmp.Compare(a.High, b.High), cmp.Compare(a.Low, b.Low))
	})
	return h
}

// Count is the number of observations.
func (h Histogram) Count() (count float64) {
	for i := range h {
		count += h[i].Count
	}
	return count
}

// AtRank estimates the observation of a rank, and returns the bounds that it is sure to lie between. There must be a bucket.
func (h Histogram) AtRank(rank float64, method Method) (value, low, high float64) {
	i, below := 0, 0.0
	for i < len(h)-1 && below+h[i].Count < rank {
		below += h[i].Count
		i++
	}
	b := &h[i]
	if !h.overlaps(i) {
		return b.valueAt(min(rank-below, b.Count), method), b.Low, b.High
	}
	low = h.lowestAtRank(rank)
	return min(max(h.bisect(rank, method), low), b.High), low, b.High
}

// overlaps reports whether bucket i shares some of its range with another.
func (h Histogram) overlaps(i int) bool {
	if i > 0 && h[i-1].High > h[i].Low {
		return true
	}
	high := h[i].High
	return slices.ContainsFunc(h[i+1:], func(later Bucket) bool { return later.Low < high })
}

// lowestAtRank is the observation of a rank if every one lay at the bottom of its bucket.
func (h Histogram) lowestAtRank(rank float64) float64 {
	lowest := math.Inf(1)
	for i := range h {
		count := 0.0
		for j := range h {
			if h[j].Low <= h[i].Low {
				count += h[j].Count
			}
		}
		if count >= rank {
			lowest = min(lowest, h[i].Low)
		}
	}
	return lowest
}

// bisect finds the least value that has rank observations at or below it. It starts from
// the same interval for every rank, so that a higher rank never gives a lower value.
func (h Histogram) bisect(rank float64, method Method) float64 {
	const mostRounds, tolerance = 64, 1e-7
	var low, high float64
	for i := range h {
		high = max(high, h[i].valueAt(h[i].Count, method))
	}
	for round := 0; round < mostRounds && high-low > high*tolerance; round++ {
		middle := (low + high) / 2
		count := 0.0
		for i := range h {
			count += h[i].CountUpTo(middle, method)
		}
		if count < rank {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}
