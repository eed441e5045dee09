package ui

import (
	"image/color"
	"math"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/llmtop/llmtop/themes"
)

func themed(t *testing.T, name string) *driver {
	options := watching(t, time.Minute, mixedFleet...)
	var err error
	if options.Themes, err = themes.Load(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	options.Theme = name
	return start(t, options, 80, 24)
}

func TestThemesFitTheTerminalsColours(t *testing.T) {
	d := themed(t, "nord")
	d.send(tea.ColorProfileMsg{Profile: colorprofile.ANSI256})
	const grey = "48;5;237"
	if frame := d.View().Content; !strings.Contains(frame, grey) || strings.Contains(frame, "8;2;") {
		t.Errorf("with 256 colours, got %q", frame)
	}
	d.send(tea.ColorProfileMsg{Profile: colorprofile.ANSI})
	if d.View().Content != themed(t, "default").View().Content {
		t.Error("16 colours do not give the default theme")
	}
	d.keys("C")
	d.want("theme solarized needs 256 colours")
}

// contrast is WCAG's ratio, from 1 to 21.
func contrast(a, b color.Color) float64 {
	luminance := func(c color.Color) float64 {
		linear := func(v uint32) float64 { return math.Pow((float64(v)/0xffff+0.055)/1.055, 2.4) }
		r, g, b, _ := c.RGBA()
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
	}
	return max(luminance(a)/luminance(b), luminance(b)/luminance(a))
}

func TestPaintedThemesAreLegible(t *testing.T) {
	d := themed(t, "default")
	for _, d.colors = range []colorprofile.Profile{colorprofile.TrueColor, colorprofile.ANSI256} {
		for i, theme := range d.options.Themes {
			d.useTheme(i)
			for role, least := range map[themes.Role]float64{
				themes.Text: 7, themes.Muted: 4.5, themes.Selected: 4.5,
				themes.Accent: 3.5, themes.Badge: 3.5, themes.Good: 3.5, themes.Warning: 3.5, themes.Critical: 3.5, themes.Overlay: 3.5,
			} {
				if s := d.palette.style(role); isRGB(theme.Style(role).Background) && contrast(s.Foreground, s.Background) < least {
					t.Errorf("%s in %s: %s has a contrast of %.1f", theme.Name(), d.colors, role, contrast(s.Foreground, s.Background))
				}
			}
		}
	}
}
