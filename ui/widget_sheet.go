package ui

import (
	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
)

const cellWidth = 8 // any likely figure, and a space before it

// sheet is a box of labelled rows of figures, with its headings in the border.
type sheet struct {
	title    string
	note     string // follows the title, where there is room
	headings []string
	rows     []sheetRow
}

type sheetRow struct {
	label   span
	cells   []span
	meter   *chart.Meter // between the label and the cells, if there is room
	metered model.Column
}

// height includes the borders.
func (s sheet) height() int { return len(s.rows) + 2 }

// sheetColumns is how a sheet shares out its width.
type sheetColumns struct {
	labelRoom int
	meterX    int
	widths    []int // of the cells that fit
}

// columns keeps as many cells as leave the labels readable.
func (s sheet) columns(width int) sheetColumns {
	labelWidth := canvas.Width(s.title)
	var cells, meterX int
	for _, row := range s.rows {
		labelWidth = max(labelWidth, canvas.Width(row.label.text))
		cells = max(cells, len(row.cells))
		if row.meter != nil {
			meterX = max(meterX, canvas.Width(row.label.text)+1)
		}
	}
	room := width
	var widths []int
	for i := range cells {
		cell := cellWidth
		if i < len(s.headings) {
			cell = max(cell, canvas.Width(s.headings[i])+2)
		}
		crowdsLabels := room-cell < min(labelWidth, width/4)
		if i > 0 && crowdsLabels {
			break
		}
		widths = append(widths, cell)
		room -= cell
	}
	// In a wide box the columns spread out, or the eye would lose its row on the way to them.
	if len(widths) > 2 {
		spread := max(min((room-labelWidth-columnGap)/len(widths), cellWidth), 0)
		for i := range widths {
			widths[i] += spread
			room -= spread
		}
	}
	return sheetColumns{labelRoom: room, meterX: max(meterX, min(labelWidth+1, room/2)), widths: widths}
}

// draw draws the rows from first on.
func (s sheet) draw(f *frame, box canvas.Canvas, first int) {
	const overhang = 3 // the border and the padding on the left, and the space after a text in the border
	f.palette.box(box, nil)
	inside := box.Inset(2, 1)
	columns := s.columns(inside.Width())
	end := columns.labelRoom
	title := line{strong(canvas.Truncate(s.title, end))}
	if noted := append(title, muted(" "+s.note)); s.note != "" && noted.width() <= end+2 {
		title = noted
	}
	f.palette.write(box.Sub(0, 0, end+overhang+2, 1), 1, 0, title.spaced())
	for i := range min(len(columns.widths), len(s.headings)) {
		end += columns.widths[i]
		f.palette.writeRight(box.Sub(0, 0, end+overhang, 1), line{muted(s.headings[i])}.spaced())
	}
	for y, row := range inView(s.rows, first, inside.Height()) {
		row.draw(f, inside.Row(y), columns)
	}
}

func (r sheetRow) draw(f *frame, c canvas.Canvas, columns sheetColumns) {
	spare := 0 // a long label may reach into the first cell
	if len(r.cells) > 0 {
		spare = max(columns.widths[0]-1-len(r.cells[0].text), 0)
	}
	r.label.text = canvas.Abridge(r.label.text, columns.labelRoom+spare)
	f.palette.write(c, 0, 0, line{r.label})
	if width := columns.labelRoom - columns.meterX; r.meter != nil && width >= leastMeterWidth/2 {
		f.palette.meterOf(r.metered, c.Sub(columns.meterX, 0, width+1, 1), *r.meter)
	}
	end := columns.labelRoom
	for i := range min(len(columns.widths), len(r.cells)) {
		end += columns.widths[i]
		f.palette.writeRight(c.Sub(0, 0, end, 1), line{r.cells[i]})
	}
}
