package sim

import "slices"

type histogram struct {
	bounds []float64
	counts []int // not cumulative; the last is for +Inf
	sum    float64
}

func newHistogram(bounds []float64) histogram {
	return histogram{bounds: bounds, counts: make([]int, len(bounds)+1)}
}

func (h *histogram) observe(v float64) { h.observeMany(v, 1) }

func (h *histogram) observeMany(v float64, times int) {
	bucket, _ := slices.BinarySearch(h.bounds, v)
	h.counts[bucket] += times
	h.sum += v * float64(times)
}

// ratio is 0 while there is nothing to divide by, as the engines report it.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
