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
	_, timeline, keyBar := d.foot()
	switch {
	case mouse.Button != tea.MouseLeft:
	case d.mode == choosingColumns:
		d.clickChooser(mouse.Y - d.body().top - 1)
	case d.mode != browsing || d.prompt != nil:
	case mouse.Y == keyBar.top:
		d.clickTabs(mouse.X)
	case mouse.Y == timeline.top:
		d.clickTimeline(mouse.X)
	case mouse.Y >= d.body().bottom(), d.clickChart(mouse.X, mouse.Y):
	default:
		d.view().clickAt(mouse.X, mouse.Y)
	}
}

func (d *dashboard) clickChooser(y int) {
	if index := d.chooser.cursor.top + y; y >= 0 && y < d.pageRows() && index < len(d.chooser.columns) {
		d.chooser.cursor.index = index
		d.toggleColumn()
	}
}
