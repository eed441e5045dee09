package canvas

import (
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// narrow counts box-drawing characters as one cell in every locale.
var narrow = runewidth.Condition{StrictEmojiNeutral: true}

// joining holds the characters that merge with a neighbour, to a width on which
// terminals disagree: conjoining jamo, the halves of flags, and skin tones.
var joining = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x1100, Hi: 0x11ff, Stride: 1}},
	R32: []unicode.Range32{{Lo: 0x1f1e6, Hi: 0x1f1ff, Stride: 1}, {Lo: 0x1f3fb, Hi: 0x1f3ff, Stride: 1}},
}

// runeWidth is 0 for the characters that are never drawn.
func runeWidth(r rune) int {
	switch {
	case r >= ' ' && r <= '~':
		return 1
	case r >= '─' && r <= '▟', r >= '\u2800' && r <= '⣿':
		return 1 // borders, blocks and braille fill most of a screen, and the tables below are slow
	case !unicode.IsGraphic(r), unicode.IsMark(r), unicode.Is(joining, r):
		return 0
	}
	return min(narrow.RuneWidth(r), 2)
}

// lookalikes are the ASCII stand-ins for the glyphs that the dashboard draws.
var lookalikes = map[rune]rune{
	'─': '-', '│': '|', '╰': '+', '┃': '#', '┄': '-', '━': '=',
	'▲': '^', '▼': 'v', '↑': '^', '↓': 'v', '←': '<', '→': '>', '›': '>', '▶': '>',
	'●': '*', '○': 'o', '◆': '!', '✕': 'x', '■': '#', '▪': '-', '·': '.', '…': '+',
	'░': '.', '▒': ':', '▓': '*', '█': '#',
}

func toASCII(r rune) rune {
	if r <= unicode.MaxASCII {
		return r
	}
	if plain, ok := lookalikes[r]; ok {
		return plain
	}
	return '?'
}

// Width is the number of cells that text takes.
func Width(text string) int {
	width := 0
	for _, r := range text {
		width += runeWidth(r)
	}
	return width
}

// cut splits text after at most width cells.
func cut(text string, width int) (head, rest string) {
	for i, r := range text {
		width -= runeWidth(r)
		if width < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// Truncate shortens text to a width, ending it with an ellipsis.
func Truncate(text string, width int) string {
	if _, rest := cut(text, width); rest == "" {
		return text
	}
	if width < 1 {
		return ""
	}
	head, _ := cut(text, width-1)
	return head + "…"
}

// Tail shortens text to a width, starting it with an ellipsis.
func Tail(text string, width int) string {
	excess := Width(text) - width
	if excess <= 0 {
		return text
	}
	_, rest := cut(text, excess+1)
	return Truncate("…"+rest, width)
}

// Abridge shortens text in the middle, since names often differ at their ends.
func Abridge(text string, width int) string {
	excess := Width(text) - width
	if excess <= 0 || width < 5 {
		return Truncate(text, width)
	}
	head, rest := cut(text, (width-1)/2)
	_, tail := cut(rest, excess+1)
	return Truncate(head+"…"+tail, width)
}

// Wrap breaks text into lines of at most width cells, between words if it can.
func Wrap(text string, width int) []string {
	width = max(width, 2) // room for any one character
	var lines []string
	text = strings.Join(strings.Fields(text), " ")
	for text != "" {
		line, rest := cut(text, width)
		splitsWord := rest != "" && rest[0] != ' '
		if space := strings.LastIndexByte(line, ' '); splitsWord && space > 0 {
			line, rest = text[:space], text[space:]
		}
		lines = append(lines, line)
		text = strings.TrimPrefix(rest, " ")
	}
	return lines
}
