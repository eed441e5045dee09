package ui

import (
	"fmt"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// boxedTableFrame is the rows that a boxed table needs beyond its instances.
const boxedTableFrame = 3

// tableBorder is 1 if the table has a box, and 0 if it cannot spare the rows.
func (p *plan) tableBorder() int {
	if len(p.grid.shown) > 0 || p.tableBand.height >= 8 {
		return 1
	}
	return 0
}

// tableMargin is the columns on each side of the table's cells.
func (p *plan) tableMargin(width int) int {
	if width >= widthForMeters {
		return 2 * p.tableBorder()
	}
	return p.tableBorder()
}

func (p *plan) tableInside(width int) int { return width - 2*p.tableMargin(width) }

func (p *plan) tableRows() int { return max(p.tableBand.height-2*p.tableBorder()-1, 0) }

func (d *dashboard) drawTable(c canvas.Canvas) {
	p, t := &d.plan, d.table
	if c.Height() == 0 {
		return
	}
	if p.tableBorder() > 0 {
		d.drawTableBox(c)
	}
	c = c.Sub(p.tableMargin(d.width), p.tableBorder(), p.tableInside(d.width), p.tableRows()+1)
	d.drawHeadings(c.Row(0))
	rows := t.visible(p.tableRows())
	for i := range rows {
		d.drawRow(c.Row(i+1), &rows[i], t.cursor.top+i == t.cursor.index)
	}
	switch {
	case len(t.all) == 0 && len(d.found) > 0:
		d.palette.write(c, markWidth, 1, line{muted("No model server is among the targets")})
	case len(t.all) == 0:
		d.palette.write(c, markWidth, 1, line{muted("Waiting for the first answers")})
	case len(rows) == 0:
		d.palette.write(c, markWidth, 1, line{muted("Nothing matches " + t.filter.String() + "; Esc shows all")})
	}
}

func (d *dashboard) drawTableBox(c canvas.Canvas) {
	t, fleet, rows := d.table, d.feed.snapshot.Fleet, d.plan.tableRows()
	title := line{strong("Replicas")}
	if d.listsGroups() {
		title = append(title, muted(" by "), accent(canvas.Abridge(d.feed.scope.groupBy.Name(), d.width/4)))
	}
	d.palette.box(c, title, line{
		plain(fmt.Sprint(fleet.Instances)), muted(" total  "),
		plain(fmt.Sprint(fleet.Available)), muted(" available  "),
		plain(fmt.Sprint(fleet.Pending)), muted(" pending"),
	})
	d.palette.scrollbar(c, t.cursor.top, rows, len(t.rows))

	foot := c.Sub(1, c.Height()-1, c.Width()-2, 1)
	var notes []part
	if t.filter.String() != "" {
		notes = append(notes, part{line: line{muted("filter "), accent(t.filter.String()), muted(fmt.Sprintf(": %d of %d", len(t.rows), len(t.all)))}})
	}
	for _, column := range slices.Concat(t.chosen, t.filter.Columns(), []model.Column{t.order.Column, d.feed.scope.groupBy}) {
		if typo := d.options.Catalog.Typo(column, d.replicas.all); typo != "" && !d.narrowed() && !slices.Contains(countLabels, column.Name()) {
			notes = append(notes, part{line: line{strong(typo)}, rank: 1})
			break
		}
	}
	if !d.plan.columns.has(t.order.Column) {
		notes = append(notes, part{line: line{muted("by "), accent(t.order.Column.Name() + t.sortArrow())}, rank: 2})
	}
	if hidden := d.plan.columns.hidden; hidden > 0 {
		notes = append(notes, part{line: line{muted(fmt.Sprintf("%d more columns →", hidden))}, rank: 1})
	}
	if len(t.rows) > rows {
		d.palette.writeRight(foot, 0, line{muted(fmt.Sprintf("%d/%d", t.cursor.index+1, len(t.rows)))}.spaced())
	}
	left, _ := fit(notes, foot.Width()-2)
	d.palette.write(foot, 0, 0, left.spaced())
}

func (t *table) sortArrow() string {
	if t.order.Descending {
		return "▼"
	}
	return "▲"
}

// heading marks the column that the table is sorted by.
func (t *table) heading(column model.Column, text string) span {
	switch {
	case column != t.order.Column:
		return span{text, themes.Header}
	case column.Field == nil:
		return accent(text + t.sortArrow())
	}
	return accent(t.sortArrow() + text)
}

func (d *dashboard) drawHeadings(c canvas.Canvas) {
	layout := d.plan.columns
	for _, placed := range layout.placed {
		heading := d.table.heading(placed.column, canvas.Abridge(d.headingOf(placed.column), placed.width-columnGap))
		if placed.count && placed.column == d.table.order.Column {
			heading.text = d.table.sortArrow() + placed.column.Header()
		}
		d.drawCell(c, placed, heading)
	}
	if layout.trendWidth > 0 {
		heading := line{{"TREND", themes.Header}}
		if about := muted(" " + layout.trend.label + " " + model.FormatSpan(d.trendRange(layout.trendWidth))); heading.width()+len(about.text) <= layout.trendWidth {
			heading = append(heading, about)
		}
		d.palette.write(c, layout.trendX, 0, heading)
	}
}

// drawCell puts text to the left and figures to the right.
func (d *dashboard) drawCell(c canvas.Canvas, placed placedColumn, text span) {
	if placed.column.Field == nil && !placed.count {
		d.palette.write(c, placed.x+columnGap, 0, line{text})
		return
	}
	text.text = canvas.Truncate(text.text, placed.width)
	d.palette.writeRight(c.Sub(placed.x, 0, placed.width, 1), 0, line{text})
}

func (d *dashboard) drawRow(c canvas.Canvas, in *model.Instance, selected bool) {
	layout := d.plan.columns
	highlighted := c.Sub(markWidth-1, 0, c.Width(), 1)
	mark := stateMark(lookOfInstance(in))
	if d.listsGroups() && d.groups.byRow[in.ID].Available > 0 {
		whole := *in
		whole.State, in = model.Up, &whole // the worst member gives the group only its mark
	}
	if figures := d.modelFigures(in); len(figures) > 0 {
		d.palette.bar(c.Sub(d.drawLeading(c, in), 0, c.Width(), 1), figures)
	} else if in.State.HasFigures() {
		d.drawCells(c, in)
		if layout.trendWidth > 0 {
			// In reverse video a sparkline would read upside down.
			highlighted = c.Sub(markWidth-1, 0, layout.trendX-markWidth, 1)
		}
	} else {
		d.drawTrouble(c, in)
	}
	d.palette.write(c, 0, 0, line{mark})
	if d.table.marked[in.ID] {
		d.palette.write(c, 1, 0, line{accent("›")})
	}
	if selected {
		highlighted.Restyle(d.palette.style(themes.Selected))
	}
}

// modelFigures fills the row of an instance that has a figure for none of the automatic columns.
func (d *dashboard) modelFigures(in *model.Instance) (parts []part) {
	given := func(p placedColumn) bool { return in.Value(p.column).Status != model.Absent }
	if in.State != model.Up || len(d.table.chosen) > 0 || slices.ContainsFunc(d.plan.columns.placed, given) {
		return nil
	}
	if parts = d.statParts(in.Figures, modelLine.stats); len(parts) == 0 {
		return nil
	}
	return slices.Insert(parts, 0, part{line: line{muted(in.Model)}})
}

func (d *dashboard) drawCells(c canvas.Canvas, in *model.Instance) {
	layout, stale := d.plan.columns, in.State == model.Slow
	age := line{strong(d.sampleAge(in))}
	ageX := min(layout.trendX, c.Width()-age.width())
	for _, placed := range layout.placed {
		if placed.column.Field == nil {
			d.drawText(c, placed, in)
			continue
		}
		// The age matters more than the figures whose room it takes.
		if stale && placed.x+placed.width >= ageX {
			break
		}
		if !stale {
			d.drawCellMeter(c, placed, in.Value(placed.column))
		}
		text := figure(in.Figures, placed.column, themes.Text, stale)
		if text.text == "" {
			text.text = placed.column.Text(in) // it may say that the GPUs are shared
		}
		d.drawCell(c, placed, text)
	}
	if stale {
		d.palette.write(c, ageX, 0, age)
		return
	}
	chart.Sparkline(c.Sub(layout.trendX, 0, layout.trendWidth, 1), firstLine(d.feed.trends[in.ID]), d.palette.style(themes.Chart1))
}

func (d *dashboard) drawCellMeter(c canvas.Canvas, placed placedColumn, value model.Value) {
	if placed.meter && value.Status == model.Known {
		// It gives way to a long figure, such as ~0.1%.
		width := min(cellMeterWidth, placed.width-columnGap-len(value.Format(model.Share))-1)
		d.meterOf(placed.column, c.Sub(placed.x+columnGap, 0, width, 1), value.Number, value.Number)
	}
}

func (d *dashboard) drawText(c canvas.Canvas, placed placedColumn, in *model.Instance) {
	text := muted(canvas.Abridge(placed.column.Text(in), placed.width-columnGap))
	if (placed.x == 0 || placed.count) && in.State != model.Slow {
		text.role = themes.Text
	}
	d.drawCell(c, placed, text)
}

// drawLeading draws the name, and a group's counts, and returns where the rest of the row begins.
func (d *dashboard) drawLeading(c canvas.Canvas, in *model.Instance) (x int) {
	for i, placed := range d.plan.columns.placed {
		if i == 0 || placed.count {
			d.drawText(c, placed, in)
			x += placed.width
		}
	}
	return x + columnGap
}

// drawTrouble gives the room of an instance's figures to the reason why it has none.
func (d *dashboard) drawTrouble(c canvas.Canvas, in *model.Instance) {
	x := d.palette.write(c, d.drawLeading(c, in), 0, line{{d.stateAge(in), stateMark(in.State).role}})
	if in.Cause != "" {
		d.palette.write(c, x, 0, line{plain(canvas.Truncate(": "+in.Cause, c.Width()-x))})
	}
}
