package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// panel is a chart of one or two stats in the same unit. The one that usually
// lies lower is an area and the other a line, so they differ without colour.
type panel struct {
	title         string
	role          themes.Role
	stats         []stat
	secondIsLower bool

	columns []model.Column // of the stats, set by with
}

// with is the panel for some stats, ready to be asked for and drawn.
func (p panel) with(f *frame, stats []stat) panel {
	p.stats = stats
	p.columns = nil
	for _, s := range stats {
		p.columns = append(p.columns, f.column(s.column))
	}
	return p
}

func (p panel) roleOf(stat int) themes.Role {
	if stat > 0 {
		return themes.Overlay
	}
	return p.role
}

func (p panel) hasPoints(f *frame) bool {
	return slices.ContainsFunc(p.columns, func(column model.Column) bool { return anyKnown(lineOf(f.answers.panels, column)) })
}

// peak is the highest point that the panel draws.
func (p panel) peak(a answers) float64 {
	if first := p.columns[0]; len(a.dayBefore.Lines) > 0 {
		return max(chart.Peak(lineOf(a.panels, first)), chart.Peak(lineOf(a.dayBefore, first)))
	}
	peak := 0.0
	for _, column := range p.columns {
		peak = max(peak, chart.Peak(lineOf(a.panels, column)))
	}
	return peak
}

func (p panel) draw(f *frame, box canvas.Canvas, s subject) {
	if len(f.answers.dayBefore.Lines) > 0 {
		p.drawWithDayBefore(f, box, s)
		return
	}
	area := 0
	if p.secondIsLower {
		area = len(p.columns) - 1
	}
	var series []chart.Series
	var values []span
	for i, column := range p.columns {
		points := lineOf(f.answers.panels, column)
		series = append(series, chart.Series{Values: points, Style: f.palette.style(p.roleOf(i)), Filled: i == area})
		values = append(values, legendFigure(f, s, column))
	}
	f.palette.box(box, line{strong(p.title)}, p.legends(f, series, values, box.ASCII())...)
	series[0], series[area] = series[area], series[0] // the line goes on top
	p.drawSeries(f, box, series)
}

// drawWithDayBefore draws the first stat as an area, under the same of the day before as a line.
func (p panel) drawWithDayBefore(f *frame, box canvas.Canvas, s subject) {
	column := p.columns[0]
	before := lineOf(f.answers.dayBefore, column)
	series := []chart.Series{
		{Values: lineOf(f.answers.panels, column), Style: f.palette.style(p.roleOf(0)), Filled: true},
		{Values: before, Style: f.palette.style(p.roleOf(1))},
	}
	at := cmp.Or(f.readoutTime(), f.question.At)
	values := []span{legendFigure(f, s, column), pointFigure(s.Figures, column, pointAt(f.answers.dayBefore, before, at.Add(-day)))}
	title := strings.TrimSpace(p.title + " " + p.stats[0].label)
	p.stats = []stat{{label: "now"}, {label: "-1d"}}
	f.palette.box(box, line{strong(title)}, p.legends(f, series, values, box.ASCII())...)
	p.drawSeries(f, box, series)
}

func (p panel) drawSeries(f *frame, box canvas.Canvas, series []chart.Series) {
	first := p.columns[0]
	if answered := lineOf(f.answers.panels, first) != nil; answered {
		drawPlot(f, box, f.answers.panels, chart.Plot{Top: f.tops[first], Label: ticks(first.Unit()), Series: series})
	}
}

// legends goes from the fullest to the shortest. With a cursor, values matter more than labels.
func (p panel) legends(f *frame, series []chart.Series, values []span, ascii bool) []line {
	if p.stats[0].label == "" {
		return []line{{values[0]}}
	}
	swatch := func(i int) span { return styled(p.roleOf(i), string(series[i].Swatch(ascii))) }
	var full, valuesOnly, labelsOnly line
	for i, s := range p.stats {
		gap := min(i, 1)
		value := line{values[i]}.padLeft(figureWidth(p.columns[0]))
		full = slices.Concat(full, line{blank(2 * gap), swatch(i), blank(1), muted(s.label), blank(1)}, value)
		valuesOnly = append(valuesOnly, blank(gap), swatch(i), values[i])
		labelsOnly = append(labelsOnly, blank(gap), swatch(i), muted(s.label))
	}
	if f.hasReadout() {
		return []line{full, valuesOnly, {swatch(0), values[0]}}
	}
	last := len(p.stats) - 1
	return []line{full, labelsOnly, {swatch(last), muted(p.stats[last].label)}}
}

// legendFigure is a column's figure at the cursor, or with none at the time of the screen.
func legendFigure(f *frame, s subject, column model.Column) span {
	if !f.hasReadout() {
		return s.headline(column)
	}
	charts := f.answers.panels
	return pointFigure(s.Figures, column, pointAt(charts, lineOf(charts, column), f.readoutTime()))
}
