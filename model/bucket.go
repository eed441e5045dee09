package model

import "math"

// bucket holds observations above low and up to high. Its sum and squares are estimates.
type bucket struct {
	key                 uint32
	low, high           float64
	count, sum, squares float64
}

// finest is the least deviation, over the mean, that the stored squares can tell from none.
const finest = 1e-3

func (b *bucket) isOpen() bool { return math.IsInf(b.high, 1) }

// isUnsized reports whether no sum has said how far above its bound the open top's observations lie.
func (b *bucket) isUnsized() bool { return b.isOpen() && b.sum/b.count <= b.low*(1+finest) }

func (b *bucket) isPoint() bool {
	_, deviation := b.moments()
	return deviation == 0
}

func (b *bucket) moments() (mean, deviation float64) {
	mean = b.sum / b.count
	variance := b.squares/b.count - mean*mean
	switch {
	case mean <= b.low, b.isUnsized():
		return b.low, 0
	case mean >= b.high, variance < finest*finest*mean*mean, math.IsInf(b.squares, 1): // as a wild sum overflows them
		return min(mean, b.high), 0
	}
	return mean, math.Sqrt(variance)
}

// at returns the value of the bucket's observation of this rank, from 1 to its count.
func (b *bucket) at(rank float64, how Percentiles) float64 {
	if how == Prometheus && b.isOpen() {
		return b.low
	} else if how == Prometheus {
		return b.low + (b.high-b.low)*(rank/b.count)
	}
	mean, deviation := b.moments()
	switch {
	case deviation == 0, b.count <= 1:
		return mean
	case b.count <= 2 && rank <= 1: // two moments settle two values
		return max(mean-deviation, b.low)
	case b.count <= 2:
		return min(mean+deviation, b.high)
	}
	c := b.curve(mean, deviation)
	return min(b.low+c.width*normal(c.centre+c.scale*probit(max(rank-0.5, 0)/b.count)), b.high)
}

// upTo counts the observations that at places at or below x.
func (b *bucket) upTo(x float64, how Percentiles) float64 {
	switch {
	case x < b.low:
		return 0
	case x >= b.high, how == Prometheus && b.isOpen():
		return b.count
	case how == Prometheus:
		return b.count * (x - b.low) / (b.high - b.low)
	}
	mean, deviation := b.moments()
	switch {
	case deviation > 0 && b.count > 2:
		c := b.curve(mean, deviation)
		return min(math.Round(b.count*normal((probit(min((x-b.low)/c.width, 1))-c.centre)/c.scale)), b.count)
	case x >= b.at(b.count, how):
		return b.count
	case x >= b.at(1, how):
		return 1
	}
	return 0
}

// curve is a probit-normal distribution: low + width*normal(centre + scale*Z). By its
// two moments it is even, bell-shaped, or heaped at one edge with a tail, as queue times are.
type curve struct{ width, centre, scale float64 }

// curve has the mean exactly, and the deviation nearly: its variance is an integral
// of exp(-t²/(1+sin(angle))), which has an inverse once the exponent is made a straight line.
func (b *bucket) curve(mean, deviation float64) curve {
	const slope, widestAngle, openWidths = 0.75, 1.5, 100
	width := b.high - b.low
	if b.isOpen() {
		width = openWidths * (mean - b.low + deviation)
	}
	// The middles of n equal slices vary less than the curve does.
	variance := deviation * deviation / (width * width) / (1 - 1/(b.count*b.count))
	t := probit(min(max((mean-b.low)/width, 1e-12), 1-1e-12))
	k := slope*t*t + 1e-9
	sine := math.Sin(min(math.Log1p(2*math.Pi*variance*k*math.Exp(t*t))/k, widestAngle))
	return curve{width, t / math.Sqrt(1-sine), math.Sqrt(sine / (1 - sine))}
}

func normal(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

func probit(share float64) float64 { return math.Sqrt2 * math.Erfinv(2*share-1) }
