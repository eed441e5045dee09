package canvas

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Changes returns what turns a terminal that shows one whole screen into this one, or nothing if they look alike.
// From a screen of another size, such as the zero Canvas, it starts by clearing the terminal.
func (c Canvas) Changes(shown Canvas) string {
	p := pen{y: -1}
	if shown.width != c.width || len(shown.rows) != len(c.rows) {
		p.out.WriteString(ansi.ResetStyle + ansi.EraseEntireScreen)
		shown = New(c.width, len(c.rows), false, Style{})
	}
	for y, row := range c.rows {
		for x, cell := range row {
			if cell.r != covered && !cell.looksLike(shown.rows[y][x]) {
				p.moveTo(x, y, row)
				p.put(cell)
			}
		}
	}
	p.use(Style{})
	return p.out.String()
}

func (c cell) looksLike(other cell) bool {
	return c == other || c.r == ' ' && other.r == ' ' && c.style.blankLooksLike(other.style)
}

// pen writes cells, and knows where the terminal's cursor is and what style it has.
type pen struct {
	out   strings.Builder
	x, y  int // y is -1 where the place is not known
	style Style
}

func (p *pen) moveTo(x, y int, row []cell) {
	const shortestJump = 4 // bytes
	switch {
	case y != p.y:
		p.out.WriteString(ansi.CursorPosition(x+1, y+1))
	case x-p.x <= shortestJump && p.suitsPlainText(row[p.x:x]):
		for _, cell := range row[p.x:x] {
			p.out.WriteRune(cell.r)
		}
	default:
		p.out.WriteString(ansi.CursorForward(x - p.x))
	}
	p.x, p.y = x, y
}

// suitsPlainText reports whether cells can be written again at one byte each.
func (p *pen) suitsPlainText(cells []cell) bool {
	for _, c := range cells {
		if c.r < ' ' || c.r > '~' || !c.looksLike(cell{c.r, p.style}) {
			return false
		}
	}
	return true
}

func (p *pen) put(c cell) {
	if !c.looksLike(cell{c.r, p.style}) {
		p.use(c.style)
	}
	p.out.WriteRune(c.r)
	if p.x++; runeWidth(c.r) > 1 {
		p.y = -1 // terminals disagree about wide characters
	}
}

func (p *pen) use(style Style) {
	recoloured := p.style
	switch recoloured.Foreground = style.Foreground; {
	case style == p.style:
	case style == recoloured && style.Foreground != nil:
		p.out.WriteString(ansi.Style{}.ForegroundColor(style.Foreground).String())
	default:
		p.out.WriteString(style.sequence())
	}
	p.style = style
}
