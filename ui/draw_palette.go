package ui

import (
	"fmt"
	"image/color"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// palette turns a theme's roles into the canvas's styles, and draws with them.
type palette struct {
	styles map[themes.Role]canvas.Style
	ramps  map[themes.Role]canvas.Ramp // from faded to full
	tints  map[themes.Role]color.Color // backgrounds with a trace of a role's colour; nil where there can be none
	heat   canvas.Ramp                 // from good to critical

	selectionIsTint bool // every role can be read on the selected row's background
}

func (p palette) style(role themes.Role) canvas.Style { return p.styles[role] }

func (p palette) hasGradients() bool { return len(p.ramps[themes.Chart1]) > 1 }

// series is an area that fades towards its base, or a line.
func (p palette) series(values []float64, role themes.Role, filled bool) chart.Series {
	if filled {
		return chart.Series{Values: values, Ramp: p.ramps[role], Filled: true}
	}
	return chart.Series{Values: values, Ramp: canvas.Ramp{p.style(role)}}
}

// sparkline is toned down, since solid blocks would outshine everything else.
func (p palette) sparkline(c canvas.Canvas, values []float64, role themes.Role) {
	ramp := p.ramps[role]
	if len(ramp) > 1 {
		chart.Sparkline(c, values, ramp[:len(ramp)/2])
		return
	}
	dim := p.style(role)
	dim.Dim = true
	chart.Sparkline(c, values, canvas.Ramp{dim})
}

func (p palette) newCanvas(width, height int, ascii bool) canvas.Canvas {
	return canvas.New(width, height, ascii, p.style(themes.Text))
}

// write draws a line from x and returns the column after it.
func (p palette) write(c canvas.Canvas, x, y int, l line) int {
	for _, s := range l {
		// The mark of an estimate must not outshine its figure.
		text, estimate := strings.CutPrefix(s.text, "~")
		if estimate {
			x = c.Text(x, y, "~", p.style(themes.Muted))
		}
		x = c.Text(x, y, text, p.style(s.role))
	}
	return x
}

// writeRight draws a line at the right end of the canvas's first row.
func (p palette) writeRight(c canvas.Canvas, l line) {
	p.write(c, c.Width()-l.width(), 0, l)
}

// writeLines draws lines from the canvas's top left.
func (p palette) writeLines(c canvas.Canvas, lines []line) {
	for y, l := range lines {
		p.write(c, 0, y, l)
	}
}

// highlight marks cells as those of the selected row.
func (p palette) highlight(c canvas.Canvas) { p.highlightStart(c, c.Width()) }

// highlightStart keeps the colours of a selected row's figures and meters. Where it must change them, it marks only so many cells.
func (p palette) highlightStart(c canvas.Canvas, width int) {
	selected := p.style(themes.Selected)
	if p.selectionIsTint {
		c.Tint(selected.Background)
		return
	}
	c.Sub(0, 0, width, c.Height()).Restyle(selected)
}

// note says, in the middle of a canvas, why there is nothing else on it.
func (p palette) note(c canvas.Canvas, text string) {
	lines := canvas.Wrap(text, min(c.Width()-2, readableWidth))
	top := max(c.Height()-len(lines), 0) / 2
	for y, l := range lines {
		p.write(c, max(c.Width()-canvas.Width(l), 0)/2, top+y, line{muted(l)})
	}
}

// bar draws as many parts as fit in the canvas's first row.
func (p palette) bar(c canvas.Canvas, parts []part) {
	left, right := fit(parts, c.Width())
	p.write(c, 0, 0, left)
	p.writeRight(c, right)
}

// box draws a border with a title and the first of the notes that fits beside it, and returns its inside.
func (p palette) box(c canvas.Canvas, title line, notes ...line) canvas.Canvas {
	c.Box(p.style(themes.Border))
	top := c.Inset(1, 0).Row(0)
	end := p.write(top, 0, 0, title.spaced())
	for _, note := range notes {
		if spaced := note.spaced(); end+spaced.width() <= top.Width() {
			p.writeRight(top, spaced)
			break
		}
	}
	return c.Inset(1, 1)
}

// bottomBorder is the part of a box's last row that lies between its corners.
func bottomBorder(box canvas.Canvas) canvas.Canvas { return box.Inset(1, 0).Row(box.Height() - 1) }

// counter says, in a box's bottom border, which of total rows is selected.
func (p palette) counter(box canvas.Canvas, index, total int) {
	p.writeRight(bottomBorder(box), line{muted(fmt.Sprintf("%d/%d", index+1, total))}.spaced())
}

// scrollbar marks, on a box's right border, which of total rows are in view.
func (p palette) scrollbar(box canvas.Canvas, first, shown, total int) {
	if shown >= total || shown < 1 {
		return
	}
	track := box.Sub(box.Width()-1, 1, 1, box.Height()-2)
	size := max(track.Height()*shown/total, 1)
	top := (track.Height() - size) * first / (total - shown)
	track.Sub(0, top, 1, size).Fill('┃', p.style(themes.Muted))
}

// meter draws a meter that warms as it fills.
func (p palette) meter(c canvas.Canvas, m chart.Meter) {
	m.Ramp = p.heat
	m.Empty = p.style(themes.Border)
	m.Draw(c)
}

// meterOf keeps a meter in one colour unless its figure has a limit. A busy card with full memory is as it should be.
func (p palette) meterOf(column model.Column, c canvas.Canvas, m chart.Meter) {
	if _, hasLimit := limits[column.Name()]; hasLimit {
		p.meter(c, m)
		return
	}
	m.Ramp = p.ramps[themes.Chart2]
	m.Empty = p.style(themes.Border)
	m.Draw(c)
}
