package ui

import (
	"image"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
)

const (
	leastPanelHeight = 3
	leastPanelWidth  = 26 // where several share a row
	goodPanelWidth   = 50
)

// grid is the panels that a band has room for.
type grid struct {
	band         band
	subject      subject
	asked, shown []panel
	across       int
}

// planGrid takes as many of the candidates as a height holds, leaving out what the subject lacks. The caller sets the band.
func planGrid(q *inquiry, candidates []panel, height int) grid {
	f := q.frame
	down, across := gridShape(f, height)
	g := grid{subject: q.subject, across: across}
	// While nothing answers there are no fields at all, but the past can still be charted. A known engine keeps its fields.
	knownEngine := q.instance != nil && q.instance.Engine != ""
	askBlindly := q.silent && !knownEngine
	for _, p := range candidates {
		if len(g.asked) == down*across {
			break
		}
		p = p.with(f, slices.DeleteFunc(slices.Clone(p.stats), func(s stat) bool { return !q.shows(s.column) && !askBlindly }))
		if len(p.stats) == 0 {
			continue
		}
		g.asked = append(g.asked, p)
		if !q.silent || p.hasPoints(f) {
			g.shown = append(g.shown, p)
		}
	}
	g.stackFew(f.width, height, down)
	return g
}

// gridShape is how many panels fit.
func gridShape(f *frame, height int) (down, across int) {
	if height < leastPanelHeight || f.width < 20 || f.saved() {
		return 0, 0
	}
	goodHeight := min(6+f.width/goodPanelWidth, 10)
	down = max(height/goodHeight, 1)
	across = max(f.width/goodPanelWidth, min(f.width/30, 2), 1)
	if down == 1 && across == 2 && height >= 12 {
		down = 2 // rather than three that are taller than wide
	}
	if down == 1 {
		across = max(across, min(f.width/leastPanelWidth, 3), f.width/40)
	}
	return down, across
}

// stackFew puts a few charts in much room above each other, since side by side they would be taller than wide.
func (g *grid) stackFew(width, height, mostRows int) {
	count := len(g.shown)
	for rows := 1; rows < min(mostRows, count) && g.across > 1; rows++ {
		fitInRows := count <= rows*g.across
		tallerThanWide := 2*height/rows > width/min(count, g.across) // a cell is twice as tall as wide
		if fitInRows && tallerThanWide {
			g.across = divideUp(count, rows+1)
		}
	}
}

func divideUp(a, b int) int { return (a + b - 1) / b }

func (g *grid) needs(f *frame) chartNeeds {
	if len(g.asked) == 0 {
		return chartNeeds{}
	}
	return chartNeeds{panels: g.asked, points: plotPoints(f.width / g.across)}
}

func (g *grid) draw(f *frame, screen canvas.Canvas) {
	for i, box := range tile(g.band.of(screen), len(g.shown), g.across) {
		g.shown[i].draw(f, box, g.subject)
	}
}

// click puts the cursor where a chart was clicked. It returns nil if none was.
func (g *grid) click(f *frame, x, y int) intent {
	charts := f.answers.panels
	points := len(firstLine(charts))
	if points == 0 {
		return nil
	}
	at := image.Pt(x, y-g.band.top)
	for _, box := range tileRects(f.width, g.band.height, len(g.shown), g.across) {
		left, width := box.Min.X+1+chart.Gutter, plotWidth(box.Dx())
		if at.In(image.Rect(left, box.Min.Y, left+width, box.Max.Y)) {
			point := (points - 1) * (2*(x-left) + 1) / (2 * width) // in the middle of the column
			return placeReadout{at: charts.From.Add(charts.Step * time.Duration(point))}
		}
	}
	return nil
}

// tile shares a canvas evenly between rows, and each row between at most across of count tiles.
func tile(c canvas.Canvas, count, across int) (tiles []canvas.Canvas) {
	for _, r := range tileRects(c.Width(), c.Height(), count, across) {
		tiles = append(tiles, c.Sub(r.Min.X, r.Min.Y, r.Dx(), r.Dy()))
	}
	return tiles
}

func tileRects(width, height, count, across int) (tiles []image.Rectangle) {
	if count == 0 {
		return nil
	}
	down := divideUp(count, across)
	for y := range down {
		inRow := (count - len(tiles)) / (down - y)
		for x := range inRow {
			tiles = append(tiles, image.Rect(width*x/inRow, height*y/down, width*(x+1)/inRow, height*(y+1)/down))
		}
	}
	return tiles
}
