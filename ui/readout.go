package ui

import (
	"math"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
)

func (d *dashboard) toggleReadout() {
	if d.readout.IsZero() {
		d.readout = d.position().Add(-d.span / 10)
		return
	}
	d.readout = time.Time{}
}

// readoutTime keeps the cursor on the charts as they move. It is zero if there is none.
func (d *dashboard) readoutTime() time.Time {
	if d.readout.IsZero() {
		return d.readout
	}
	at := d.readout
	if step := d.feed.chart.Step; step > 0 {
		at = d.feed.chart.From.Add(at.Sub(d.feed.chart.From).Round(step))
	}
	return period{d.feed.question.At.Add(-d.span), d.feed.question.At}.clamp(at)
}

func (d *dashboard) readoutActions() []action {
	step := max(d.feed.chart.Step, d.span/300)
	by := func(step time.Duration) func() { return func() { d.readout = d.readoutTime().Add(step) } }
	visit := func() {
		d.pauseAt(d.readoutTime())
		d.readout = time.Time{}
	}
	return enabledIf(!d.readout.IsZero(), []action{
		bind("← →", "Move the cursor; with Shift, further. A click on a chart puts it there", by(-step), "left").hinted("←→", "cursor", 2),
		bind("", "", by(step), "right"), bind("", "", by(-10*step), "shift+left"), bind("", "", by(10*step), "shift+right"),
		bind("Enter", "Go to the cursor's time", visit, "enter").hinted("Enter", "go there", 3),
		bind("", "", d.toggleReadout, "esc").hinted("Esc", "no cursor", 2),
	})
}

// clickChart puts the cursor where a chart of the grid was clicked, and reports whether one was.
func (d *dashboard) clickChart(x, y int) bool {
	g, points := d.plan.grid, len(firstLine(d.feed.chart))
	for _, box := range tileRects(d.width, d.plan.gridBand.height, len(g.shown), g.across) {
		column, width := x-box.Min.X-1-chart.Gutter, plotWidth(box.Dx())
		if row := y - d.plan.gridBand.top; points > 0 && row >= box.Min.Y && row < box.Max.Y && column >= 0 && column < width {
			d.readout = d.feed.chart.From.Add(d.feed.chart.Step * time.Duration((points-1)*(2*column+1)/(2*width)))
			return true
		}
	}
	return false
}

// pointAt is a line's point nearest to a time, or NaN.
func pointAt(c model.Chart, points []float64, at time.Time) float64 {
	if len(points) == 0 || c.Step <= 0 {
		return math.NaN()
	}
	// The last point is of the step under way, so times round up.
	return points[max(min(int((at.Sub(c.From)+c.Step-1)/c.Step), len(points)-1), 0)]
}

// pointFigure shows a point as its column's figure would be. A point has no mark, so a percentile counts as an estimate.
func pointFigure(figures model.Figures, column model.Column, point float64) span {
	if math.IsNaN(point) {
		return muted(model.Value{Status: model.Empty}.Format(column.Unit()))
	}
	value := model.Value{Number: point, Status: model.Known}
	if figures.Estimated(column.Field) || strings.Contains(column.Name(), ".p") {
		value.Mark = model.Estimate
	}
	return accent(value.Format(column.Unit()))
}

// legendFigure is a column's figure at the cursor, or with none at the time of the screen.
func (d *dashboard) legendFigure(column model.Column) span {
	if d.readout.IsZero() {
		return d.scopeFigure(column)
	}
	return pointFigure(d.plan.figures, column, pointAt(d.feed.chart, d.points(column), d.readoutTime()))
}

func (d *dashboard) toggleOverlay() {
	if !d.overlaid && !d.reachesDayBefore() {
		d.announce("nothing is kept from a day before")
		return
	}
	d.overlaid = !d.overlaid
}

func (d *dashboard) reachesDayBefore() bool {
	return !d.feed.reach.from.IsZero() && d.feed.question.At.Add(-day).After(d.feed.reach.from)
}

// drawOverlaid draws a panel's first stat as an area, under the same of the day before as a line.
func (d *dashboard) drawOverlaid(c canvas.Canvas, p panel) {
	column, at := p.columns[0], d.feed.question.At
	if !d.readout.IsZero() {
		at = d.readoutTime()
	}
	before := lineOf(d.feed.earlier, column)
	series := []chart.Series{
		{Values: d.points(column), Style: d.palette.style(p.role), Filled: true},
		{Values: before, Style: d.palette.style(p.roleOf(1))},
	}
	values := []span{d.legendFigure(column), pointFigure(d.plan.figures, column, pointAt(d.feed.earlier, before, at.Add(-day)))}
	p.title, p.stats = strings.TrimSpace(p.title+" "+p.stats[0].label), []stat{{label: "now"}, {label: "-1d"}}
	d.palette.box(c, line{strong(p.title)}, d.legends(p, series, values)...)
	if series[0].Values != nil {
		d.drawPlot(c, d.feed.chart, chart.Plot{Top: d.feed.tops[column], Label: ticks(column.Unit()), Series: series})
	}
}
