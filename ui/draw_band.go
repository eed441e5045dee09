package ui

import "github.com/llmtop/llmtop/internal/screen/canvas"

// band is a run of the screen's rows.
type band struct{ top, height int }

func (b band) bottom() int { return b.top + b.height }

func (b band) of(screen canvas.Canvas) canvas.Canvas {
	return screen.Sub(0, b.top, screen.Width(), b.height)
}

// take removes rows from the top of the band, as many as it has, and returns them.
func (b *band) take(rows int) band {
	taken := band{top: b.top, height: max(min(rows, b.height), 0)}
	b.top = taken.bottom()
	b.height -= taken.height
	return taken
}

// textBlock is lines of text in a band of their own.
type textBlock struct {
	lines []line
	band  band
}

// takeFor gives some lines the rows that they need.
func (b *band) takeFor(lines []line) textBlock {
	return textBlock{lines: lines, band: b.take(len(lines))}
}

func (t textBlock) draw(f *frame, screen canvas.Canvas) {
	f.palette.writeLines(t.band.of(screen), t.lines)
}

// cursor is a place in a list that scrolls.
type cursor struct {
	index int // the selected row
	top   int // the first row in view
}

// reveal keeps the cursor inside a list of total rows, and in a view of shown rows.
func (c *cursor) reveal(shown, total int) {
	c.index = clampIndex(c.index, total)
	if shown > 0 {
		c.top = max(min(c.top, c.index, total-shown), c.index-shown+1, 0)
	}
}

// clampIndex keeps an index inside a list. It is 0 for an empty one.
func clampIndex(index, length int) int { return max(min(index, length-1), 0) }

// inView is the items of a list that show from top on, in so many rows.
func inView[T any](items []T, top, rows int) []T {
	top = min(top, len(items))
	return items[top:min(top+rows, len(items))]
}
