package ui

import (
	"fmt"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/themes"
)

const (
	cellWidth        = 8 // any likely figure, and a space before it
	narrowSheetWidth = 40
	wideSheetWidth   = 80
	mostSheetRows    = 100
)

// sheet is a box of labelled rows of figures, with its headings in the border.
type sheet struct {
	title    string
	headings []string
	rows     []sheetRow
}

type sheetRow struct {
	label span
	cells []span
	bar   func(canvas.Canvas) // draws between the label and the cells, if there is room
}

// drawSheet draws the rows from first on, with as many columns as leave the labels readable.
func (d *dashboard) drawSheet(c canvas.Canvas, s sheet, first int) (inside canvas.Canvas) {
	d.palette.box(c, nil)
	inside = c.Sub(2, 1, c.Width()-4, c.Height()-2)
	labelWidth, barX, widths := canvas.Width(s.title), 0, []int{}
	for _, row := range s.rows {
		if labelWidth = max(labelWidth, canvas.Width(row.label.text)); row.bar != nil {
			barX = max(barX, canvas.Width(row.label.text)+1)
		}
		for len(widths) < len(row.cells) {
			widths = append(widths, cellWidth)
		}
	}
	room := inside.Width()
	for i := range widths {
		if i < len(s.headings) {
			widths[i] = max(widths[i], canvas.Width(s.headings[i])+2)
		}
		if i > 0 && room-widths[i] < min(labelWidth, inside.Width()/4) {
			widths = widths[:i]
			break
		}
		room -= widths[i]
	}
	// In a wide box the columns spread out, or the eye would lose its row on the way to them.
	if len(widths) > 2 {
		spread := max(min((room-labelWidth-columnGap)/len(widths), cellWidth), 0)
		for i := range widths {
			widths[i], room = widths[i]+spread, room-spread
		}
	}
	d.palette.write(c.Sub(0, 0, room+3, 1), 1, 0, line{strong(canvas.Truncate(s.title, room))}.spaced())
	for i, end := 0, room; i < len(widths) && i < len(s.headings); i++ {
		end += widths[i]
		d.palette.writeRight(c.Sub(0, 0, end+3, 1), 0, line{muted(s.headings[i])}.spaced())
	}
	for y, row := range s.rows[first:min(first+inside.Height(), len(s.rows))] {
		spare := 0 // a long label may reach into the first cell
		if len(row.cells) > 0 {
			spare = max(widths[0]-1-len(row.cells[0].text), 0)
		}
		row.label.text = canvas.Abridge(row.label.text, room+spare)
		d.palette.write(inside, 0, y, line{row.label})
		if x := max(barX, min(labelWidth+1, room/2)); row.bar != nil && room-x >= leastMeterWidth/2 {
			row.bar(inside.Sub(x, y, room-x+1, 1))
		}
		for i, end := 0, room; i < len(widths) && i < len(row.cells); i++ {
			end += widths[i]
			d.palette.writeRight(inside.Sub(0, y, end, 1), 0, line{row.cells[i]})
		}
	}
	return inside
}

// sheetLayout is sheets that flow into columns, on a page that may be taller than its band.
type sheetLayout struct {
	placed []placedSheet
	height int
	band   band
}

type placedSheet struct {
	sheet
	x, width int
	band
}

// planSheets takes from the room what the sections that have a source need.
func (d *dashboard) planSheets(p *plan, sections []section, room *band) sheetLayout {
	p.detail = true
	var narrow, wide []sheet
	for _, section := range sections {
		s := d.fill(p, section)
		if more := len(s.rows) - mostSheetRows; more > 0 {
			s.rows = append(s.rows[:mostSheetRows], sheetRow{label: muted(fmt.Sprintf("+%d more", more))})
		}
		switch {
		case len(s.rows) == 0:
		case section.form.wide():
			wide = append(wide, s)
		default:
			narrow = append(narrow, s)
		}
	}
	var layout sheetLayout
	layout.flow(narrow, d.width, d.width/narrowSheetWidth)
	layout.flow(wide, d.width, d.width/wideSheetWidth)
	layout.band = room.take(layout.height)
	return layout
}

// columnsOf shares sheets out evenly: the tallest first, each to the shortest column. Columns go by their first sheets.
func columnsOf(sheets []sheet, across int) [][]int {
	order := make([]int, len(sheets))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(sheets[b].rows) - len(sheets[a].rows) })
	columns, heights := make([][]int, across), make([]int, across)
	for _, i := range order {
		shortest := slices.Index(heights, slices.Min(heights))
		columns[shortest], heights[shortest] = append(columns[shortest], i), heights[shortest]+len(sheets[i].rows)+2
		slices.Sort(columns[shortest])
	}
	slices.SortFunc(columns, slices.Compare)
	return columns
}

// flow adds sheets in columns that end level.
func (l *sheetLayout) flow(sheets []sheet, width, across int) {
	across = min(max(across, 1), len(sheets))
	top, last := l.height, make([]int, across)
	for x, column := range columnsOf(sheets, across) {
		left, right, rows := width*x/across, width*(x+1)/across, band{top, 0}
		for _, i := range column {
			rows = band{rows.bottom(), len(sheets[i].rows) + 2}
			last[x], l.height = len(l.placed), max(l.height, rows.bottom())
			l.placed = append(l.placed, placedSheet{sheets[i], left, right - left, rows})
		}
	}
	for _, i := range last {
		l.placed[i].height = l.height - l.placed[i].top
	}
}

func (l sheetLayout) clamp(scroll int) int { return max(min(scroll, l.height-l.band.height), 0) }

func (d *dashboard) drawSheets(screen canvas.Canvas, scroll int) {
	l := d.plan.sheets
	c, scroll := l.band.of(screen), l.clamp(scroll)
	page := canvas.New(c.Width(), l.height, c.ASCII(), d.palette.style(themes.Text))
	for _, s := range l.placed {
		d.drawSheet(page.Sub(s.x, s.top, s.width, s.height), s.sheet, 0)
	}
	c.Paste(page.Sub(0, scroll, c.Width(), c.Height()))
	d.palette.scrollbar(c, scroll, c.Height(), l.height)
}
