package ui

import (
	"cmp"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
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

// plan is the layout of a view for one snapshot and one terminal size.
// Drawing, the mouse and the next questions all go by it.
type plan struct {
	instance *model.Instance // nil for a fleet or a group
	figures  model.Figures   // of the scope
	device   *model.Device   // the one that the figures are of instead, if any
	several  bool            // they are of several devices, and so have a worst
	saved    bool
	needs    []model.Column // what the next snapshot must hold

	detail     bool // and whether it must hold parts and rows
	objectives bool // and how they are met
	request    chartRequest

	summary summary
	status  []line
	grid    grid
	columns tableColumns
	sheets  sheetLayout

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
	// A saved page will never get the data that it lacks.
	if p.saved && p.figures.Value(column).Status == model.Empty {
		p.needs = append(p.needs, column)
		return false
	}
	return p.exported(column) && (!whole || column.Name() != "kv_usage_max")
}

// tidy leaves the fields among some columns, each once, in a fixed order.
func tidy(columns []model.Column) []model.Column {
	columns = slices.DeleteFunc(columns, func(c model.Column) bool { return c.Field == nil })
	slices.SortFunc(columns, func(a, b model.Column) int { return cmp.Compare(a.Name(), b.Name()) })
	return slices.Compact(columns)
}

func (p *plan) stale() bool {
	if p.device != nil {
		return p.device.State != model.Up
	}
	return p.instance != nil && p.instance.State == model.Slow
}

func (d *dashboard) planScreen() plan {
	snapshot := d.feed.snapshot
	// The table keeps its order in every view, so that the selection stays put.
	p := plan{figures: snapshot.Fleet.Figures, saved: d.saved(), needs: append([]model.Column{d.table.order.Column}, d.table.filter.Columns()...)}
	if len(snapshot.Instances) == 1 && (d.feed.scope.opened != "" || !d.feed.scope.grouped()) {
		p.instance = &snapshot.Instances[0]
		p.figures = p.instance.Figures
	}
	d.view().layOut(&p, d.body())
	p.request.panels = d.chartQuestion(p.grid.points)
	for _, panel := range p.grid.asked {
		p.request.panels.Columns = append(p.request.panels.Columns, panel.columns...)
	}
	if p.grid.scope != nil {
		p.request.panels.Scope = p.grid.scope
	}
	if d.overlaid && d.reachesDayBefore() {
		p.request.earlier = p.request.panels
		p.request.earlier.At = p.request.earlier.At.Add(-day)
	}
	if d.timelineRows() > 0 {
		_, p.request.history.points = d.track()
	}
	if p.request.history.loaded = p.request.history.loaded || !d.live(); p.request.history.loaded {
		p.request.history.reach = d.feed.reach
	}
	// While there are no such devices, asking for them costs nothing.
	for _, t := range d.tabs {
		if !d.offered(t) {
			p.needs = append(p.needs, d.column(t.devices.sign))
		}
	}
	p.needs = tidy(p.needs)
	return p
}

// saved reports whether the scope is only saved pages, which have no past to chart.
func (d *dashboard) saved() bool { return d.feed.snapshot.Saved }
