package estimate

import "math"

// Method is a way to place observations inside a bucket.
type Method uint8

// The methods.
const (
	Sharp  Method = iota // by the bucket's Sum and Squares
	Linear               // evenly, as Prometheus's histogram_quantile does
)

// Bucket holds the observations above Low and up to High.
type Bucket struct {
	Key          uint32 // the caller's own; this package only carries it along
	Low, High    float64
	Count        float64
	Sum, Squares float64 // of the observations, as Place estimates them
}

// precision is the least deviation, as a share of the mean, that Squares can tell from 0 once it is stored as a float32.
const precision = 1e-3

// IsOpen reports whether it is the top bucket, whose High is +Inf.
func (b *Bucket) IsOpen() bool { return math.IsInf(b.High, 1) }

// IsUnsized reports whether it is the top bucket, and no _sum has said how far above Low its observations lie.
func (b *Bucket) IsUnsized() bool { return b.IsOpen() && b.Sum/b.Count <= b.Low*(1+precision) }

// IsPoint reports whether all its observations have one value.
func (b *Bucket) IsPoint() bool {
	_, deviation := b.moments()
	return deviation == 0
}

func (b *Bucket) moments() (mean, deviation float64) {
	mean = b.Sum / b.Count
	variance := b.Squares/b.Count - mean*mean
	overflowed := math.IsInf(b.Squares, 1) // after a wildly large _sum
	switch {
	case mean <= b.Low, b.IsUnsized():
		return b.Low, 0
	case mean >= b.High, variance < precision*precision*mean*mean, overflowed:
		return min(mean, b.High), 0
	}
	return mean, math.Sqrt(variance)
}

// valueAt returns the bucket's observation of a rank from 1 to its Count.
func (b *Bucket) valueAt(rank float64, method Method) float64 {
	if method == Linear {
		if b.IsOpen() {
			return b.Low
		}
		return b.Low + (b.High-b.Low)*(rank/b.Count)
	}
	mean, deviation := b.moments()
	switch {
	case deviation == 0, b.Count <= 1:
		return mean
	case b.Count <= 2 && rank <= 1: // two observations lie one deviation either side of their mean
		return max(mean-deviation, b.Low)
	case b.Count <= 2:
		return min(mean+deviation, b.High)
	}
	c := b.fitCurve(mean, deviation)
	z := probit(max(rank-0.5, 0) / b.Count)
	return min(b.Low+c.width*normalCDF(c.centre+c.scale*z), b.High)
}

// CountUpTo returns how many of the bucket's observations lie at or below x. It is the inverse of valueAt.
func (b *Bucket) CountUpTo(x float64, method Method) float64 {
	switch {
	case x < b.Low:
		return 0
	case x >= b.High, method == Linear && b.IsOpen():
		return b.Count
	case method == Linear:
		return b.Count * (x - b.Low) / (b.High - b.Low)
	}
	mean, deviation := b.moments()
	switch {
	case deviation > 0 && b.Count > 2:
		c := b.fitCurve(mean, deviation)
		z := (probit(min((x-b.Low)/c.width, 1)) - c.centre) / c.scale
		return min(math.Round(b.Count*normalCDF(z)), b.Count)
	case x >= b.valueAt(b.Count, method):
		return b.Count
	case x >= b.valueAt(1, method):
		return 1
	}
	return 0
}

// curve is a probit-normal distribution: Low + width*normalCDF(centre + scale*Z), for a standard normal Z.
// It can be uniform, bell-shaped, or heaped at one bound with a tail, as queue times are.
type curve struct{ width, centre, scale float64 }

// fitCurve returns the curve that has a mean exactly, and a deviation nearly.
//
// With t = probit(mean), a curve's variance is the integral of exp(-t²/(1+sin(a)))/2π for a from 0 to some angle, which
// sets its scale. The exponent is replaced by a straight line, so that the integral can be solved for that angle.
func (b *Bucket) fitCurve(mean, deviation float64) curve {
	const (
		lineSlope   = 0.75 // of that line, over t²
		widestAngle = 1.5  // just under π/2, where the scale is infinite
		openWidths  = 100  // the top bucket is taken to end this many times further out than its observations
	)
	width := b.High - b.Low
	if b.IsOpen() {
		width = openWidths * (mean - b.Low + deviation)
	}
	// valueAt puts n observations at the middles of n equally likely intervals. Those vary less than the curve itself does.
	variance := deviation * deviation / (width * width) / (1 - 1/(b.Count*b.Count))
	t := probit(min(max((mean-b.Low)/width, 1e-12), 1-1e-12))
	k := lineSlope*t*t + 1e-9
	angle := math.Log1p(2*math.Pi*variance*k*math.Exp(t*t)) / k
	sine := math.Sin(min(angle, widestAngle))
	return curve{width: width, centre: t / math.Sqrt(1-sine), scale: math.Sqrt(sine / (1 - sine))}
}

func normalCDF(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

// probit is the inverse of normalCDF.
func probit(share float64) float64 { return math.Sqrt2 * math.Erfinv(2*share-1) }
