package ui

import (
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// The chooser clips the labels that are longer than these.
const (
	longestHeading = 14
	longestName    = 36
)

// chooser is the list from which the table's columns are picked.
type chooser struct {
	columns []model.Column
	cursor  cursor
}

// tableChoice is the table's columns, chosen or automatic. The name is always among them.
func (d *dashboard) tableChoice() []model.Column {
	if len(d.table.chosen) > 0 {
		return slices.Clone(d.table.chosen)
	}
	var columns []model.Column
	for _, placed := range d.plan.columns.placed {
		if !placed.count {
			columns = append(columns, placed.column)
		}
	}
	return columns
}

func (d *dashboard) startChooser() {
	columns := d.options.Catalog.Columns()
	labels := slices.DeleteFunc(d.labelColumns(), func(c model.Column) bool { return slices.Contains(columns, c) })
	columns = slices.Insert(columns, slices.IndexFunc(columns, func(c model.Column) bool { return c.Field != nil }), labels...)
	// Flags can name percentiles that the catalog does not list.
	for _, column := range d.tableChoice() {
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	columns = slices.DeleteFunc(columns, func(c model.Column) bool { return c == d.column("name") })
	d.mode, d.chooser = choosingColumns, chooser{columns: columns}
}

func (d *dashboard) chooserActions() []action {
	return []action{
		bind("", "", d.toggleColumn, "space", "enter").hinted("Space", "show or hide", 1),
		bind("", "", func() { d.table.chosen, d.table.shifted = nil, 0 }, "a").hinted("a", "automatic", 2),
		bind("", "", func() { d.explain(d.chooser.columns[d.chooser.cursor.index].Field) }, "i", "?").hinted("i", "explain", 3),
		bind("", "", d.browse, "esc", "q", "c", "f").hinted("Esc", "done", 0),
	}
}

func (d *dashboard) toggleColumn() {
	column, chosen := d.chooser.columns[d.chooser.cursor.index], d.tableChoice()
	if i := slices.Index(chosen, column); i >= 0 {
		chosen = slices.Delete(chosen, i, i+1)
	} else {
		chosen = append(chosen, column)
	}
	if len(chosen) == 0 {
		chosen = []model.Column{d.column("name")}
	}
	d.table.chosen, d.table.shifted = chosen, 0
}

func (d *dashboard) drawChooser(c canvas.Canvas) {
	note := "automatic: as many as fit"
	if len(d.table.chosen) > 0 {
		note = "your choice"
	}
	inside := d.palette.box(c, line{strong("Columns")}, line{muted(note)})
	columns, at, chosen := d.chooser.columns, d.chooser.cursor, d.tableChoice()
	at.reveal(inside.Height(), len(columns))
	d.palette.scrollbar(c, at.top, inside.Height(), len(columns))
	headerWidth, nameWidth := 0, 0
	for _, column := range columns {
		headerWidth, nameWidth = max(headerWidth, canvas.Width(column.Header())), max(nameWidth, canvas.Width(column.Name()))
	}
	headerWidth, nameWidth = min(headerWidth, longestHeading), min(nameWidth, longestName, max(inside.Width()/3, longestHeading))
	for y, column := range columns[at.top:min(at.top+inside.Height(), len(columns))] {
		tick := muted(" [ ] ")
		if slices.Contains(chosen, column) {
			tick = accent(" [x] ")
		}
		row := slices.Concat(line{tick}, line{strong(canvas.Abridge(column.Header(), headerWidth))}.padRight(headerWidth+1), line{plain(canvas.Abridge(column.Name(), nameWidth))}.padRight(nameWidth+1))
		d.palette.write(inside, 0, y, append(row, muted(canvas.Truncate(column.Help(), inside.Width()-row.width()))))
		if at.top+y == at.index {
			inside.Row(y).Restyle(d.palette.style(themes.Selected))
		}
	}
}
