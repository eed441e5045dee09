package ui

import (
	"cmp"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
)

const (
	// boxedTableFrame is the rows that a boxed table needs beyond its own: two borders and the headings.
	boxedTableFrame   = 3
	widthForMeters    = 130 // from which a table's shares have meters
	widthForLoadMeter = 60
	cellMeterWidth    = 8
)

var meteredColumns = []string{"kv_usage", "gpu_utilization", "gpu_memory_usage", "host_cpu_usage", "host_memory_usage"}

// tableArea is where a table lies on the screen.
type tableArea struct {
	band
	border int // 1 with a box, 0 where that cannot be spared
	margin int // the columns on each side of the cells, the border included
}

func newTableArea(b band, boxed bool) tableArea {
	if boxed {
		return tableArea{band: b, border: 1, margin: 1}
	}
	return tableArea{band: b}
}

func (a tableArea) boxed() bool { return a.border > 0 }

// rows is how many fit under the headings.
func (a tableArea) rows() int { return max(a.height-2*a.border-1, 0) }

func (a tableArea) width(f *frame) int { return f.width - 2*a.margin }

func (a tableArea) headingsY() int { return a.top + a.border }

// cells is the headings and the rows under them.
func (a tableArea) cells(screen canvas.Canvas) canvas.Canvas {
	return a.of(screen).Inset(a.margin, a.border)
}

// rowAt finds which of total rows lies at a place on the screen, with top as the first in view.
func (a tableArea) rowAt(y, top, total int) (index int, onRow bool) {
	offset := y - a.headingsY() - 1
	index = top + offset
	return index, offset >= 0 && offset < a.rows() && index < total
}

// automaticColumn is a column that shows unasked, if it is exported and fits.
type automaticColumn struct {
	name string
	rank int // the highest is left out first
}

func byRank(columns []automaticColumn) []automaticColumn {
	return slices.SortedStableFunc(slices.Values(columns), func(a, b automaticColumn) int { return cmp.Compare(a.rank, b.rank) })
}

// inDeclaredOrder puts the columns that were kept, by name, back into the order of the candidates.
func inDeclaredOrder(candidates []automaticColumn, kept map[string]placedColumn) (columns []placedColumn) {
	for _, candidate := range candidates {
		if placed, ok := kept[candidate.name]; ok {
			columns = append(columns, placed)
		}
	}
	return columns
}

// placedColumn is a column and the cells that it takes, the gap before it included.
type placedColumn struct {
	column   model.Column
	x, width int
	meter    int  // its width; 0 for none
	count    bool // it counts a group's replicas: a text that is set like a figure
}

// figureColumn sizes a column of figures, in a table of the given width, for at least so wide a text.
func figureColumn(column model.Column, least, tableWidth int) placedColumn {
	width := max(canvas.Width(column.Header()), figureWidth(column), least)
	meter := 0
	switch {
	case column.Name() == "load" && tableWidth >= widthForLoadMeter:
		meter = min(tableWidth/10, 2*cellMeterWidth)
	case tableWidth >= widthForMeters && slices.Contains(meteredColumns, column.Name()):
		meter = cellMeterWidth
	}
	if meter > 0 {
		width += meter + 1
	}
	return placedColumn{column: column, width: columnGap + width, meter: meter}
}

func (p placedColumn) right() int { return p.x + p.width }

// textWidth leaves out the gap.
func (p placedColumn) textWidth() int { return p.width - columnGap }

// draw puts text to the left and figures to the right.
func (p placedColumn) draw(f *frame, row canvas.Canvas, text span) {
	if p.column.Field == nil && !p.count {
		f.palette.write(row, p.x+columnGap, 0, line{text})
		return
	}
	text.text = canvas.Truncate(text.text, p.width)
	f.palette.writeRight(row.Sub(p.x, 0, p.width, 1), line{text})
}

func (p placedColumn) drawMeter(f *frame, row canvas.Canvas, value model.Value, text span) {
	if p.meter == 0 || value.Status != model.Known {
		return
	}
	// It gives way to a long figure, such as ~0.1%.
	width := min(p.meter, p.textWidth()-len(text.text)-1)
	f.palette.meterOf(p.column, row.Sub(p.x+columnGap, 0, width, 1), chart.Meter{Value: value.Number})
}

// lineUp sets columns side by side, and returns where they end.
func lineUp(columns []placedColumn) (end int) {
	for i := range columns {
		columns[i].x = end
		end += columns[i].width
	}
	return end
}

func columnsOf(placed []placedColumn) (columns []model.Column) {
	for _, p := range placed {
		columns = append(columns, p.column)
	}
	return columns
}

// columnAt finds the column at x, counted from the table's first cell.
func columnAt(placed []placedColumn, x int) (column model.Column, found bool) {
	for _, p := range placed {
		if x >= p.x && x < p.right() {
			return p.column, true
		}
	}
	return model.Column{}, false
}

func sortArrow(order model.Order) string {
	if order.Descending {
		return "▼"
	}
	return "▲"
}

// columnHeading marks the column that a table is sorted by, with an arrow on the side that has room.
func columnHeading(order model.Order, p placedColumn, text string) span {
	switch {
	case p.column != order.Column:
		return heading(text)
	case p.column.Field == nil && !p.count:
		return accent(text + sortArrow(order))
	}
	return accent(sortArrow(order) + text)
}
