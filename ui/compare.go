package ui

import (
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

const (
	leastComparedWidth  = 26
	leastComparedHeight = 6
)

// comparison is one column, charted for each of several instances on one scale.
type comparison struct {
	column    model.Column
	instances []model.Instance
	across    int
}

func (v *overview) toggleMark() {
	if in := v.table.selected(); in != nil {
		v.table.marked[in.ID], v.comparing = !v.table.marked[in.ID], true
	}
}

// planComparison takes the marked instances, or else those from the top of the table's view.
func (d *dashboard) planComparison(p *plan) comparison {
	c := comparison{column: d.table.order.Column, across: max(min(d.width/leastComparedWidth, max(d.width/40, 3)), 1)}
	if c.column.Field == nil {
		c.column = p.grid.shown[0].columns[0]
	}
	for _, in := range d.table.rows {
		if d.table.marked[in.ID] {
			c.instances = append(c.instances, in)
		}
	}
	if len(c.instances) == 0 {
		c.instances = d.table.visible(len(d.table.rows))
	}
	c.instances = c.instances[:min(len(c.instances), c.across*max(p.gridBand.height/leastComparedHeight, 1))]
	p.request.compared = d.chartOfEach(d.chartQuestion(2*plotWidth(d.width/c.across), c.column), c.instances)
	return c
}

func (d *dashboard) drawComparison(c canvas.Canvas, compared comparison) {
	column := compared.column
	peak := leastTops[column.Unit()]
	for _, answer := range d.feed.compared {
		peak = max(peak, chart.Peak(firstLine(answer)))
	}
	for i, box := range tile(c, len(compared.instances), compared.across) {
		in := &compared.instances[i]
		value := figure(in.Figures, column, themes.Title, in.State == model.Slow && !d.listsGroups())
		if answer := d.feed.compared[in.ID]; !d.readout.IsZero() {
			value = pointFigure(in.Figures, column, pointAt(answer, firstLine(answer), d.readoutTime()))
		}
		note := slices.Concat(line{muted(column.Header() + " ")}, line{value}.padLeft(figureWidth(column)))
		name := canvas.Abridge(in.Name, max(box.Width()-note.width()-6, box.Width()/4))
		d.palette.box(box, line{strong(name)}, note, line{value})
		if answer := d.feed.compared[in.ID]; len(answer.Lines) > 0 && answer.Lines[0].Column == column {
			d.drawPlot(box, answer, chart.Plot{
				Top: axisTop(column.Unit(), peak, 0), Label: ticks(column.Unit()),
				Series: []chart.Series{{Values: firstLine(answer), Style: d.palette.style(themes.Chart1), Filled: true}},
			})
		}
	}
}
