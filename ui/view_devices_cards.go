package ui

import (
	"fmt"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// A card that is busy for less than this share of the time is drawn as idle.
const idleShare = 0.05

// cardGrid shows every card of a fleet at once, in the order of their machines.
type cardGrid struct {
	cells []cardCell
	named bool // each machine's name stands before its cards
	each  int  // cards to a cell
	rows  int
	band  band
}

type cardCell struct {
	x, y  int
	cards []model.Device
}

// planCards names the machines if one row has room, else parts them by a gap, and lets cards share cells if it must.
func planCards(cards []model.Device, width, mostRows int) cardGrid {
	width = max(width, 1)
	mostRows = max(mostRows, 1)
	if g := byMachine(cards, width, 1, true); g.rows == 1 {
		return g
	}
	if g := byMachine(cards, width, mostRows, false); g.rows <= mostRows {
		return g
	}
	g := cardGrid{each: divideUp(len(cards), width*mostRows)}
	for some := range slices.Chunk(cards, g.each) {
		g.cells = append(g.cells, cardCell{x: len(g.cells) % width, y: len(g.cells) / width, cards: some})
	}
	g.rows = divideUp(len(g.cells), width)
	return g
}

// byMachine gives each card a cell, and starts a new row for a machine that does not fit. It gives up beyond mostRows.
func byMachine(cards []model.Device, width, mostRows int, named bool) cardGrid {
	g := cardGrid{named: named, each: 1, rows: 1}
	x := 0
	newRow := func() {
		x = 0
		g.rows++
	}
	for len(cards) > 0 && g.rows <= mostRows {
		count := onFirstMachine(cards)
		nameWidth := 0
		if named {
			nameWidth = canvas.Width(cards[0].Host) + 1
			x += min(x, columnGap)
		}
		if x > 0 && x+nameWidth+count > width {
			newRow()
		}
		x += nameWidth
		for i := range count {
			if x >= width {
				newRow()
			}
			g.cells = append(g.cells, cardCell{x: x, y: g.rows - 1, cards: cards[i : i+1]})
			x++
		}
		x++ // the gap between machines
		cards = cards[count:]
	}
	return g
}

// onFirstMachine counts the cards that share the first one's machine.
func onFirstMachine(cards []model.Device) int {
	if other := slices.IndexFunc(cards, func(d model.Device) bool { return d.Host != cards[0].Host }); other >= 0 {
		return other
	}
	return len(cards)
}

func (cell cardCell) worst() *model.Device {
	worst := &cell.cards[0]
	for i := range cell.cards {
		if lookOfDevice(&cell.cards[i]) < lookOfDevice(worst) {
			worst = &cell.cards[i]
		}
	}
	return worst
}

func (cell cardCell) holds(row *deviceRow) bool {
	return row != nil && slices.ContainsFunc(cell.cards, func(d model.Device) bool { return d.ID == row.ID })
}

func (g *cardGrid) draw(f *frame, screen canvas.Canvas, selected *deviceRow) {
	if g.band.height == 0 {
		return
	}
	title := line{strong("Fleet")}
	if g.each > 1 {
		title = append(title, muted(fmt.Sprintf(" worst of %d", g.each)))
	}
	shortKey := line{
		styled(themes.Good, "▪"), muted(" busy  · idle  "), lookSlow.mark(), muted(" warning  "), lookDown.mark(), muted(" failed or lost"),
	}
	fullKey := slices.Concat(shortKey, line{muted("  ○ silent")})
	inside := f.palette.box(g.band.of(screen), title, fullKey, shortKey)
	for i, cell := range g.cells {
		host := cell.cards[0].Host
		startsMachine := i == 0 || g.cells[i-1].cards[0].Host != host
		if g.named && startsMachine {
			f.palette.writeRight(inside.Sub(0, 0, cell.x, 1), line{muted(host)})
		}
		glyph, style := cell.sign(f, selected)
		inside.Text(cell.x+1, cell.y, glyph, style)
	}
}

func (cell cardCell) sign(f *frame, selected *deviceRow) (glyph string, style canvas.Style) {
	card := cell.worst()
	mark := lookOfDevice(card).mark()
	style = f.palette.style(mark.role)
	busy := card.Value(f.column("gpu_utilization"))
	switch {
	case lookOfDevice(card) != lookUp:
		style.Reverse = true
		return mark.text, style
	case cell.holds(selected):
		return mark.text, f.palette.style(themes.Accent)
	case busy.Status == model.Known && busy.Number < idleShare:
		return "·", f.palette.style(themes.Muted)
	}
	style.Dim = true
	return "▪", style
}

// cardAt is the worst card of the cell at a place on the screen, or nil.
func (g *cardGrid) cardAt(x, y int) *model.Device {
	const left = 2 // the border and a space
	for _, cell := range g.cells {
		if x == left+cell.x && y == g.band.top+1+cell.y {
			return cell.worst()
		}
	}
	return nil
}
