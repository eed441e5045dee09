// Package canvas is a grid of terminal cells. Drawing is clipped and text is
// cleaned here, so that no size and no server's label can break the screen.
package canvas

import (
	"image/color"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
)

// covered is the rune of the cell under the right half of a wide character.
const covered = 0

// cell holds no pointer, so that a screen of them costs the garbage collector nothing.
type cell struct {
	r     rune
	style styleID
}

// Canvas is a rectangle of cells. Copies and sub-canvases share their cells.
type Canvas struct {
	rows   [][]cell // the rectangle's rows, each at the whole screen's width
	styles *styleTable
	left   int
	width  int
	ascii  bool
}

func New(width, height int, ascii bool, blank Style) Canvas {
	c := Canvas{rows: make([][]cell, max(height, 0)), styles: newStyleTable(), width: max(width, 0), ascii: ascii}
	cells := slices.Repeat([]cell{{r: ' ', style: c.styles.idOf(blank)}}, c.width*len(c.rows))
	for y := range c.rows {
		c.rows[y] = cells[y*c.width : (y+1)*c.width]
	}
	return c
}

// Width is the number of columns.
func (c Canvas) Width() int { return c.width }

// Height is the number of rows.
func (c Canvas) Height() int { return len(c.rows) }

// ASCII reports whether the canvas is limited to ASCII.
func (c Canvas) ASCII() bool { return c.ascii }

// Sub returns the part of a rectangle that lies on the canvas.
func (c Canvas) Sub(x, y, width, height int) Canvas {
	left := min(max(x, 0), c.width)
	right := min(max(x+width, left), c.width)
	top := min(max(y, 0), len(c.rows))
	bottom := min(max(y+height, top), len(c.rows))
	return Canvas{rows: c.rows[top:bottom], styles: c.styles, left: c.left + left, width: right - left, ascii: c.ascii}
}

// Inset returns the canvas less so many columns on each side, and so many rows at the top and at the bottom.
func (c Canvas) Inset(columns, rows int) Canvas {
	return c.Sub(columns, rows, c.width-2*columns, len(c.rows)-2*rows)
}

// Row returns one row.
func (c Canvas) Row(y int) Canvas { return c.Sub(0, y, c.width, 1) }

// Fill sets every cell to a narrow character.
func (c Canvas) Fill(r rune, style Style) {
	for y := range c.rows {
		for x := range c.width {
			c.Set(x, y, r, style)
		}
	}
}

// Restyle changes the style of every cell and keeps its character.
func (c Canvas) Restyle(style Style) {
	for _, row := range c.rows {
		for x := range c.width {
			row[c.left+x].style = c.styles.idOf(style)
		}
	}
}

// Tint changes the background of every cell, and keeps its character and its ink.
func (c Canvas) Tint(background color.Color) {
	for _, row := range c.rows {
		for x := range c.width {
			style := c.styles.all[row[c.left+x].style]
			style.Background = background
			row[c.left+x].style = c.styles.idOf(style)
		}
	}
}

// Paste copies the cells of a canvas of the same width, as many rows as fit.
func (c Canvas) Paste(from Canvas) {
	for y := range min(len(c.rows), len(from.rows)) {
		for x, source := range from.rows[y][from.left : from.left+min(from.width, c.width)] {
			c.rows[y][c.left+x] = cell{r: source.r, style: c.styles.idOf(from.styles.all[source.style])}
		}
	}
}

// At returns the character in a cell that lies on the canvas.
func (c Canvas) At(x, y int) rune { return c.rows[y][c.left+x].r }

// Set draws one character and returns its width, also when it is clipped.
func (c Canvas) Set(x, y int, r rune, style Style) int {
	width := runeWidth(r)
	onCanvas := x >= 0 && x+width <= c.width && y >= 0 && y < len(c.rows)
	if width == 0 || !onCanvas {
		return width
	}
	row := c.rows[y]
	at := c.left + x
	// Half of a wide character cannot be shown.
	if row[at].r == covered && at > 0 {
		row[at-1].r = ' '
	}
	if after := at + width; after < len(row) && row[after].r == covered {
		row[after].r = ' '
	}
	second := rune(covered)
	if c.ascii {
		r = toASCII(r)
		second = '?'
	}
	id := c.styles.idOf(style)
	row[at] = cell{r: r, style: id}
	if width == 2 {
		row[at+1] = cell{r: second, style: id}
	}
	return width
}

// Text draws text from x and returns the column after it.
func (c Canvas) Text(x, y int, text string, style Style) int {
	for _, r := range text {
		if x >= c.width {
			break
		}
		x += c.Set(x, y, r, style)
	}
	return x
}

// Box draws a border along the canvas's edges.
func (c Canvas) Box(style Style) {
	border := lipgloss.RoundedBorder()
	if c.ascii {
		border = lipgloss.ASCIIBorder()
	}
	right, bottom := c.width-1, len(c.rows)-1
	for y := range bottom {
		c.Text(0, y, border.Left, style)
		c.Text(right, y, border.Right, style)
	}
	c.Text(0, 0, strings.Repeat(border.Top, c.width), style)
	c.Text(0, bottom, strings.Repeat(border.Bottom, c.width), style)
	c.Text(0, 0, border.TopLeft, style)
	c.Text(right, 0, border.TopRight, style)
	c.Text(0, bottom, border.BottomLeft, style)
	c.Text(right, bottom, border.BottomRight, style)
}

// String returns the rows as lines, with escape sequences for their styles.
func (c Canvas) String() string {
	var out strings.Builder
	const usualBytesACell = 3
	out.Grow(usualBytesACell * c.width * len(c.rows))
	sequences := make([]string, len(c.styles.all))
	for y, row := range c.rows {
		if y > 0 {
			out.WriteByte('\n')
		}
		current := unstyled
		for _, cell := range row[c.left : c.left+c.width] {
			if cell.r == covered {
				continue
			}
			if cell.style != current {
				current = cell.style
				if sequences[current] == "" {
					sequences[current] = c.styles.all[current].sequence()
				}
				out.WriteString(sequences[current])
			}
			out.WriteRune(cell.r)
		}
		if current != unstyled {
			out.WriteString(Style{}.sequence())
		}
	}
	return out.String()
}
