package ui

import (
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/canvas"
	"github.com/llmtop/llmtop/internal/chart"
	"github.com/llmtop/llmtop/themes"
)

func (p panel) roleOf(stat int) themes.Role {
	if stat > 0 {
		return themes.Overlay
	}
	return p.role
}

func (d *dashboard) drawPanel(c canvas.Canvas, p panel) {
	area := 0
	if p.secondIsLower {
		area = len(p.columns) - 1
	}
	series := make([]chart.Series, len(p.columns))
	for i, column := range p.columns {
		series[i] = chart.Series{Values: d.points(column), Style: d.palette.style(p.roleOf(i)), Filled: i == area}
	}
	inside := d.palette.box(c, line{strong(p.title)}, d.legends(p, series)...)
	if !d.hasPoints(p) {
		note := line{muted("no data in this range")}
		d.palette.write(inside, max(inside.Width()-note.width(), 0)/2, (inside.Height()-1)/2, note)
		return
	}
	series[0], series[area] = series[area], series[0] // the line goes on top
	from := d.feed.chart.From.In(d.options.Location)
	chart.Plot{
		From: from, To: from.Add(d.feed.chart.Step * time.Duration(len(series[0].Values)-1)),
		Top: d.feed.tops[p.title], Label: p.columns[0].Unit().Tick,
		Series: series, Marks: d.feed.chart.Restarts,
		AxisStyle: d.palette.style(themes.Muted), MarkStyle: d.palette.style(themes.Critical),
	}.Draw(c.Sub(1, 1, inside.Width(), c.Height()))
}

// legends goes from the fullest to the shortest.
func (d *dashboard) legends(p panel, series []chart.Series) []line {
	if p.stats[0].label == "" {
		return []line{{d.scopeFigure(p.columns[0])}}
	}
	var withValues, labelsOnly, lastOnly line
	for i, column := range p.columns {
		swatch, label := span{string(series[i].Swatch(d.options.ASCII)), p.roleOf(i)}, muted(p.stats[i].label)
		value := line{d.scopeFigure(column)}.padLeft(figureWidth(column))
		gap := min(i, 1)
		lastOnly = line{swatch, label}
		labelsOnly = slices.Concat(labelsOnly, line{blank(gap)}, lastOnly)
		withValues = slices.Concat(withValues, line{blank(2 * gap), swatch, blank(1), label, blank(1)}, value)
	}
	return []line{withValues, labelsOnly, lastOnly}
}
