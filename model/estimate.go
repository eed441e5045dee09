package model

import "math"

const tiny = 1e-100 // keeps 0/0 away

// arrival is the observations that one scrape added to a bucket.
type arrival struct {
	bucket
	span float64 // log(high/low)
	lean float64 // the log of the density at its top over that at its bottom, before the sum is heeded
}

// estimate fills in the sum and the sum of squares of each bucket that one scrape's observations fell in.
// All that is known of them is their counts and their total. docs/percentiles.md explains the method.
func estimate(arrivals []arrival, total float64) {
	if len(arrivals) == 0 {
		return
	}
	all := 0.0
	for i := range arrivals {
		all += arrivals[i].count
	}
	if n := len(arrivals) - 1; arrivals[n].isOpen() {
		arrivals[n].sizeOpenTop(total-tiltedTotal(arrivals[:n], 0).sum, all)
		arrivals, total = arrivals[:n], total-arrivals[n].sum
	}
	total, usable := feasible(arrivals, total)
	switch {
	case !usable:
		for i := range arrivals {
			arrivals[i].set(arrivals[i].tilted(0))
		}
	case len(arrivals) == 1:
		a := &arrivals[0]
		mean := total / a.count
		a.set(mean, a.varianceAt(mean)*max(1-1/a.count, 0)*a.closeness(all))
	default:
		leanToNeighbours(arrivals, total)
		if len(arrivals) == 2 && arrivals[0].high == arrivals[1].low && arrivals[0].high > 0 {
			leanTogether(arrivals, total)
		}
		tilt, t := solveTilt(arrivals, total)
		for i := range arrivals {
			a := &arrivals[i]
			mean, variance := a.tilted(tilt)
			share := variance / (t.variance + tiny) // of what the total settles, for each observation
			a.set(mean+share*(total-t.sum), variance*(1-share)*a.closeness(all))
		}
	}
}

// sizeOpenTop gives the last bucket what the others leave of the total, or its bound if that is too little.
func (a *arrival) sizeOpenTop(rest, all float64) {
	mean := a.low
	if rest > a.low*a.count {
		mean = rest / a.count
	}
	deviation := min(mean-a.low, mean/2)
	a.set(mean, deviation*deviation*max(1-1/a.count, 0)*a.closeness(all))
}

// feasible returns the nearest total that the buckets can hold. One that misses by
// more than rounding would, as when a page's _sum trails its _count, is of no use.
func feasible(arrivals []arrival, total float64) (nearest float64, usable bool) {
	const rounding = 0.05 // of a bucket's width
	var least, most, count float64
	for i := range arrivals {
		a := &arrivals[i]
		least, most, count = least+a.count*a.low, most+a.count*a.high, count+a.count
	}
	nearest = min(max(total, least), most)
	return nearest, math.Abs(total-nearest) < rounding*(most-least)/count
}

// leanToNeighbours slopes each bucket's density, on a log scale, as the counts on its two sides do.
func leanToNeighbours(arrivals []arrival, total float64) {
	const unseen = 0.5 // what an empty bucket counts as
	even := tiltedTotal(arrivals, 0)
	for i := range arrivals {
		a := &arrivals[i]
		if a.low == 0 {
			continue
		}
		below, above := unseen, unseen
		if i > 0 && arrivals[i-1].high == a.low {
			below += arrivals[i-1].countOver(a.span)
		}
		if i+1 < len(arrivals) && arrivals[i+1].low == a.high {
			above += arrivals[i+1].countOver(a.span)
		}
		a.lean = math.Log(above/below)/2 - a.span
	}
	trust := tiltedTotal(arrivals, 0).chanceAgainst(even, total)
	for i := range arrivals {
		arrivals[i].lean *= trust
	}
}

// leanTogether allows for observations in two adjacent buckets being one tight bunch across their bound, as a batch is.
func leanTogether(pair []arrival, total float64) {
	const reach = 0.1 // of the bound
	lower, upper, apart := &pair[0], &pair[1], tiltedTotal(pair, 0)
	up, down := (lower.high-lower.low)/(reach*lower.high), (upper.high-upper.low)/(reach*upper.low)
	lower.lean, upper.lean = lower.lean+up, upper.lean-down
	doubt := 1 - tiltedTotal(pair, 0).chanceAgainst(apart, total)
	lower.lean, upper.lean = lower.lean-doubt*up, upper.lean+doubt*down
}

// countOver is how many observations a bucket of that span would hold at this one's density.
func (a *arrival) countOver(span float64) float64 {
	if a.low == 0 {
		return a.count
	}
	return a.count * span / a.span
}

// closeness scales the variance: what is wide spills over, so observations that all
// fall in one bucket are taken to lie half as far apart. Nothing can spill below 0.
func (a *arrival) closeness(all float64) float64 {
	if a.low == 0 {
		return 1
	}
	share := a.count / all
	return 1 - 0.75*share*share*share*share
}

// expectation is the total that some densities give, and its variance.
type expectation struct{ sum, variance float64 }

// surprise is half the square of how many deviations away a total is.
func (e expectation) surprise(total float64) float64 {
	return (total - e.sum) * (total - e.sum) / (2*e.variance + tiny)
}

// chanceAgainst weighs two guesses by how well each explains the total.
func (e expectation) chanceAgainst(other expectation, total float64) float64 {
	return 1 / (1 + math.Exp(e.surprise(total)-other.surprise(total)))
}

// solveTilt finds, by Newton's method, the slope that all densities need besides their lean for the total to come out.
func solveTilt(arrivals []arrival, total float64) (tilt float64, e expectation) {
	const tolerance, mostRounds = 0.01, 40
	from, to := math.Inf(-1), math.Inf(1)
	for round := 0; ; round++ {
		if e = tiltedTotal(arrivals, tilt); e.surprise(total) < tolerance || e.variance == 0 || round == mostRounds {
			return tilt, e
		}
		if e.sum < total {
			from = tilt
		} else {
			to = tilt
		}
		if tilt += (total - e.sum) / e.variance; tilt < from || tilt > to {
			tilt = (from + to) / 2
		}
	}
}

func tiltedTotal(arrivals []arrival, tilt float64) (e expectation) {
	for i := range arrivals {
		mean, variance := arrivals[i].tilted(tilt)
		e.sum, e.variance = e.sum+arrivals[i].count*mean, e.variance+arrivals[i].count*variance
	}
	return e
}

// tilted returns the mean and variance of a density that grows about as exp(tilt*x), on top of its lean.
// The curve is a cheap stand-in for the exponential's, with the same slope at 0; the variance is its derivative.
func (a *arrival) tilted(tilt float64) (mean, variance float64) {
	width := a.high - a.low
	z := tilt*width + a.lean
	mean = a.low + width*(1+z/(math.Sqrt(z*z+9)+3))/2
	return mean, a.varianceAt(mean)
}

// varianceAt is that of an even spread for a mean in the middle, and falls to 0 at the edges.
func (b *bucket) varianceAt(mean float64) float64 {
	below, above := (mean-b.low)*(mean-b.low), (b.high-mean)*(b.high-mean)
	return below * above / (1.5*(below+above) + tiny)
}

func (b *bucket) set(mean, variance float64) {
	mean = min(max(mean, b.low), b.high)
	b.sum, b.squares = b.count*mean, b.count*(mean*mean+max(variance, 0))
}
