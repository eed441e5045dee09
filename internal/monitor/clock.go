package monitor

import (
	"sync/atomic"
	"time"
)

// clock tells wall time that never runs backwards and that small corrections do not disturb, so that rates stay right.
type clock struct {
	began time.Time
	ahead atomic.Int64 // what the wall clock has gained on the monotonic one
}

// The monotonic clock stands still while a laptop sleeps. A gain this large is followed: the model takes it for a gap.
const sleepLeap = 35 * time.Second

// SteadyClock returns the clock by which samples are dated.
func SteadyClock() func() time.Time { return (&clock{began: time.Now()}).now }

func (c *clock) now() time.Time {
	now := time.Now()
	return c.steady(now.Sub(c.began), now.Round(0))
}

func (c *clock) steady(elapsed time.Duration, wall time.Time) time.Time {
	ahead := c.ahead.Load()
	steady := c.began.Round(0).Add(elapsed + time.Duration(ahead))
	if gain := wall.Sub(steady); gain > sleepLeap {
		c.ahead.CompareAndSwap(ahead, ahead+int64(gain))
		return wall
	}
	return steady
}
