package chart

import (
	"cmp"
	"math"

	"github.com/NimbleMarkets/ntcharts/canvas/runes"

	"github.com/llmtop/llmtop/internal/screen/canvas"
)

// Meter is a bar from 0 to Value, with a tick at Worst.
type Meter struct {
	Value, Worst float64
	Full         float64 // the value that fills the bar; 0 means 1

	Ramp  canvas.Ramp // from empty to full
	Empty canvas.Style
}

// Draw draws the meter across the canvas's first row.
func (m Meter) Draw(c canvas.Canvas) {
	width := float64(c.Width())
	cells := func(value float64) int {
		if !known(value) {
			return 0
		}
		return int(math.Round(share(value, cmp.Or(m.Full, 1)) * width))
	}
	filled, worst := cells(m.Value), cells(m.Worst)
	for x := range c.Width() {
		style := m.Ramp.At((float64(x) + 0.5) / width)
		switch {
		case x < filled:
			c.Set(x, 0, '■', style)
		case x == worst-1 && c.ASCII():
			c.Set(x, 0, '|', style)
		case x == worst-1:
			c.Set(x, 0, runes.LineVerticalHeavy, style)
		default:
			c.Set(x, 0, '·', m.Empty)
		}
	}
}

// Segment is one stretch of a stacked bar.
type Segment struct {
	Value float64
	Glyph rune
	Style canvas.Style
}

// Stack shares the canvas's first row out between segments, in proportion to their values.
func Stack(c canvas.Canvas, segments []Segment) {
	ends := make([]float64, len(segments))
	total := 0.0
	for i, segment := range segments {
		if known(segment.Value) {
			total += max(segment.Value, 0)
		}
		ends[i] = total
	}
	left := 0
	for i, segment := range segments {
		right := int(math.Round(share(ends[i], total) * float64(c.Width())))
		c.Sub(left, 0, right-left, 1).Fill(segment.Glyph, segment.Style)
		left = right
	}
}

// Sparkline draws values across the canvas's first row, from 0 to their peak. The ramp goes from low to high.
func Sparkline(c canvas.Canvas, values []float64, ramp canvas.Ramp) {
	// Taller blocks would merge with the row above.
	const levels = 6
	for x, level := range (Series{Values: values}).levels(c.Width(), levels, Scale{Top: Peak(values)}) {
		style := ramp.At(float64(level) / levels)
		switch {
		case level < 0:
		case c.ASCII():
			c.Set(x, 0, rune("_.-=*#"[level]), style)
		default:
			c.Set(x, 0, runes.LowerBlockOne+rune(level), style)
		}
	}
}
