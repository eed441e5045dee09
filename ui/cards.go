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

// byMachine stops once it has more rows than the most.
func byMachine(cards []model.Device, width, mostRows int, named bool) cardGrid {
	g, x := cardGrid{named: named, each: 1, rows: 1}, 0
	for rest := cards; len(rest) > 0 && g.rows <= mostRows; x++ {
		count := slices.IndexFunc(rest, func(d model.Device) bool { return d.Host != rest[0].Host })
		if count < 0 {
			count = len(rest)
		}
		indent := 0
		if named {
			indent, x = canvas.Width(rest[0].Host)+1, x+min(x, columnGap)
		}
		if x > 0 && x+indent+count > width {
			x, g.rows = 0, g.rows+1
		}
		x += indent
		for i := range count {
			if x >= width {
				x, g.rows = 0, g.rows+1
			}
			g.cells, x = append(g.cells, cardCell{x, g.rows - 1, rest[i : i+1]}), x+1
		}
		rest = rest[count:]
	}
	return g
}

// planCards names the machines if one row has room, else parts them by a gap, and lets cards share cells if it must.
func planCards(cards []model.Device, width, mostRows int) cardGrid {
	width, mostRows = max(width, 1), max(mostRows, 1)
	if g := byMachine(cards, width, 1, true); g.rows == 1 {
		return g
	}
	if g := byMachine(cards, width, mostRows, false); g.rows <= mostRows {
		return g
	}
	g := cardGrid{each: (len(cards)-1)/(width*mostRows) + 1}
	for some := range slices.Chunk(cards, g.each) {
		g.cells = append(g.cells, cardCell{len(g.cells) % width, len(g.cells) / width, some})
	}
	g.rows = (len(g.cells)-1)/width + 1
	return g
}

func (cell cardCell) worst() *model.Device {
	worst := &cell.cards[0]
	for i := range cell.cards {
		if stateRank(lookOf(&cell.cards[i])) < stateRank(lookOf(worst)) {
			worst = &cell.cards[i]
		}
	}
	return worst
}

func (v *deviceView) drawCards(c canvas.Canvas) {
	if c.Height() == 0 {
		return
	}
	key := line{
		{"▪", themes.Good}, muted(" busy  · idle  "), stateMark(model.Slow), muted(" warning  "), stateMark(model.Down), muted(" failed or lost"), muted("  ○ silent"),
	}
	title := line{strong("Fleet")}
	if v.cards.each > 1 {
		title = append(title, muted(fmt.Sprintf(" worst of %d", v.cards.each)))
	}
	inside, selected, busy := v.palette.box(c, title, key, key[:len(key)-1]), v.list.device(), v.column("gpu_utilization")
	for i, cell := range v.cards.cells {
		worst := cell.worst()
		if v.cards.named && (i == 0 || v.cards.cells[i-1].cards[0].Host != worst.Host) {
			v.palette.writeRight(inside.Sub(0, 0, cell.x, 1), 0, line{muted(worst.Host)})
		}
		mark := stateMark(lookOf(worst))
		style := v.palette.style(mark.role)
		switch value := worst.Value(busy); {
		case lookOf(worst) != model.Up:
			style.Reverse = true
		case selected != nil && slices.ContainsFunc(cell.cards, func(d model.Device) bool { return d.ID == selected.ID }):
			style = v.palette.style(themes.Accent)
		case value.Status == model.Known && value.Number < idleShare:
			mark.text, style = "·", v.palette.style(themes.Muted)
		default:
			mark.text, style.Dim = "▪", true
		}
		inside.Text(cell.x+1, cell.y, mark.text, style)
	}
}

func (v *deviceView) clickCards(x, y int) {
	if i := slices.IndexFunc(v.cards.cells, func(c cardCell) bool { return c.x == x && c.y == y }); i >= 0 {
		v.list.followed = v.cards.cells[i].worst().ID
		v.list.show(v.list.all)
	}
}
