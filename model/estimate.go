package model

import "math"

// estimate fills in the sum and the sum of squares of each bucket that one scrape's
// observations fell in. All that is known of them is their counts and their total, so it tilts
// every bucket's density by one exponential, just enough for the total to come out right.
func estimate(buckets []bucket, total float64) {
	if n := len(buckets); n > 0 && math.IsInf(buckets[n-1].high, 1) {
		total -= estimateOpenTop(buckets, total)
		buckets = buckets[:n-1]
	}
	tilt := solveTilt(buckets, total)
	_, slack := tiltedTotal(buckets, tilt)
	for i := range buckets {
		b := &buckets[i]
		mean, variance := b.tilted(tilt)
		if slack > 0 && !isUnknown(total) {
			variance *= 1 - variance/slack // what the known total leaves open; nothing, for a lone observation
		}
		b.set(mean, variance)
	}
}

// estimateOpenTop gives the last bucket what the others, at their middles, leave of the total.
func estimateOpenTop(buckets []bucket, total float64) (sum float64) {
	top := &buckets[len(buckets)-1]
	others, _ := tiltedTotal(buckets[:len(buckets)-1], 0)
	beyond := 0.0
	if rest := (total - others) / top.count; rest > top.low {
		beyond = rest - top.low
	}
	top.set(top.low+beyond, beyond*beyond*max(1-1/top.count, 0))
	return top.sum
}

// solveTilt finds the tilt by Newton's method. A total that the buckets cannot
// hold, as when a page's _sum trails its _count, says nothing and gives no tilt.
func solveTilt(buckets []bucket, total float64) (tilt float64) {
	const tolerance, mostRounds = 1e-7, 80
	var least, most float64
	for _, b := range buckets {
		least, most = least+b.count*b.low, most+b.count*b.high
	}
	if possible := least*(1-tolerance) <= total && total <= most*(1+tolerance); !possible {
		return 0
	}
	for range mostRounds {
		sum, slope := tiltedTotal(buckets, tilt)
		if slope == 0 || math.Abs(total-sum) <= tolerance*most {
			break
		}
		tilt += (min(max(total, least), most) - sum) / slope
	}
	return tilt
}

func tiltedTotal(buckets []bucket, tilt float64) (sum, variance float64) {
	for i := range buckets {
		m, v := buckets[i].tilted(tilt)
		sum, variance = sum+buckets[i].count*m, variance+buckets[i].count*v
	}
	return sum, variance
}

// tilted returns the mean and variance of a density in the bucket that grows as exp(tilt*x).
func (b *bucket) tilted(tilt float64) (mean, variance float64) {
	width := b.high - b.low
	z := math.Abs(tilt * width)
	fromEdge, spread := 0.5-z/12, 1.0/12 // the limits near z = 0, where the exact forms lose their digits
	if z > 1e-3 {
		tail := 1 / math.Expm1(z)
		fromEdge, spread = 1/z-tail, max(1/(z*z)-tail*(1+tail), 0)
	}
	if tilt > 0 {
		fromEdge = 1 - fromEdge
	}
	return b.low + width*fromEdge, width * width * spread
}

func (b *bucket) set(mean, variance float64) {
	b.sum, b.squares = b.count*mean, b.count*(mean*mean+max(variance, 0))
}
