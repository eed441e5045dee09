package ui

import (
	"fmt"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
)

const (
	narrowSheetWidth = 40
	wideSheetWidth   = 80
	mostSheetRows    = 100
)

// sheetPage is sheets that flow into columns. It scrolls where it is taller than its band.
type sheetPage struct {
	placed []placedSheet
	height int
	band   band
}

type placedSheet struct {
	sheet    sheet
	x, width int
	rows     band // of the page
}

// planSheets takes from the room what the sections that have a source need.
func planSheets(q *inquiry, sections []section, room *band) sheetPage {
	q.needs.detail = true
	var narrow, wide []sheet
	for _, section := range sections {
		s := section.fill(q)
		if more := len(s.rows) - mostSheetRows; more > 0 {
			s.rows = append(s.rows[:mostSheetRows], sheetRow{label: muted(fmt.Sprintf("+%d more", more))})
		}
		switch {
		case len(s.rows) == 0:
		case section.wide:
			wide = append(wide, s)
		default:
			narrow = append(narrow, s)
		}
	}
	width := q.frame.width
	var page sheetPage
	page.flow(narrow, width, width/narrowSheetWidth)
	page.flow(wide, width, width/wideSheetWidth)
	page.band = room.take(page.height)
	return page
}

// flow adds sheets in columns that end level.
func (p *sheetPage) flow(sheets []sheet, width, across int) {
	across = min(max(across, 1), len(sheets))
	top := p.height
	var lastOfColumns []int
	for x, column := range shareOut(sheets, across) {
		left, right := width*x/across, width*(x+1)/across
		y := top
		for _, i := range column {
			rows := band{top: y, height: sheets[i].height()}
			p.placed = append(p.placed, placedSheet{sheet: sheets[i], x: left, width: right - left, rows: rows})
			y = rows.bottom()
		}
		p.height = max(p.height, y)
		lastOfColumns = append(lastOfColumns, len(p.placed)-1)
	}
	for _, i := range lastOfColumns {
		rows := &p.placed[i].rows
		rows.height = p.height - rows.top
	}
}

// shareOut gives each column the indexes of its sheets: the tallest sheet first, each to the shortest column.
// Within a column, and between the columns' first sheets, the sheets keep their order.
func shareOut(sheets []sheet, across int) [][]int {
	tallestFirst := make([]int, len(sheets))
	for i := range tallestFirst {
		tallestFirst[i] = i
	}
	slices.SortStableFunc(tallestFirst, func(a, b int) int { return sheets[b].height() - sheets[a].height() })
	columns := make([][]int, across)
	heights := make([]int, across)
	for _, i := range tallestFirst {
		shortest := slices.Index(heights, slices.Min(heights))
		columns[shortest] = append(columns[shortest], i)
		heights[shortest] += sheets[i].height()
		slices.Sort(columns[shortest])
	}
	slices.SortFunc(columns, slices.Compare)
	return columns
}

func (p *sheetPage) scrolls() bool { return p.height > p.band.height }

func (p *sheetPage) clamp(scroll int) int { return max(min(scroll, p.height-p.band.height), 0) }

// scrolled moves on from the place that is in view.
func (p *sheetPage) scrolled(scroll, rows int) int { return p.clamp(p.clamp(scroll) + rows) }

func (p *sheetPage) draw(f *frame, screen canvas.Canvas, scroll int) {
	c := p.band.of(screen)
	scroll = p.clamp(scroll)
	whole := f.palette.newCanvas(c.Width(), p.height, c.ASCII())
	for _, s := range p.placed {
		s.sheet.draw(f, whole.Sub(s.x, s.rows.top, s.width, s.rows.height), 0)
	}
	c.Paste(whole.Sub(0, scroll, c.Width(), c.Height()))
	f.palette.scrollbar(c, scroll, c.Height(), p.height)
}
