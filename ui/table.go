package ui

import (
	"slices"

	"github.com/llmtop/llmtop/model"
)

// table is the state of the list of instances. It works on the latest snapshot
// of the fleet, so that keys never wait for the source.
type table struct {
	all, rows []model.Instance // before and after the filter and the order
	order     model.Order
	filter    model.Filter
	chosen    []model.Column // empty for the automatic choice
	shifted   int            // how many chosen columns are scrolled off to the left

	cursor   cursor
	followed string // the id that the cursor stays on as rows move; empty to stay in place
}

func (t *table) show(instances []model.Instance) {
	t.all = instances
	t.rows = t.filter.Apply(instances)
	t.order.Sort(t.rows)
	if i := slices.IndexFunc(t.rows, func(in model.Instance) bool { return in.ID == t.followed }); i >= 0 {
		t.cursor.index = i
	}
}

// rearrange goes back to the top, which is what a new order or filter is for.
func (t *table) rearrange(order model.Order, filter model.Filter) {
	t.order, t.filter, t.cursor, t.followed = order, filter, cursor{}, ""
	t.show(t.all)
}

// sortBy puts figures from high to low and texts from A to Z, or reverses the order in force.
func (t *table) sortBy(column model.Column) {
	order := model.Order{Column: column, Descending: column.Field != nil}
	if column == t.order.Column {
		order.Descending = !t.order.Descending
	}
	t.rearrange(order, t.filter)
}

func (t *table) selectRow(index int) {
	if len(t.rows) > 0 {
		t.cursor.index = max(min(index, len(t.rows)-1), 0)
		t.followed = t.rows[t.cursor.index].ID
	}
}

func (t *table) visible(rows int) []model.Instance {
	top := min(t.cursor.top, len(t.rows))
	return t.rows[top:min(top+rows, len(t.rows))]
}

func (d *dashboard) atFleet() bool { return d.plan.instance == nil }

// stepSort sorts by the column that many places along.
func (d *dashboard) stepSort(step int) {
	placed := d.plan.columns.placed
	if len(placed) < 2 {
		return
	}
	i := slices.IndexFunc(placed, func(p placedColumn) bool { return p.column == d.table.order.Column })
	d.table.sortBy(placed[(max(i, 0)+step+len(placed))%len(placed)].column)
}

func (d *dashboard) openSelected() {
	d.table.selectRow(d.table.cursor.index)
	if len(d.table.rows) > 0 {
		d.opened = d.table.followed
	}
}

// back widens the scope, or at the widest drops the filter.
func (d *dashboard) back() {
	if d.opened != "" {
		d.opened = ""
		return
	}
	d.table.rearrange(d.table.order, model.Filter{})
}
