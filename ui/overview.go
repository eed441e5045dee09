package ui

import (
	"cmp"
	"slices"

	"github.com/llmtop/llmtop/internal/canvas"
	"github.com/llmtop/llmtop/model"
)

// band is a run of the screen's rows.
type band struct{ top, height int }

func (b band) bottom() int { return b.top + b.height }

func (b band) of(c canvas.Canvas) canvas.Canvas { return c.Sub(0, b.top, c.Width(), b.height) }

// take removes rows from the top of the band, as many as it has, and returns them.
func (b *band) take(rows int) band {
	taken := band{b.top, max(min(rows, b.height), 0)}
	b.top, b.height = taken.bottom(), b.height-taken.height
	return taken
}

// plan is the layout of the Overview for one snapshot and one terminal size.
// Drawing, the mouse and the next questions all go by it.
type plan struct {
	instance *model.Instance // nil at fleet scope
	figures  model.Figures   // of the scope
	needs    []model.Column  // what the next snapshot must hold

	summary summary
	status  []line
	grid    grid
	columns tableColumns

	summaryBand, statusBand, gridBand, tableBand band
}

// exported reports whether the scope has a figure for a column. Whatever the
// layout inquires about is asked for, so it appears as soon as it is exported.
func (p *plan) exported(column model.Column) bool {
	p.needs = append(p.needs, column)
	return p.figures.Value(column).Status != model.Absent
}

// shows reports whether a column tells anything at this scope.
func (p *plan) shows(column model.Column) bool {
	whole := p.instance != nil && len(p.instance.Parts) < 2
	return p.exported(column) && (!whole || column.Field.Combine != model.Max)
}

func (p *plan) stale() bool { return p.instance != nil && p.instance.State == model.Slow }

func (d *dashboard) planOverview() plan {
	snapshot := d.feed.snapshot
	p := plan{figures: snapshot.Fleet.Figures}
	if len(snapshot.Instances) == 1 {
		p.instance = &snapshot.Instances[0]
		p.figures = p.instance.Figures
		d.planInstance(&p, d.body())
	} else {
		d.planFleet(&p, d.body())
	}
	p.needs = slices.DeleteFunc(p.needs, func(c model.Column) bool { return c.Field == nil })
	slices.SortFunc(p.needs, func(a, b model.Column) int { return cmp.Compare(a.Name(), b.Name()) })
	p.needs = slices.Compact(p.needs)
	return p
}

func (d *dashboard) planInstance(p *plan, room band) {
	p.status = d.instanceStatus(p.instance, room.height >= 12)
	p.statusBand = room.take(len(p.status))
	p.summary = d.planSummary(p, room.height)
	p.summaryBand = room.take(p.summary.height())
	p.grid = d.planGrid(p, room.height)
	p.gridBand = room
}

func (d *dashboard) planFleet(p *plan, room band) {
	// The table is sized for the whole fleet, so that typing a filter moves nothing.
	wanted := len(d.table.all) + boxedTableFrame
	p.summary = d.planSummary(p, max(room.height*3/8, room.height-wanted))
	p.summaryBand = room.take(p.summary.height())
	p.status = d.fleetStatus(room.height / 7)
	p.statusBand = room.take(len(p.status))

	gridHeight := max(room.height-wanted, room.height*9/20)
	if gridHeight > leastPanelHeight {
		p.grid = d.planGrid(p, gridHeight)
	}
	if len(p.grid.shown) > 0 {
		p.gridBand = room.take(gridHeight)
	}
	p.tableBand = room
	p.columns = d.planColumns(p, p.tableInside(d.width))
}

func (d *dashboard) drawOverview(c canvas.Canvas) {
	if in := d.plan.instance; in != nil && !in.State.HasFigures() && len(d.plan.grid.shown) == 0 && d.drawOutage(d.body().of(c), in) {
		return
	}
	d.drawSummary(d.plan.summaryBand.of(c))
	for y, l := range d.plan.status {
		d.palette.write(d.plan.statusBand.of(c), 0, y, l)
	}
	d.drawGrid(d.plan.gridBand.of(c))
	d.drawTable(d.plan.tableBand.of(c))
}
