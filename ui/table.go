package ui

import (
	"slices"

	"github.com/llmtop/llmtop/model"
)

// table is the state of the list of instances or groups. It works on the latest snapshot
// of the fleet or a group, so that keys never wait for the source.
type table struct {
	all, rows []model.Instance // before and after the filter and the order
	order     model.Order
	rank      map[string]int // by id, the order while no column is sorted by
	filter    model.Filter
	chosen    []model.Column // empty for the automatic choice
	shifted   int            // how many chosen columns are scrolled off to the left

	marked map[string]bool // the ids to chart side by side

	cursor   cursor
	followed string // the id that the cursor stays on as rows move; empty to stay in place
}

func (t *table) show(instances []model.Instance) {
	t.all = instances
	t.rows = t.filter.Apply(instances)
	if t.unsorted() {
		slices.SortFunc(t.rows, func(a, b model.Instance) int { return t.rank[a.ID] - t.rank[b.ID] })
	} else {
		t.order.Sort(t.rows)
		sickFirstAmongEquals(t.rows, t.order.Column)
	}
	if i := slices.IndexFunc(t.rows, func(in model.Instance) bool { return in.ID == t.followed }); i >= 0 {
		t.cursor.index = i
	}
}

// sickFirstAmongEquals keeps a sick replica with nothing waiting from being lost among all the healthy ones.
func sickFirstAmongEquals(rows []model.Instance, by model.Column) {
	for by.Field != nil && len(rows) > 0 {
		first, count := rows[0].Value(by), 1
		for count < len(rows) && rows[count].Value(by) == first {
			count++
		}
		if equals := rows[:count]; slices.ContainsFunc(equals, func(in model.Instance) bool { return in.Finding != nil }) {
			slices.SortStableFunc(equals, func(a, b model.Instance) int { return stateRank(lookOfInstance(&a)) - stateRank(lookOfInstance(&b)) })
		}
		rows = rows[count:]
	}
}

func (t *table) unsorted() bool { return t.order.Column == model.Column{} }

// rearrange goes back to the top, which is what a new order or filter is for.
func (t *table) rearrange(order model.Order, filter model.Filter) {
	t.order, t.filter, t.cursor, t.followed = order, filter, cursor{}, ""
	t.show(t.all)
}

// sortBy puts figures from high to low and texts from A to Z, or reverses the order in force.
func (t *table) sortBy(column model.Column) {
	order := model.Order{Column: column, Descending: column.Field != nil}
	if column == t.order.Column && !t.unsorted() {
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

func (t *table) selected() *model.Instance {
	if t.cursor.index >= len(t.rows) {
		return nil
	}
	return &t.rows[t.cursor.index]
}

// clickRow selects the row so far below the first in view, or opens it if it is selected.
func (d *dashboard) clickRow(y int) {
	switch index := d.table.cursor.top + y; {
	case y < 0 || y >= len(d.table.visible(d.plan.tableRows())):
	case index == d.table.cursor.index:
		d.openSelected()
	default:
		d.table.selectRow(index)
	}
}

func (d *dashboard) startFilter(t *table, example string) {
	d.startPrompt(t.filter.String(), example, func(text string) error {
		filter, err := d.readFilter(text, t.all)
		if err == nil && filter.String() != t.filter.String() {
			t.rearrange(t.order, filter)
		}
		return err
	})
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
