package chart

import (
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
)

const day = 24 * time.Hour

var tickSpacings = []time.Duration{
	5 * time.Second, 10 * time.Second, 20 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 4 * day,
}

// A longer range has enough whole minutes to label.
const longestShortRange = 90 * time.Second

func (p Plot) drawValueAxis(c canvas.Canvas) {
	label := func(y int, value float64) {
		text := p.Label(value)
		c.Row(y).Fill(' ', p.AxisStyle)
		c.Text(max(c.Width()-canvas.Width(text), 0), y, text, p.AxisStyle)
	}
	if p.Log {
		decades := int(math.Round(math.Log10(p.Top / p.Bottom)))
		if decades >= c.Height() {
			decades = 1 // two in a row would leave it unclear which is meant
		}
		for decade := range decades {
			value := p.Bottom * math.Pow10(decade)
			label(p.row(value, c.Height()), value)
		}
	} else if c.Height() > 1 {
		label(c.Height()-1, p.Bottom)
	}
	if c.Height() >= 5 && !p.Log {
		middle := (p.Top + p.Bottom) / 2
		label(p.row(middle, c.Height()), middle)
	}
	label(0, p.Top)
}

// drawTimeAxis draws the spans, and centres labels on round times of the local clock. A label gives way to a span's sign.
func (p Plot) drawTimeAxis(c canvas.Canvas) {
	columns := p.spanColumns(c.Width())
	for x, column := range columns {
		if column.span != nil {
			c.Set(x, 0, column.glyph(), column.span.Style)
		}
	}
	spacing, fits := tickSpacing(p.To.Sub(p.From), c.Width())
	if !fits {
		return
	}
	for tick := p.From; tick.Before(p.To); {
		tick = nextTick(tick, spacing)
		text := tick.Format(tickLayout(spacing))
		if tick.Hour() == 0 && spacing >= time.Hour {
			text = tick.Format(" Mon ")
		}
		centre, inRange := p.column(tick, c.Width())
		x := centre - len(text)/2
		if !inRange || x < 0 || x+len(text) > c.Width() {
			continue
		}
		under := columns[x : x+len(text)]
		if slices.ContainsFunc(under, func(column spanColumn) bool { return column.isFirst }) {
			continue
		}
		style := p.AxisStyle
		if span := under[len(under)/2].span; span != nil {
			style = span.Style
		}
		c.Text(x, 0, text, style)
	}
}

// tickSpacing is the shortest spacing that leaves some of the axis between its labels.
func tickSpacing(span time.Duration, width int) (spacing time.Duration, fits bool) {
	for _, spacing := range tickSpacings {
		if spacing < time.Minute && span > longestShortRange {
			continue
		}
		labelWidth := len(tickLayout(spacing)) + 2
		if spacing.Seconds()*float64(width) >= span.Seconds()*float64(labelWidth) {
			return spacing, true
		}
	}
	return 0, false
}

func tickLayout(spacing time.Duration) string {
	if spacing < time.Minute {
		return " 15:04:05 "
	}
	return " 15:04 "
}

func nextTick(after time.Time, spacing time.Duration) time.Time {
	_, seconds := after.Zone()
	offset := time.Duration(seconds) * time.Second
	return after.Add(offset).Truncate(spacing).Add(spacing - offset)
}

// column is where a time lies on the axis. It reports false for a time outside the plot.
func (p Plot) column(t time.Time, width int) (int, bool) {
	if t.Before(p.From) || t.After(p.To) || !p.To.After(p.From) {
		return 0, false
	}
	return min(int(float64(width)*t.Sub(p.From).Seconds()/p.To.Sub(p.From).Seconds()), width-1), true
}
