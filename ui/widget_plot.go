package ui

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// leastTops keeps an idle chart's axis sensible and a count's labels whole.
var leastTops = map[model.Unit]float64{
	model.Count:         4,
	model.Share:         1,
	model.PerSecond:     1,
	model.Seconds:       0.01,
	model.Bytes:         4,
	model.Celsius:       100,
	model.Watts:         4,
	model.BitsPerSecond: 8,
	model.Hertz:         4e6,
}

// axisTop is round in the unit's own terms. It stays at previous while that is a fair fit.
func axisTop(unit model.Unit, peak, previous float64) float64 {
	peak = max(peak, leastTops[unit])
	if unit == model.Bytes {
		return chart.BinaryTop(peak)
	}
	return chart.Top(peak, previous)
}

// ticks leaves out the units that are too long for an axis.
func ticks(unit model.Unit) func(float64) string {
	return func(value float64) string {
		return strings.TrimSuffix(strings.TrimSuffix(unit.Tick(value), "/s"), "MHz")
	}
}

// plotWidth is the columns that a chart in a box has for its data.
func plotWidth(boxWidth int) int { return max(boxWidth-2-chart.Gutter, 1) }

// plotPoints is how many points such a chart shows: braille has two to a column.
func plotPoints(boxWidth int) int { return 2 * plotWidth(boxWidth) }

// plotArea is a box's inside and its bottom border, which takes the labels.
func plotArea(box canvas.Canvas) canvas.Canvas { return box.Sub(1, 1, box.Width()-2, box.Height()) }

// drawPlot draws in a box, on the time axis of the chart that the plot's series come from.
func drawPlot(f *frame, box canvas.Canvas, source model.Chart, plot chart.Plot) {
	if !slices.ContainsFunc(plot.Series, func(s chart.Series) bool { return anyKnown(s.Values) }) {
		f.palette.note(box.Inset(1, 1), "no data in this range")
		return
	}
	plot.From, plot.To = timeAxis(f, source.From, source.Step, len(plot.Series[0].Values))
	plot.AxisStyle = f.palette.style(themes.Muted)
	plot.Cursor = f.readoutTime()
	plot.CursorStyle = f.palette.style(themes.Accent)
	plot.Draw(plotArea(box))
}

func timeAxis(f *frame, first time.Time, step time.Duration, points int) (from, to time.Time) {
	from = first.In(f.location)
	return from, from.Add(step * time.Duration(points-1))
}

func lineOf(c model.Chart, column model.Column) []float64 {
	for _, l := range c.Lines {
		if l.Column == column {
			return l.Points
		}
	}
	return nil
}

func firstLine(c model.Chart) []float64 {
	if len(c.Lines) == 0 {
		return nil
	}
	return c.Lines[0].Points
}

func anyKnown(points []float64) bool {
	return slices.ContainsFunc(points, func(point float64) bool { return !math.IsNaN(point) })
}

// pointAt is the point of a line that covers a time, or NaN.
func pointAt(c model.Chart, points []float64, at time.Time) float64 {
	if len(points) == 0 || c.Step <= 0 {
		return math.NaN()
	}
	// The last point is of the step under way, so times round up.
	steps := (at.Sub(c.From) + c.Step - 1) / c.Step
	return points[clampIndex(int(steps), len(points))]
}

// pointFigure shows a point as its column's figure would be.
func pointFigure(figures model.Figures, column model.Column, point float64) span {
	if math.IsNaN(point) {
		return muted(model.Value{Status: model.Empty}.Format(column.Unit()))
	}
	value := model.Value{Number: point, Status: model.Known}
	if figures.Estimated(column.Field) && figures.IsRough(column) {
		value.Mark = model.Estimate
	}
	return accent(value.Format(column.Unit()))
}
