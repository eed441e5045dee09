package sim

import "math"

// A cycle is an episode that recurs. The zero cycle never happens.
type cycle struct {
	first, period, length float64
}

// delayed returns the cycle put off by a fraction of its period.
func (c cycle) delayed(fraction float64) cycle {
	c.first += fraction * c.period
	return c
}

// latest returns how many episodes have begun by t, and when the last one began.
func (c cycle) latest(t float64) (count int, began float64) {
	if c.period == 0 || t < c.first {
		return 0, 0
	}
	earlier := math.Floor((t - c.first) / c.period)
	return int(earlier) + 1, c.first + earlier*c.period
}

// remaining is how long the episode under way at t has left, or 0.
func (c cycle) remaining(t float64) float64 {
	count, began := c.latest(t)
	if count == 0 {
		return 0
	}
	return max(0, began+c.length-t)
}
