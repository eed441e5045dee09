package ui

import (
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/themes"
)

const (
	columnGap     = 2
	readableWidth = 72 // of running text
)

// span is text in one role of the theme.
type span struct {
	text string
	role themes.Role
}

func styled(role themes.Role, text string) span { return span{text: text, role: role} }

func plain(text string) span   { return styled(themes.Text, text) }
func muted(text string) span   { return styled(themes.Muted, text) }
func strong(text string) span  { return styled(themes.Title, text) }
func accent(text string) span  { return styled(themes.Accent, text) }
func heading(text string) span { return styled(themes.Header, text) }

func blank(width int) span { return plain(strings.Repeat(" ", max(width, 0))) }

// line is a run of spans.
type line []span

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

// hang wraps text after a prefix, with a hanging indent, in at least one and at most so many lines.
func hang(prefix line, text string, width, most int) []line {
	width -= prefix.width()
	wrapped := canvas.Wrap(text, width)
	if len(wrapped) > most {
		wrapped[most-1] = canvas.Truncate(wrapped[most-1]+" "+wrapped[most], width)
		wrapped = wrapped[:most]
	}
	lines := []line{prefix}
	for i, piece := range wrapped {
		if i > 0 {
			lines = append(lines, line{blank(prefix.width())})
		}
		lines[i] = slices.Concat(lines[i], line{plain(piece)})
	}
	return lines
}

// part is a piece of a bar that may be left out when room is short.
type part struct {
	line  line
	rank  int // the highest is left out first, and among equals the last
	right bool
}

// fit joins the parts of each end of a bar, leaving out as few as it must.
func fit(parts []part, width int) (left, right line) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return p.line.width() == 0 })
	for {
		if joinedWidth(parts) <= width || len(parts) <= 1 {
			return join(parts)
		}
		least := 0
		for i, p := range parts {
			if p.rank >= parts[least].rank {
				least = i
			}
		}
		parts = slices.Delete(parts, least, least+1)
	}
}

func join(parts []part) (left, right line) {
	gap := blank(columnGap)
	for _, p := range parts {
		switch {
		case p.right:
			right = append(append(right, gap), p.line...)
		case left == nil:
			left = slices.Clone(p.line)
		default:
			left = append(append(left, gap), p.line...)
		}
	}
	return left, right
}

// joinedWidth is that of both ends together. Each part has a gap before it, except the first on the left.
func joinedWidth(parts []part) (width int) {
	for _, p := range parts {
		width += columnGap + p.line.width()
	}
	if slices.ContainsFunc(parts, func(p part) bool { return !p.right }) {
		width -= columnGap
	}
	return width
}

// clauses is as much of a text as fits, up to the end of a clause. If not even the first fits, that is cut short.
func clauses(text string, width int) string {
	for canvas.Width(text) > width {
		end := max(strings.LastIndex(text, ": "), strings.LastIndex(text, ", "), strings.LastIndex(text, "; "))
		if end < 0 {
			return canvas.Truncate(text, width)
		}
		text = text[:end]
	}
	return text
}

// gist is the start of a text, before its details.
func gist(text string) string {
	start, _, _ := strings.Cut(text, ": ")
	return start
}
