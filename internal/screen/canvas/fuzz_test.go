package canvas

import (
	"strings"
	"testing"
	"unicode"
)

// FuzzText checks that any text keeps to the width that it is given, and sends the terminal nothing but characters.
func FuzzText(f *testing.F) {
	f.Add("a 模型 e\u0301 \x1b[2J\u009b\u202e\n🇩🇪\xff", uint8(7))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		width := int(size%40) + 2
		for _, fitted := range append(Wrap(text, width), Truncate(text, width), Tail(text, width), Abridge(text, width)) {
			if Width(fitted) > width {
				t.Errorf("%q is wider than %d", fitted, width)
			}
		}
		for _, ascii := range []bool{false, true} {
			c := New(width, 1, ascii, Style{})
			c.Text(-1, 0, text, Style{})
			unsafe := func(r rune) bool { return !unicode.IsGraphic(r) || ascii && r > unicode.MaxASCII }
			if row := c.String(); Width(row) > width || strings.ContainsFunc(row, unsafe) {
				t.Errorf("it is drawn as %q", row)
			}
		}
	})
}
