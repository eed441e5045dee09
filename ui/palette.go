package ui

import (
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/themes"
)

// palette turns a theme's roles into the canvas's styles.
type palette struct {
	theme   themes.Theme
	noColor bool
	reduced map[themes.Role]canvas.Style // the styles used so far, in 256 colours; nil on other terminals
}

// alarm is the badge of what is critical. Themes do not set it.
const alarm themes.Role = "alarm"

// withoutColor does with attributes what themes do with colours.
var withoutColor = map[themes.Role]canvas.Style{
	themes.Muted:    {Dim: true},
	themes.Border:   {Dim: true},
	themes.Title:    {Bold: true},
	themes.Accent:   {Bold: true},
	themes.Header:   {Bold: true},
	themes.Selected: {Reverse: true},
	themes.Badge:    {Bold: true, Reverse: true},
	themes.Warning:  {Bold: true},
	themes.Critical: {Bold: true},
	themes.Overlay:  {Bold: true},
}

func (p palette) style(role themes.Role) canvas.Style {
	if role == alarm {
		style := p.style(themes.Critical)
		style.Reverse = true
		return style
	}
	if p.noColor {
		return withoutColor[role]
	}
	style, known := p.reduced[role]
	if known {
		return style
	}
	if style = canvas.Style(p.theme.Style(role)); p.reduced != nil {
		style.Foreground, style.Background = nearestOf256(style.Foreground), nearestOf256(style.Background)
		p.reduced[role] = style
	}
	return style
}

// write draws a line from x and returns the column after it.
func (p palette) write(c canvas.Canvas, x, y int, l line) int {
	for _, s := range l {
		// Most percentiles are estimates, so their mark must not shout.
		if rest, estimate := strings.CutPrefix(s.text, "~"); estimate {
			x, s.text = c.Text(x, y, "~", p.style(themes.Muted)), rest
		}
		x = c.Text(x, y, s.text, p.style(s.role))
	}
	return x
}

// writeRight draws a line against the canvas's right edge.
func (p palette) writeRight(c canvas.Canvas, y int, l line) {
	p.write(c, c.Width()-l.width(), y, l)
}

// note says, in the middle of a canvas, why there is nothing else on it.
func (p palette) note(c canvas.Canvas, text string) {
	lines := canvas.Wrap(text, min(c.Width()-2, readableWidth))
	for y, l := range lines {
		p.write(c, max(c.Width()-canvas.Width(l), 0)/2, max(c.Height()-len(lines), 0)/2+y, line{muted(l)})
	}
}

// bar draws as many parts as fit in the canvas's first row.
func (p palette) bar(c canvas.Canvas, parts []part) {
	left, right := fit(parts, c.Width())
	p.write(c, 0, 0, left)
	p.writeRight(c, 0, right)
}

// box draws a border with a title and the first of the notes that fits beside
// it, and returns its inside.
func (p palette) box(c canvas.Canvas, title line, notes ...line) canvas.Canvas {
	c.Box(p.style(themes.Border))
	top := c.Sub(1, 0, c.Width()-2, 1)
	end := p.write(top, 0, 0, title.spaced())
	for _, note := range notes {
		if note = note.spaced(); end+note.width() <= top.Width() {
			p.writeRight(top, 0, note)
			break
		}
	}
	return c.Sub(1, 1, c.Width()-2, c.Height()-2)
}

// scrollbar marks, on a box's right border, which of total rows are in view.
func (p palette) scrollbar(box canvas.Canvas, first, shown, total int) {
	if shown >= total || shown < 1 {
		return
	}
	track := box.Sub(box.Width()-1, 1, 1, box.Height()-2)
	size := max(track.Height()*shown/total, 1)
	track.Sub(0, (track.Height()-size)*first/(total-shown), 1, size).Fill('┃', p.style(themes.Muted))
}

func (p palette) meter(c canvas.Canvas, value, worst float64) {
	chart.Meter{
		Value: value, Worst: worst,
		Low: p.style(themes.Good), Middle: p.style(themes.Warning), High: p.style(themes.Critical),
		Empty: p.style(themes.Border),
	}.Draw(c)
}

func (p palette) calmMeter(c canvas.Canvas, value, worst float64) {
	style := p.style(themes.Chart1)
	chart.Meter{Value: value, Worst: worst, Low: style, Middle: style, High: style, Empty: p.style(themes.Border)}.Draw(c)
}
