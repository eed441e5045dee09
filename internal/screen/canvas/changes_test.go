package canvas

import (
	"image/color"
	"math/rand/v2"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

func scribble(c Canvas, random *rand.Rand) {
	styles := []Style{{}, {Bold: true}, {Foreground: ansi.Green}, {Foreground: ansi.Red}, {Foreground: ansi.Red, Dim: true}, {Reverse: true}, {Background: color.RGBA{9, 9, 9, 255}}}
	texts := []string{"abc", "   ", "a b", "⣿⣀", "千问", "x", "─"}
	for range random.IntN(12) {
		c.Text(random.IntN(c.Width()), random.IntN(c.Height()), texts[random.IntN(len(texts))], styles[random.IntN(len(styles))])
	}
}

func TestATerminalThatIsSentOnlyChangesShowsEachFrame(t *testing.T) {
	const width, height = 14, 4
	random := rand.New(rand.NewPCG(1, 2))
	following, shown := vt.NewEmulator(width, height), Canvas{}
	_, _ = following.WriteString("left over")
	for frame := range 500 {
		c := New(width, height, false, Style{})
		if frame > 0 {
			c.Paste(shown)
		}
		scribble(c, random)
		_, _ = following.WriteString(c.Changes(shown))
		for y, row := range c.rows {
			for x, want := range row {
				got := following.CellAt(x, y)
				if want.r == covered {
					continue
				}
				if got.Content != string(want.r) || (got.Style.Bg == nil) != (want.style.Background == nil) || want.r != ' ' && got.Style.Fg != want.style.Foreground ||
					(want.r != ' ' || want.style.Reverse) && (got.Style.Attrs != 0) != (want.style.Bold || want.style.Dim || want.style.Reverse) {
					t.Fatalf("frame %d at %d,%d: got %+v, want %q in %+v", frame, x, y, got, want.r, want.style)
				}
			}
		}
		shown = c
	}
}

func TestUnchangedCellsAreNotSentAgain(t *testing.T) {
	before, after := New(40, 2, false, Style{}), New(40, 2, false, Style{})
	before.Text(0, 1, "1 running, and waiting 2", Style{})
	after.Text(0, 1, "3 running, and waiting 4", Style{})
	if got, want := after.Changes(before), "\x1b[2;1H3\x1b[22C4"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := after.Changes(after); got != "" {
		t.Errorf("got %q for no change", got)
	}
}
