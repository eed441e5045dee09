package ui

import (
	"image/color"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/llmtop/llmtop/themes"
)

func themed(t *testing.T, name string) *driver {
	options := watching(t, time.Minute, mixedFleet...)
	all, err := themes.Load(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	options.Themes = all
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
	leastContrast := map[themes.Role]float64{
		themes.Text: 7, themes.Muted: 4.5, themes.Selected: 4.5,
		themes.Accent: 3.5, themes.Badge: 3.5, themes.Good: 3.5, themes.Warning: 3.5, themes.Critical: 3.5, themes.Overlay: 3.5,
	}
	picker := themed(t, "default").theme
	for _, colors := range []colorprofile.Profile{colorprofile.TrueColor, colorprofile.ANSI256} {
		picker.fitTo(colors)
		for i, theme := range picker.all {
			picker.use(i)
			for role, least := range leastContrast {
				if !isRGB(theme.Style(role).Background) {
					continue
				}
				style := picker.palette.style(role)
				if got := contrast(style.Foreground, style.Background); got < least {
					t.Errorf("%s in %s: %s has a contrast of %.1f", theme.Name(), colors, role, got)
				}
			}
		}
	}
}

func TestATerminalOfNoKnownTypeKeepsReverseVideo(t *testing.T) {
	_, cmd := themed(t, "default").Update(tea.ColorProfileMsg{Profile: colorprofile.NoTTY})
	if cmd == nil || cmd() != (tea.ColorProfileMsg{Profile: colorprofile.ASCII}) {
		t.Error("Bubble Tea is left to drop every style")
	}
}

func TestTheNextThemeIsApplied(t *testing.T) {
	const nordBackground = "48;2;46;52;64"
	d := themed(t, "nord")
	before := d.View().Content
	d.keys("C")
	if !strings.Contains(before, nordBackground) || strings.Contains(d.View().Content, nordBackground) {
		t.Error("the theme is not applied")
	}
	d.want("theme solarized")
}

func TestNoColorLeavesOnlyAttributes(t *testing.T) {
	options := themed(t, "nord").options
	options.NoColor = true
	// Reset, bold, dim and reverse, and the ends of those.
	attributesOnly := regexp.MustCompile("\x1b\\[((0|1|2|7|22|27)(;(0|1|2|7|22|27))*)?m")
	d := start(t, options, 160, 45)
	d.tour(func() {
		if rest := attributesOnly.ReplaceAllString(d.View().Content, ""); strings.Contains(rest, "\x1b") {
			t.Fatalf("colour in %q", rest)
		}
	})
}

func TestTheDefaultThemeHasLegibleGradientsOnAnyBackground(t *testing.T) {
	d := themed(t, "default")
	if d.theme.palette.hasGradients() {
		t.Error("gradients before the terminal is known to have the colours")
	}
	for _, colors := range []colorprofile.Profile{colorprofile.TrueColor, colorprofile.ANSI256} {
		for _, background := range []color.Color{color.Black, color.White} {
			d.theme.fitTo(colors)
			d.send(tea.BackgroundColorMsg{Color: background})
			if !d.theme.palette.hasGradients() {
				t.Errorf("%s has no gradients", colors)
			}
			for _, role := range []themes.Role{themes.Muted, themes.Accent, themes.Good, themes.Critical, mild, warm} {
				if got := contrast(d.theme.palette.style(role).Foreground, background); got < 3 {
					t.Errorf("%s on %v: %s has a contrast of %.1f", colors, background, role, got)
				}
			}
		}
	}
}
