package ui

import (
	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// phase is a stretch of a request.
type phase struct {
	column, label string
	glyph         rune // tells it from the others where colours cannot
	role          themes.Role
}

func (p phase) glyphIn(f *frame) rune {
	if f.palette.hasGradients() {
		return '■'
	}
	return p.glyph
}

var phases = []phase{
	{column: "queue_time.mean", label: "queue", glyph: '░', role: themes.Warning},
	{column: "prefill_time.mean", label: "prefill", glyph: '█', role: themes.Chart2},
	{column: "decode_time.mean", label: "decode", glyph: '▒', role: themes.Chart1},
}

// phaseLegend is empty unless at least two phases are exported.
func phaseLegend(f *frame) (legend line) {
	exported := 0
	for _, phase := range phases {
		column := f.column(phase.column)
		if f.subject.Value(column).Status == model.Absent {
			continue
		}
		exported++
		legend = append(legend, blank(1), styled(phase.role, string(phase.glyphIn(f))), muted(" "+phase.label+" "))
		legend = append(legend, line{f.subject.headline(column)}.padRight(figureWidth(column))...)
	}
	if exported < 2 {
		return nil
	}
	return legend
}

// drawPhases shows where a mean request spends its time.
func drawPhases(f *frame, c canvas.Canvas) {
	x := 0
	if c.Width() >= wideSheetWidth {
		x = f.palette.write(c, 0, 0, line{heading("Mean request ")})
	}
	drawPhaseBar(f, c.Sub(x, 0, c.Width(), 1))
}

func drawPhaseBar(f *frame, c canvas.Canvas) {
	legend := phaseLegend(f)
	width := c.Width() - legend.width()
	if width < leastMeterWidth {
		width = 0
	}
	f.palette.write(c, width, 0, legend)
	var segments []chart.Segment
	for _, phase := range phases {
		mean := f.subject.Value(f.column(phase.column))
		segments = append(segments, chart.Segment{Value: mean.Number, Glyph: phase.glyphIn(f), Style: f.palette.style(phase.role)})
	}
	chart.Stack(c.Sub(0, 0, width, 1), segments)
}
