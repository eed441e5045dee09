// Package chart draws plots, histograms, heatmaps, meters and sparklines on a canvas, in braille and
// blocks or in ASCII. A value that is NaN or infinite is unknown: it leaves a gap.
package chart

import "math"

// roundTops are the leading digits of an axis's top. Their halves are round too.
var roundTops = []float64{1, 1.2, 1.6, 2, 3, 4, 6, 8}

// The limits keep the arithmetic on a scale finite.
const (
	smallestTop = 1e-9
	largestTop  = 1e300
)

func known(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// Peak is the largest known value, and 0 if none is larger.
func Peak(values []float64) float64 {
	peak := 0.0
	for _, value := range values {
		if known(value) {
			peak = max(peak, value)
		}
	}
	return peak
}

// Top is a round upper end for an axis that has to show peak. It stays at
// previous while that is a fair fit, so that the axis does not jitter.
func Top(peak, previous float64) float64 {
	if !known(peak) || peak < smallestTop {
		peak = smallestTop
	}
	stillFits := known(previous) && peak <= previous && peak > previous/2
	if stillFits {
		return previous
	}
	peak = min(peak, largestTop)
	magnitude := math.Pow(10, math.Floor(math.Log10(peak)))
	for _, digits := range roundTops {
		if digits*magnitude >= peak {
			return digits * magnitude
		}
	}
	return 10 * magnitude
}

// BinaryTop is Top for bytes: the next power of two.
func BinaryTop(peak float64) float64 { return math.Exp2(math.Ceil(math.Log2(peak))) }

// Bottom is a round lower end for an axis that has to show values: 0 unless one is negative.
func Bottom(values []float64) float64 {
	bottom := 0.0
	for _, value := range values {
		if known(value) && value < bottom {
			bottom = -Top(-value, 0)
		}
	}
	return bottom
}

// share is value's part of top, from 0 to 1.
func share(value, top float64) float64 {
	if ratio := value / top; ratio > 0 {
		return min(ratio, 1)
	}
	return 0
}

// Scale is the value axis of a plot.
type Scale struct {
	Bottom, Top float64 // Bottom is 0 or less, unless the scale is logarithmic
	Log         bool
}

// LogScale runs between the powers of ten around two values above 0.
func LogScale(least, peak float64) Scale {
	const mostDecades = 6
	top := math.Ceil(math.Log10(min(peak, largestTop)))
	bottom := max(min(math.Floor(math.Log10(least)), top-1), top-mostDecades)
	return Scale{Bottom: math.Pow(10, bottom), Top: math.Pow(10, top), Log: true}
}

// height is how far up the scale a value lies, from 0 to 1.
func (s Scale) height(value float64) float64 {
	if s.Log {
		return share(math.Log(value/s.Bottom), math.Log(s.Top/s.Bottom))
	}
	return share(value-s.Bottom, s.Top-s.Bottom)
}

// row is that of so many in which a line at a value is drawn, counted from the top.
func (s Scale) row(value float64, rows int) int {
	const dotsARow = 4
	return rows - 1 - int(math.Round(s.height(value)*float64(dotsARow*rows-1)))/dotsARow
}
