package ui

import (
	"image/color"
	"math"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/themes"
)

// useTheme fits a theme to the terminal. Left to Bubble Tea, 256 colours would turn a slate background teal and
// band every gradient, and 16 would turn most of a theme grey.
func (d *dashboard) useTheme(index int) {
	theme := d.options.Themes[index]
	if d.colors == colorprofile.ANSI && isRGB(theme.Style(themes.Text).Background) {
		theme = d.options.Themes[0]
	}
	d.themeIndex, d.palette = index, palette{theme: theme, noColor: d.options.NoColor}
	if d.colors == colorprofile.ANSI256 {
		d.palette.reduced = map[themes.Role]canvas.Style{}
	}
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
	r, g, b, _ := c.RGBA()
	nearest, least := c, math.Inf(1)
	for i := 16; i < 256; i++ {
		r2, g2, b2, _ := ansi.IndexedColor(i).RGBA()
		dr, dg, db := float64(r)-float64(r2), float64(g)-float64(g2), float64(b)-float64(b2)
		// The eye tells greens apart best.
		if distance := 2*dr*dr + 4*dg*dg + 3*db*db; distance < least {
			nearest, least = ansi.IndexedColor(i), distance
		}
	}
	return nearest
}
