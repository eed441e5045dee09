package canvas

import (
	"image/color"

	"github.com/charmbracelet/x/ansi"
)

// Style is how a cell looks. A nil colour is the terminal's own.
type Style struct {
	Foreground, Background        color.Color
	Bold, Dim, Underline, Reverse bool
}

// Blend moves the foreground a share of the way to another colour. It reports
// false for palette colours, whose look only the terminal knows.
func (s Style) Blend(to color.Color, share float64) (Style, bool) {
	a, fromRGB := s.Foreground.(color.RGBA)
	b, toRGB := to.(color.RGBA)
	if !fromRGB || !toRGB {
		return s, false
	}
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + share*(float64(b)-float64(a))) }
	s.Foreground = color.RGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 0xff}
	return s, true
}

// sequence is the escape sequence that sets the style, whatever the one before it was.
func (s Style) sequence() string {
	sgr := ansi.Style{}.Reset()
	if s.Bold {
		sgr = sgr.Bold()
	}
	if s.Dim {
		sgr = sgr.Faint()
	}
	if s.Underline {
		sgr = sgr.Underline(true)
	}
	if s.Reverse {
		sgr = sgr.Reverse(true)
	}
	if s.Foreground != nil {
		sgr = sgr.ForegroundColor(s.Foreground)
	}
	if s.Background != nil {
		sgr = sgr.BackgroundColor(s.Background)
	}
	return sgr.String()
}
