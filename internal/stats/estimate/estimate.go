// Package estimate places a histogram's observations inside their buckets, and reads percentiles back out.
//
// A scrape gives only the increase of each bucket and of _sum. [Place] turns those into a sum and a sum of squares for
// each bucket. Buckets then merge by addition, and a [Histogram] of them gives the value at any rank.
// docs/percentiles.md explains the method and gives its error.
package estimate

import "math"

// tiny is added to a denominator, so that 0/0 is 0.
const tiny = 1e-100

// Arrival is the observations that one scrape added to a bucket.
//
// Their density inside the bucket is taken to be about exponential. Its slope has two parts: the lean, which is the
// bucket's own and comes from its neighbours' counts, and the tilt, which all buckets share and which makes the sum come out.
type Arrival struct {
	Bucket
	LogWidth float64 // log(High/Low), which the caller works out once for each bucket

	lean float64 // log(density at High / density at Low)
}

// Place fills in the Sum and Squares of the buckets that one scrape's observations fell in.
// The arrivals are in order of their bounds, and total is the increase of _sum.
func Place(arrivals []Arrival, total float64) {
	if len(arrivals) == 0 {
		return
	}
	allCount := 0.0
	for i := range arrivals {
		allCount += arrivals[i].Count
	}
	if top := &arrivals[len(arrivals)-1]; top.IsOpen() {
		arrivals = arrivals[:len(arrivals)-1]
		top.placeInOpenTop(total-expect(arrivals, 0).sum, allCount)
		total -= top.Sum
	}
	total, usable := nearestFeasible(arrivals, total)
	switch {
	case !usable:
		for i := range arrivals {
			arrivals[i].setMoments(arrivals[i].tilted(0))
		}
	case len(arrivals) == 1:
		only := &arrivals[0]
		mean := total / only.Count
		only.setMoments(mean, only.varianceAt(mean)*max(1-1/only.Count, 0)*only.narrowing(allCount))
	default:
		placeInSeveral(arrivals, total, allCount)
	}
}

// placeInSeveral shares a total out among two or more closed buckets.
func placeInSeveral(arrivals []Arrival, total, allCount float64) {
	leanToNeighbours(arrivals, total)
	isAdjacentPair := len(arrivals) == 2 && arrivals[0].High == arrivals[1].Low
	if isAdjacentPair && arrivals[0].High > 0 {
		leanTogether(arrivals, total)
	}
	tilt, expected := solveTilt(arrivals, total)
	for i := range arrivals {
		a := &arrivals[i]
		mean, variance := a.tilted(tilt)
		// What the tilt leaves unexplained goes to the observations in proportion to their variance.
		share := variance / (expected.variance + tiny)
		a.setMoments(mean+share*(total-expected.sum), variance*(1-share)*a.narrowing(allCount))
	}
}

// placeInOpenTop gives the +Inf bucket the rest of the total. If that is too little, its observations lie at its bound.
func (a *Arrival) placeInOpenTop(rest, allCount float64) {
	mean := a.Low
	if rest > a.Low*a.Count {
		mean = rest / a.Count
	}
	deviation := min(mean-a.Low, mean/2)
	a.setMoments(mean, deviation*deviation*max(1-1/a.Count, 0)*a.narrowing(allCount))
}

// nearestFeasible returns the nearest total that the buckets can hold. A total that misses by
// more than rounding would, as when a page's _sum trails its _count, is not usable.
func nearestFeasible(arrivals []Arrival, total float64) (nearest float64, usable bool) {
	const rounding = 0.05 // of the buckets' mean width
	var least, most, count float64
	for i := range arrivals {
		a := &arrivals[i]
		least += a.Count * a.Low
		most += a.Count * a.High
		count += a.Count
	}
	nearest = min(max(total, least), most)
	return nearest, math.Abs(total-nearest) < rounding*(most-least)/count
}

// leanToNeighbours slopes each bucket's density towards the neighbour that has more observations, on a log scale.
// The slopes are kept only as far as they explain the total better than flat densities do.
func leanToNeighbours(arrivals []Arrival, total float64) {
	const prior = 0.5 // added to each neighbour's count, since it may be 0
	flat := expect(arrivals, 0)
	for i := range arrivals {
		a := &arrivals[i]
		if a.Low == 0 {
			continue
		}
		below, above := prior, prior
		if i > 0 && arrivals[i-1].High == a.Low {
			below += arrivals[i-1].countOver(a.LogWidth)
		}
		if i+1 < len(arrivals) && arrivals[i+1].Low == a.High {
			above += arrivals[i+1].countOver(a.LogWidth)
		}
		a.lean = math.Log(above/below)/2 - a.LogWidth
	}
	trust := expect(arrivals, 0).chanceAgainst(flat, total)
	for i := range arrivals {
		arrivals[i].lean *= trust
	}
}

