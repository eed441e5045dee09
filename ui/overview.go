package ui

import (
	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// overview is the summary and the charts, and for a fleet the table.
type overview struct {
	*dashboard
	comparing   bool
	comparison  comparison
	sheetScroll int
}

func (v *overview) layOut(p *plan, room band) {
	v.comparison = comparison{}
	if p.instance == nil {
		v.layOutFleet(p, room)
		return
	}
	p.status = v.instanceStatus(p.instance, room.height)
	p.statusBand = room.take(len(p.status))
	p.summary = v.planSummary(p, room.height)
	p.summaryBand = room.take(p.summary.height())
	p.grid, p.gridBand = v.planGrid(p, panels, room.height), room
	if v.saved() && room.height >= leastPanelHeight {
		p.sheets = v.planSheets(p, v.engineSections(), &room)
	}
}

func (v *overview) layOutFleet(p *plan, room band) {
	// The table is sized for the whole fleet, so that typing a filter moves nothing.
	wanted := len(v.table.all) + boxedTableFrame
	p.summary = v.planSummary(p, max(room.height*3/8, room.height-wanted))
	p.summaryBand = room.take(p.summary.height())
	p.status = v.fleetStatus(room.height / 7)
	p.statusBand = room.take(len(p.status))

	if height := max(room.height-wanted, room.height*9/20); height > leastPanelHeight {
		if p.grid = v.planGrid(p, panels, height); len(p.grid.shown) > 0 {
			p.gridBand = room.take(height)
		}
	}
	p.tableBand = room
	p.columns = v.planColumns(p, p.tableInside(v.width))
	v.table.cursor.reveal(p.tableRows(), len(v.table.rows))

	if width := p.columns.trendWidth; width > 0 {
		question := v.chartQuestion(width, v.column(p.columns.trend.column))
		question.Range = v.trendRange(width)
		p.request.trends = v.chartOfEach(question, v.table.visible(p.tableRows()))
	}
	if v.comparing && len(p.grid.shown) > 0 {
		v.comparison, p.grid.asked = v.planComparison(p), nil
	}
}

func (v *overview) draw(c canvas.Canvas) {
	p := &v.plan
	if v.drawSearch(v.body().of(c)) {
		return
	}
	if in := p.instance; in != nil && !in.State.HasFigures() && len(p.grid.shown) == 0 && v.drawOutage(v.body().of(c), in) {
		return
	}
	v.drawSummary(p.summaryBand.of(c))
	v.drawStatus(c)
	if v.comparison.across > 0 {
		v.drawComparison(p.gridBand.of(c), v.comparison)
	} else {
		v.drawGrid(p.gridBand.of(c))
	}
	v.drawSheets(c, v.sheetScroll)
	v.drawTable(p.tableBand.of(c))
}

func (v *overview) keys() []action {
	fleet, compare := v.atFleet(), "side by side"
	if v.comparing {
		compare = "fleet charts"
	}
	return []action{
		bind("b", "Group by model, engine, host, each label, or nothing", v.stepGroupBy, "b").when(fleet && !v.narrowed()).hinted("b", "group", 6),
		bind("< > F6", "Sort by the previous or next column", func() { v.stepSort(-1) }, "<", ",").when(fleet).hinted("<>", "sort", 5),
		bind("", "", func() { v.stepSort(1) }, ">", ".", "f6").when(fleet),
		bind("r R I", "Reverse the order", func() { v.table.sortBy(v.table.order.Column) }, "r", "R", "I").
			when(fleet).hinted("r", "reverse", 12),
		bind("!", "Sort by finding, the sickest first", func() { v.table.sortBy(v.column("finding")) }, "!").when(fleet).hinted("!", "sickest", 7),
		bind("c f", "Choose columns", v.startChooser, "c", "f").when(fleet).hinted("c", "columns", 8),
		bind("← →", "Scroll chosen columns that do not fit", func() { v.shiftColumns(-1) }, "left").when(fleet),
		bind("", "", func() { v.shiftColumns(1) }, "right").when(fleet),
		bind("s", "Chart the sort column for instances side by side", func() { v.comparing = !v.comparing }, "s").
			when(fleet).hinted("s", compare, 6),
		bind("m", "Mark or unmark an instance for those charts", v.toggleMark, "m").when(fleet).hinted("m", "mark", 11),
	}
}

func (v *overview) moveBy(rows int) {
	if v.atFleet() {
		v.table.selectRow(v.table.cursor.index + rows)
	}
	v.sheetScroll = v.plan.sheets.clamp(v.sheetScroll + rows)
}

func (v *overview) pageSize() int { return max(v.plan.tableRows(), v.plan.sheets.band.height) }

func (v *overview) clickAt(x, y int) {
	p := &v.plan
	x, y = x-p.tableMargin(v.width), y-p.tableBand.top-p.tableBorder()
	for _, placed := range p.columns.placed {
		if y == 0 && x >= placed.x && x < placed.x+placed.width {
			v.table.sortBy(placed.column)
		}
	}
	v.clickRow(y - 1)
}

func (v *overview) field() *model.Field { return v.table.order.Column.Field }
