package ui

import (
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

func (p panel) roleOf(stat int) themes.Role {
	if stat > 0 {
		return themes.Overlay
	}
	return p.role
}

func (d *dashboard) drawPanel(c canvas.Canvas, p panel) {
	if len(d.feed.earlier.Lines) > 0 {
		d.drawOverlaid(c, p)
		return
	}
	area := 0
	if p.secondIsLower {
		area = len(p.columns) - 1
	}
	series, values := make([]chart.Series, len(p.columns)), make([]span, len(p.columns))
	for i, column := range p.columns {
		series[i] = chart.Series{Values: d.points(column), Style: d.palette.style(p.roleOf(i)), Filled: i == area}
		values[i] = d.legendFigure(column)
	}
	d.palette.box(c, line{strong(p.title)}, d.legends(p, series, values)...)
	series[0], series[area] = series[area], series[0] // the line goes on top
	if d.points(p.columns[0]) != nil {
		d.drawPlot(c, d.feed.chart, chart.Plot{Top: d.feed.tops[p.columns[0]], Label: ticks(p.columns[0].Unit()), Series: series})
	}
}

// ticks leaves out the units that are too long for an axis.
func ticks(unit model.Unit) func(float64) string {
	return func(value float64) string {
		return strings.TrimSuffix(strings.TrimSuffix(unit.Tick(value), "/s"), "MHz")
	}
}

// drawPlot draws in a box, on the time axis of the chart that the plot's series come from.
func (d *dashboard) drawPlot(box canvas.Canvas, from model.Chart, plot chart.Plot) {
	if !slices.ContainsFunc(plot.Series, func(s chart.Series) bool { return anyKnown(s.Values) }) {
		d.palette.note(box.Sub(1, 1, box.Width()-2, box.Height()-2), "no data in this range")
		return
	}
	plot.From, plot.To = d.timeAxis(from.From, from.Step, len(plot.Series[0].Values))
	plot.Marks, plot.AxisStyle, plot.MarkStyle = from.Restarts, d.palette.style(themes.Muted), d.palette.style(themes.Critical)
	plot.Cursor, plot.CursorStyle = d.readoutTime(), d.palette.style(themes.Accent)
	plot.Draw(plotArea(box))
}

// plotArea is a box's inside and its bottom border, which takes the labels.
func plotArea(box canvas.Canvas) canvas.Canvas { return box.Sub(1, 1, box.Width()-2, box.Height()) }

func (d *dashboard) timeAxis(first time.Time, step time.Duration, points int) (from, to time.Time) {
	from = first.In(d.options.Location)
	return from, from.Add(step * time.Duration(points-1))
}

// legends goes from the fullest to the shortest. With a cursor, values matter more than labels.
func (d *dashboard) legends(p panel, series []chart.Series, values []span) []line {
	if p.stats[0].label == "" {
		return []line{{values[0]}}
	}
	var withValues, valuesOnly, labelsOnly, lastOnly line
	for i, s := range p.stats {
		swatch, label := span{string(series[i].Swatch(d.options.ASCII)), p.roleOf(i)}, muted(s.label)
		value := line{values[i]}.padLeft(figureWidth(p.columns[0]))
		gap := min(i, 1)
		lastOnly = line{swatch, label}
		labelsOnly = slices.Concat(labelsOnly, line{blank(gap)}, lastOnly)
		valuesOnly = slices.Concat(valuesOnly, line{blank(gap), swatch, values[i]})
		withValues = slices.Concat(withValues, line{blank(2 * gap), swatch, blank(1), label, blank(1)}, value)
	}
	if !d.readout.IsZero() {
		return []line{withValues, valuesOnly, valuesOnly[1:3]}
	}
	return []line{withValues, labelsOnly, lastOnly}
}
