package ui

import (
	"cmp"
	"slices"

	"github.com/llmtop/llmtop/model"
)

// row is an entry of a table: an instance, a group or a device.
type row interface {
	model.Entry
	// key tells it from the other rows, also across snapshots.
	key() string
	look() look
}

// table is the order, the filter and the selection of some rows. It works on the rows that it was last given,
// so that keys never wait for the source.
type table[R row] struct {
	all, rows []R // before and after the filter and the order
	order     model.Order
	sickFirst bool // whatever the order, until the user chooses one
	filter    model.Filter

	cursor   cursor
	followed string // the key that the cursor stays on as rows move; empty to stay in place
}

// show takes new rows. While no column is sorted by, they keep their order.
func (t *table[R]) show(rows []R) {
	t.all = rows
	t.rows = slices.DeleteFunc(slices.Clone(rows), func(r R) bool { return !t.filter.Passes(r) })
	if !t.unsorted() {
		model.SortEntries(t.order, t.rows)
		sickFirstAmongEquals(t.rows, t.order.Column)
	}
	if t.sickFirst {
		slices.SortStableFunc(t.rows, func(a, b R) int { return cmp.Compare(min(a.look(), lookStarting), min(b.look(), lookStarting)) })
	}
	if i := slices.IndexFunc(t.rows, func(r R) bool { return r.key() == t.followed }); i >= 0 {
		t.cursor.index = i
	}
}

// sickFirstAmongEquals keeps a sick replica with nothing waiting from being lost among all the healthy ones.
func sickFirstAmongEquals[R row](rows []R, by model.Column) {
	if by.Field == nil {
		return
	}
	for len(rows) > 0 {
		value := rows[0].Value(by)
		count := 1
		for count < len(rows) && rows[count].Value(by) == value {
			count++
		}
		equals := rows[:count]
		if slices.ContainsFunc(equals, func(r R) bool { return r.Severity() != "" }) {
			slices.SortStableFunc(equals, worstFirst)
		}
		rows = rows[count:]
	}
}

func worstFirst[R row](a, b R) int { return cmp.Compare(a.look(), b.look()) }

func (t *table[R]) unsorted() bool { return t.order.Column == model.Column{} }

func (t *table[R]) filtered() bool { return t.filter.String() != "" }

// columnsInUse is what a snapshot must hold for the order and the filter.
func (t *table[R]) columnsInUse() []model.Column { return append(t.filter.Columns(), t.order.Column) }

// rearrange goes back to the top, which is what a new order or filter is for.
func (t *table[R]) rearrange() {
	t.toTop()
	t.show(t.all)
}

func (t *table[R]) toTop() {
	t.cursor = cursor{}
	t.followed = ""
}

// sortBy puts figures from high to low and texts from A to Z, or reverses the order in force.
func (t *table[R]) sortBy(column model.Column) {
	descending := column.Field != nil
	if column == t.order.Column && !t.unsorted() {
		descending = !t.order.Descending
	}
	t.order = model.Order{Column: column, Descending: descending}
	t.sickFirst = false
	t.rearrange()
}

func (t *table[R]) reverse() { t.sortBy(t.order.Column) }

// stepSort sorts by the next (1) or previous (-1) of some columns, going round at the ends.
func (t *table[R]) stepSort(columns []model.Column, step int) {
	now := max(slices.Index(columns, t.order.Column), 0)
	t.sortBy(columns[(now+step+len(columns))%len(columns)])
}

func (t *table[R]) dropFilter() {
	t.filter = model.Filter{}
	t.rearrange()
}

// askFilter opens the prompt for the filter. Labels gives the rows' labels, which the catalog may not know.
func (t *table[R]) askFilter(catalog *model.Catalog, example string, labels func() []string) intent {
	apply := func(text string) error {
		filter, err := catalog.Filter(text)
		if err != nil {
			filter, err = catalog.WithLabels(labels(), false).Filter(text)
		}
		if err == nil && filter.String() != t.filter.String() {
			t.filter = filter
			t.rearrange()
		}
		return err
	}
	return openPrompt{prompt: newFilterPrompt(t.filter.String(), example, apply)}
}

func (t *table[R]) selectRow(index int) {
	if len(t.rows) > 0 {
		t.cursor.index = clampIndex(index, len(t.rows))
		t.followed = t.rows[t.cursor.index].key()
	}
}

func (t *table[R]) moveBy(rows int) { t.selectRow(t.cursor.index + rows) }

// selected is the zero row where there is none.
func (t *table[R]) selected() (r R) {
	if t.cursor.index < len(t.rows) {
		r = t.rows[t.cursor.index]
	}
	return r
}

func (t *table[R]) visible(rows int) []R { return inView(t.rows, t.cursor.top, rows) }

// clickRow selects the row at a place on the screen. It reports whether that one was selected already.
func (t *table[R]) clickRow(area tableArea, y int) (again bool) {
	index, onRow := area.rowAt(y, t.cursor.top, len(t.rows))
	if !onRow {
		return false
	}
	if index == t.cursor.index {
		return true
	}
	t.selectRow(index)
	return false
}

func (t *table[R]) nothingMatches() line {
	return line{muted("Nothing matches " + t.filter.String() + "; Esc shows all")}
}