// leanTogether slopes two adjacent buckets towards their shared bound. The requests of one batch have
// nearly the same latency, and can lie on both sides of a bound. It too is kept only as far as it explains the total.
func leanTogether(pair []Arrival, total float64) {
	const reach = 0.1 // how far from the bound such a bunch lies, as a share of the bound
	lower, upper := &pair[0], &pair[1]
	apart := expect(pair, 0)
	up := (lower.High - lower.Low) / (reach * lower.High)
	down := (upper.High - upper.Low) / (reach * upper.Low)
	lower.lean += up
	upper.lean -= down

	doubt := 1 - expect(pair, 0).chanceAgainst(apart, total)
	lower.lean -= doubt * up
	upper.lean += doubt * down
}

// countOver is how many observations a bucket of another width would hold at this one's density.
func (a *Arrival) countOver(logWidth float64) float64 {
	if a.Low == 0 {
		return a.Count
	}
	return a.Count * logWidth / a.LogWidth
}

// narrowing is a factor for the variance. A wide spread would have spilt into the next buckets, so observations
// that all fall in one bucket are taken to lie half as far apart. The first bucket is exempt: nothing can spill below 0.
func (a *Arrival) narrowing(allCount float64) float64 {
	if a.Low == 0 {
		return 1
	}
	share := a.Count / allCount
	return 1 - 0.75*share*share*share*share
}

// expectation is the total that some densities predict, and its variance.
type expectation struct{ sum, variance float64 }

// expect returns what the arrivals' densities predict at a tilt.
func expect(arrivals []Arrival, tilt float64) (e expectation) {
	for i := range arrivals {
		mean, variance := arrivals[i].tilted(tilt)
		e.sum += arrivals[i].Count * mean
		e.variance += arrivals[i].Count * variance
	}
	return e
}

// surprise is z²/2, where z is the number of standard deviations between the prediction and the real total.
func (e expectation) surprise(total float64) float64 {
	return (total - e.sum) * (total - e.sum) / (2*e.variance + tiny)
}

// chanceAgainst is the probability that this prediction, and not the other, is behind the total.
func (e expectation) chanceAgainst(other expectation, total float64) float64 {
	return 1 / (1 + math.Exp(e.surprise(total)-other.surprise(total)))
}

// solveTilt finds the tilt at which the densities predict the total, by Newton's method with bisection as a fallback.
func solveTilt(arrivals []Arrival, total float64) (tilt float64, e expectation) {
	const tolerance, mostRounds = 0.01, 40
	low, high := math.Inf(-1), math.Inf(1)
	for round := 0; ; round++ {
		e = expect(arrivals, tilt)
		if e.surprise(total) < tolerance || e.variance == 0 || round == mostRounds {
			return tilt, e
		}
		if e.sum < total {
			low = tilt
		} else {
			high = tilt
		}
		tilt += (total - e.sum) / e.variance
		if tilt < low || tilt > high {
			tilt = (low + high) / 2
		}
	}
}

// tilted returns the mean and variance of one observation whose density grows about as exp(tilt*x), on top of the lean.
// The mean is a cheap approximation of the exponential's, with the same slope at a tilt of 0.
func (a *Arrival) tilted(tilt float64) (mean, variance float64) {
	width := a.High - a.Low
	z := tilt*width + a.lean
	mean = a.Low + width*(1+z/(math.Sqrt(z*z+9)+3))/2
	return mean, a.varianceAt(mean)
}

// varianceAt is that of a uniform density for a mean in the middle of the bucket, and falls to 0 at its bounds.
func (b *Bucket) varianceAt(mean float64) float64 {
	below := (mean - b.Low) * (mean - b.Low)
	above := (b.High - mean) * (b.High - mean)
	return below * above / (1.5*(below+above) + tiny)
}

func (b *Bucket) setMoments(mean, variance float64) {
	mean = min(max(mean, b.Low), b.High)
	b.Sum = b.Count * mean
	b.Squares = b.Count * (mean*mean + max(variance, 0))
}
