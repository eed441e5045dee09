package ui

import tea "charm.land/bubbletea/v2"

const wheelRows = 3

func (d *dashboard) wheel(mouse tea.Mouse) {
	switch mouse.Button {
	case tea.MouseWheelUp:
		d.move(-wheelRows)
	case tea.MouseWheelDown:
		d.move(wheelRows)
	}
}

func (d *dashboard) click(mouse tea.Mouse) {
	switch {
	case mouse.Button != tea.MouseLeft:
	case d.mode == choosingColumns:
		d.clickChooser(mouse.Y - d.body().top - 1)
	case d.mode == browsing && d.atFleet():
		d.clickTable(mouse.X-d.plan.tableMargin(d.width), mouse.Y-d.plan.tableBand.top-d.plan.tableBorder())
	}
}

func (d *dashboard) clickChooser(y int) {
	if index := d.chooser.cursor.top + y; y >= 0 && y < d.pageRows() && index < len(d.chooser.columns) {
		d.chooser.cursor.index = index
		d.toggleColumn()
	}
}

// clickTable takes a place counted from the table's first heading.
func (d *dashboard) clickTable(x, y int) {
	index := d.table.cursor.top + y - 1
	switch {
	case y == 0:
		for _, placed := range d.plan.columns.placed {
			if x >= placed.x && x < placed.x+placed.width {
				d.table.sortBy(placed.column)
			}
		}
	case y < 0 || y > len(d.table.visible(d.plan.tableRows())):
	case index == d.table.cursor.index:
		d.openSelected()
	default:
		d.table.selectRow(index)
	}
}
