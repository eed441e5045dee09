package ui

import (
	"image/color"
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/themes"
)

// themePicker holds the chosen theme, fitted to the terminal's colours. Left to Bubble Tea, 256 colours
// would turn a slate background teal and band every gradient, and 16 would turn most of a theme grey.
type themePicker struct {
	all     []themes.Theme
	chosen  int
	colors  colorprofile.Profile
	noColor bool
	palette palette
}

func newThemePicker(all []themes.Theme, name string, noColor bool) themePicker {
	if len(all) == 0 {
		all = []themes.Theme{{}}
	}
	t := themePicker{all: all, noColor: noColor}
	named := slices.IndexFunc(all, func(theme themes.Theme) bool { return theme.Name() == name })
	t.use(max(named, 0))
	return t
}

func (t *themePicker) use(index int) {
	theme := t.all[index]
	if t.colors == colorprofile.ANSI && isRGB(theme.Style(themes.Text).Background) {
		theme = t.all[0]
	}
	t.chosen = index
	t.palette = palette{theme: theme, noColor: t.noColor}
	if t.colors == colorprofile.ANSI256 {
		t.palette.reduced = map[themes.Role]canvas.Style{}
	}
}

// fitTo takes the colours that Bubble Tea has found.
func (t *themePicker) fitTo(colors colorprofile.Profile) tea.Cmd {
	if colors == colorprofile.NoTTY {
		// Where TERM is not set, Bubble Tea would drop reverse video too, and no row would look selected.
		return func() tea.Msg { return tea.ColorProfileMsg{Profile: colorprofile.ASCII} }
	}
	t.colors = colors
	t.use(t.chosen)
	return nil
}

func (t *themePicker) next() intent {
	t.use((t.chosen + 1) % len(t.all))
	name := t.all[t.chosen].Name()
	if name != t.palette.theme.Name() {
		name += " needs 256 colours"
	}
	return announce{text: "theme " + name}
}

func isRGB(c color.Color) bool {
	_, ok := c.(color.RGBA)
	return ok
}

// nearestOf256 leaves out the first 16 colours, whose look only the terminal knows.
func nearestOf256(c color.Color) color.Color {
	if !isRGB(c) {
		return c
	}
	nearest := c
	least := math.Inf(1)
	for i := 16; i < 256; i++ {
		candidate := ansi.IndexedColor(i)
		if distance := colorDistance(c, candidate); distance < least {
			nearest = candidate
			least = distance
		}
	}
	return nearest
}

// colorDistance weighs green most, since the eye tells greens apart best.
func colorDistance(a, b color.Color) float64 {
	r1, g1, b1, _ := a.RGBA()
	r2, g2, b2, _ := b.RGBA()
	red, green, blue := float64(r1)-float64(r2), float64(g1)-float64(g2), float64(b1)-float64(b2)
	return 2*red*red + 4*green*green + 3*blue*blue
}
