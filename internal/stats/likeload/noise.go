package likeload

import "math"

// One request's latency is much like the next one's, and one step's like the next step's. So noise is
// measured between a few long runs of steps, which are nearly independent: the method of batch means.
const mostBatches = 8

// Student's t for 99.5% on two sides, by degrees of freedom from 1. It is that strict because a verdict makes a dozen tests.
var criticalT = [2 * (mostBatches - 1)]float64{
	127.3, 14.09, 7.453, 5.598, 4.773, 4.317, 4.029, 3.833, 3.690, 3.581, 3.497, 3.428, 3.372, 3.326,
}

// Mean is a figure's mean over a step, and the number of observations behind it. A weight of 0 says that there is none.
type Mean struct{ Value, Weight float64 }

// Difference is one figure in two periods. A mean is NaN if its period has no observation.
type Difference struct {
	This, Against float64
	margin        float64 // of the logarithm of their ratio
}

// Margin is the share by which the larger must exceed the smaller to be real. It is +Inf if there is too little to go by.
func (d Difference) Margin() float64 { return math.Expm1(d.margin) }

// IsReal reports whether the difference is beyond noise.
func (d Difference) IsReal() bool { return math.Abs(math.Log(d.This/d.Against)) > d.margin }

// differ applies Welch's test to the logarithms of two means.
func differ(this, against []Mean) Difference {
	d := Difference{This: pool(this).Value, Against: pool(against).Value, margin: math.Inf(1)}
	if min(len(this), len(against)) < FewestSteps {
		return d
	}
	ours, ourFreedom := relativeVariance(this)
	theirs, theirFreedom := relativeVariance(against)
	variance := ours + theirs
	if variance == 0 {
		d.margin = 0
		return d
	}
	freedom := variance * variance / (ours*ours/ourFreedom + theirs*theirs/theirFreedom)
	d.margin = criticalT[min(max(int(freedom), 1), len(criticalT))-1] * math.Sqrt(variance)
	return d
}

func pool(means []Mean) Mean {
	var sum, weight float64
	for _, m := range means {
		sum += m.Value * m.Weight
		weight += m.Weight
	}
	return Mean{Value: sum / weight, Weight: weight}
}

// relativeVariance is that of the pooled mean, over its square.
func relativeVariance(means []Mean) (variance, freedom float64) {
	whole, batches := pool(means), min(len(means), mostBatches)
	freedom = float64(batches - 1)
	if whole.Value == 0 {
		return 0, freedom
	}
	for i := range batches {
		batch := pool(means[i*len(means)/batches : (i+1)*len(means)/batches])
		pull := (batch.Value/whole.Value - 1) * batch.Weight / whole.Weight
		variance += pull * pull
	}
	return variance * float64(batches) / freedom, freedom
}
