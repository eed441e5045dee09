package ui

import (
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/themes"
)

// span is text in one role.
type span struct {
	text string
	role themes.Role
}

// line is a run of spans.
type line []span

func plain(text string) span  { return span{text, themes.Text} }
func muted(text string) span  { return span{text, themes.Muted} }
func strong(text string) span { return span{text, themes.Title} }
func accent(text string) span { return span{text, themes.Accent} }

func blank(width int) span { return plain(strings.Repeat(" ", max(width, 0))) }

func (l line) width() int {
	width := 0
	for _, s := range l {
		width += canvas.Width(s.text)
	}
	return width
}

// spaced sets a line off from the border that it is drawn on.
func (l line) spaced() line {
	if l.width() == 0 {
		return nil
	}
	return slices.Concat(line{blank(1)}, l, line{blank(1)})
}

func (l line) padLeft(width int) line {
	return slices.Concat(line{blank(width - l.width())}, l)
}

func (l line) padRight(width int) line {
	return slices.Concat(l, line{blank(width - l.width())})
}

// part is a piece of a bar that may be left out when room is short.
type part struct {
	line  line
	rank  int // the highest is left out first
	right bool
}

// fit joins the parts of each end of a bar, leaving out as few as it must.
func fit(parts []part, width int) (left, right line) {
	const gap = 2
	parts = slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.line.width() == 0 })
	for {
		left, right = nil, nil
		least := 0
		for i, p := range parts {
			if p.right {
				right = slices.Concat(right, line{blank(gap)}, p.line)
			} else {
				left = slices.Concat(left, line{blank(min(len(left), 1) * gap)}, p.line)
			}
			if p.rank >= parts[least].rank {
				least = i
			}
		}
		if left.width()+right.width() <= width || len(parts) <= 1 {
			return left, right
		}
		parts = slices.Delete(parts, least, least+1)
	}
}
