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

	Low, Middle, High, Empty canvas.Style
}

// Where a meter has turned wholly to its middle and high styles.
const (
	middleShare = 0.75
	highShare   = 0.9
)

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
		style := m.styleAt(float64(x+1) / width)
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

func (m Meter) styleAt(position float64) canvas.Style {
	style := m.High
	switch {
	case position < middleShare:
		// Squared, so that a half-full meter still looks calm.
		way := position / middleShare
		style, _ = m.Low.Blend(m.Middle.Foreground, way*way)
	case position < highShare:
		style, _ = m.Middle.Blend(m.High.Foreground, (position-middleShare)/(highShare-middleShare))
	}
	return style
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

// Sparkline draws values across the canvas's first row, from 0 to their peak.
func Sparkline(c canvas.Canvas, values []float64, style canvas.Style) {
	// Taller blocks would merge with the row above.
	const levels = 6
	// Solid blocks outshine everything else unless they are toned down.
	style, blended := style.Blend(style.Background, 0.35)
	style.Dim = !blended
	for x, level := range (Series{Values: values}).levels(c.Width(), levels, Peak(values)) {
		switch {
		case level < 0:
		case c.ASCII():
			c.Set(x, 0, rune("_.-=*#"[level]), style)
		default:
			c.Set(x, 0, runes.LowerBlockOne+rune(level), style)
		}
	}
}
