package ui

import (
	"fmt"
	"slices"

	"github.com/llmtop/llmtop/internal/canvas"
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
	labelWidth, widths := canvas.Width(s.title), []int{}
	for _, row := range s.rows {
		labelWidth = max(labelWidth, canvas.Width(row.label.text))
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
		if x := max(canvas.Width(row.label.text)+1, min(labelWidth+1, room/2)); row.bar != nil && room-x >= leastMeterWidth/2 {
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

// flow puts each sheet under the shortest column, and stretches the columns to end level.
func (l *sheetLayout) flow(sheets []sheet, width, across int) {
	across = min(max(across, 1), len(sheets))
	bottoms, last := slices.Repeat([]int{l.height}, across), make([]int, across)
	for _, s := range sheets {
		i := slices.Index(bottoms, slices.Min(bottoms))
		left, right, rows := width*i/across, width*(i+1)/across, band{bottoms[i], len(s.rows) + 2}
		last[i], bottoms[i], l.height = len(l.placed), rows.bottom(), max(l.height, rows.bottom())
		l.placed = append(l.placed, placedSheet{s, left, right - left, rows})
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
