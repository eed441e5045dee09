package ui

import (
	"image/color"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/llmtop/llmtop/themes"
)

// themePicker holds the chosen theme, fitted to the terminal's colours. Left to Bubble Tea, 16 would turn most of a theme grey.
type themePicker struct {
	all      []themes.Theme
	chosen   int
	inUse    string // the name of the theme that stands in for the chosen one, or its own
	terminal terminalColors
	palette  palette
}

func newThemePicker(all []themes.Theme, name string, noColor bool) themePicker {
	if len(all) == 0 {
		all = []themes.Theme{{}}
	}
	t := themePicker{all: all, terminal: terminalColors{noColor: noColor}}
	named := slices.IndexFunc(all, func(theme themes.Theme) bool { return theme.Name() == name })
	t.use(max(named, 0))
	return t
}

func (t *themePicker) use(index int) {
	theme := t.all[index]
	if t.terminal.profile == colorprofile.ANSI && isRGB(theme.Style(themes.Text).Background) {
		theme = t.all[0]
	}
	t.chosen = index
	t.inUse = theme.Name()
	t.palette = newPalette(theme, t.terminal)
}

// fitTo takes the colours that Bubble Tea has found.
func (t *themePicker) fitTo(colors colorprofile.Profile) tea.Cmd {
	if colors == colorprofile.NoTTY {
		// Where TERM is not set, Bubble Tea would drop reverse video too, and no row would look selected.
		return func() tea.Msg { return tea.ColorProfileMsg{Profile: colorprofile.ASCII} }
	}
	t.terminal.profile = colors
	t.use(t.chosen)
	if t.terminal.hasGradients() && t.terminal.background == nil {
		return tea.RequestBackgroundColor // nothing waits for the answer
	}
	return nil
}

// fitToBackground takes the terminal's answer.
func (t *themePicker) fitToBackground(background color.Color) {
	if background != nil {
		t.terminal.background = color.RGBAModel.Convert(background)
		t.use(t.chosen)
	}
}

func (t *themePicker) next() intent {
	t.use((t.chosen + 1) % len(t.all))
	name := t.all[t.chosen].Name()
	if name != t.inUse {
		name += " needs 256 colours"
	}
	return announce{text: "theme " + name}
}
