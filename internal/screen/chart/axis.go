package chart

import (
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
)

const day = 24 * time.Hour

var tickSpacings = []time.Duration{
	5 * time.Second, 10 * time.Second, 20 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 4 * day,
}

// A longer range has enough whole minutes to label.
const longestShortRange = 90 * time.Second

func (p Plot) drawValueAxis(c canvas.Canvas) {
	label := func(y int, value float64) {
		text := p.Label(value)
		c.Text(max(c.Width()-canvas.Width(text), 0), y, text, p.AxisStyle)
	}
	if c.Height() > 1 {
		label(c.Height()-1, p.Bottom)
	}
	if c.Height() >= 5 {
		label(c.Height()/2, (p.Top+p.Bottom)/2)
	}
	label(0, p.Top)
}

// drawTimeAxis centres labels on round times of the local clock.
func (p Plot) drawTimeAxis(c canvas.Canvas) {
	for _, spacing := range tickSpacings {
		layout, span := " 15:04 ", p.To.Sub(p.From)
		if spacing < time.Minute {
			layout = " 15:04:05 "
		}
		if spacing.Seconds()*float64(c.Width()) < span.Seconds()*float64(len(layout)) || spacing < time.Minute && span > longestShortRange {
			continue
		}
		for tick := p.From; tick.Before(p.To); {
			tick = nextTick(tick, spacing)
			text := tick.Format(layout)
			if tick.Hour() == 0 && spacing >= time.Hour {
				text = tick.Format(" Mon ")
			}
			x, ok := p.column(tick, c.Width())
			if x -= len(text) / 2; ok && x >= 0 && x+len(text) <= c.Width() {
				c.Text(x, 0, text, p.AxisStyle)
			}
		}
		return
	}
}

func nextTick(after time.Time, spacing time.Duration) time.Time {
	_, seconds := after.Zone()
	offset := time.Duration(seconds) * time.Second
	return after.Add(offset).Truncate(spacing).Add(spacing - offset)
}

func (p Plot) column(t time.Time, width int) (int, bool) {
	if t.Before(p.From) || t.After(p.To) || !p.To.After(p.From) {
		return 0, false
	}
	return min(int(float64(width)*t.Sub(p.From).Seconds()/p.To.Sub(p.From).Seconds()), width-1), true
}
