package monitor

import (
	"testing"
	"time"
)

func TestTheClockIgnoresStepsAndFollowsSleep(t *testing.T) {
	began := time.Unix(1_800_000_000, 0)
	c := &clock{began: began}
	for _, step := range []struct{ elapsed, wall, want time.Duration }{
		{time.Second, time.Second, time.Second},
		{2 * time.Second, -time.Hour, 2 * time.Second},
		{3 * time.Second, 5 * time.Second, 3 * time.Second},
		{4 * time.Second, time.Hour, time.Hour},
		{5 * time.Second, time.Hour + time.Second, time.Hour + time.Second},
	} {
		if got := c.steady(step.elapsed, began.Add(step.wall)).Sub(began); got != step.want {
			t.Errorf("after %s, with the wall clock at %s, it reads %s; want %s", step.elapsed, step.wall, got, step.want)
		}
	}
}
