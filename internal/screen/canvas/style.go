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

// Ramp is a gradient. It has one style where the terminal has no colours for more.
type Ramp []Style

// At is the style a share of the way along the ramp.
func (r Ramp) At(share float64) Style {
	if len(r) == 0 {
		return Style{}
	}
	return r[max(min(int(share*float64(len(r))), len(r)-1), 0)]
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

// styleID is a style's place in its canvas's table.
type styleID uint32

const unstyled styleID = 0

// styleTable holds each style of a canvas once.
type styleTable struct {
	all  []Style
	ids  map[Style]styleID
	last styleID // neighbouring cells mostly share a style
}

func newStyleTable() *styleTable {
	return &styleTable{all: []Style{unstyled: {}}, ids: map[Style]styleID{{}: unstyled}}
}

func (t *styleTable) idOf(style Style) styleID {
	if t.all[t.last] == style {
		return t.last
	}
	id, known := t.ids[style]
	if !known {
		id = styleID(len(t.all))
		t.all = append(t.all, style)
		t.ids[style] = id
	}
	t.last = id
	return id
}
