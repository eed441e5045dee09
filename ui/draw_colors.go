package ui

import (
	"image/color"
	"math"
	"slices"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/themes"
)

// Roles that themes do not set. They are made from those that they do.
const (
	alarm     themes.Role = "alarm"     // the badge of what is critical
	allClear  themes.Role = "all clear" // that of what is healthy
	undecided themes.Role = "undecided"
	mild      themes.Role = "mild"   // a figure that is nearing its limit
	warm      themes.Role = "warm"   // one that is nearly there
	ailing    themes.Role = "ailing" // the name of what has a warning
)

const rampSteps = 12

// terminalColors is what is known of the terminal.
type terminalColors struct {
	profile    colorprofile.Profile
	background color.Color // nil until it says
	noColor    bool
}

func (t terminalColors) hasGradients() bool { return t.profile >= colorprofile.ANSI256 && !t.noColor }

// withoutColor does with attributes what themes do with colours.
var withoutColor = map[themes.Role]canvas.Style{
	themes.Muted:    {Dim: true},
	themes.Border:   {Dim: true},
	themes.Title:    {Bold: true},
	themes.Accent:   {Bold: true},
	themes.Header:   {Bold: true},
	themes.Selected: {Reverse: true},
	themes.Badge:    {Bold: true, Reverse: true},
	themes.Warning:  {Bold: true},
	themes.Critical: {Bold: true},
	themes.Overlay:  {Bold: true},
}

var themeRoles = []themes.Role{
	themes.Text, themes.Muted, themes.Border, themes.Title, themes.Accent, themes.Header, themes.Selected, themes.Badge,
	themes.Good, themes.Warning, themes.Critical, themes.Chart1, themes.Chart2, themes.Chart3, themes.Overlay,
}

// hues stand in for the default theme's named colours where there can be gradients. Only the terminal knows how those look,
// so nothing can be blended from them.
var hues = map[color.Color]struct{ onDark, onLight uint32 }{
	ansi.Red:        {onDark: 0xff5f6b, onLight: 0xcf222e},
	ansi.Green:      {onDark: 0x5fd787, onLight: 0x1a7f37},
	ansi.Yellow:     {onDark: 0xffc24b, onLight: 0xb07400},
	ansi.BrightBlue: {onDark: 0x5fafff, onLight: 0x0969da},
	ansi.Cyan:       {onDark: 0x4fd6d2, onLight: 0x0b8585},
	ansi.Magenta:    {onDark: 0xd787ff, onLight: 0x8250df},
}

func newPalette(theme themes.Theme, terminal terminalColors) palette {
	p := palette{styles: map[themes.Role]canvas.Style{}, ramps: map[themes.Role]canvas.Ramp{}, tints: map[themes.Role]color.Color{}}
	for _, role := range themeRoles {
		p.styles[role] = canvas.Style(theme.Style(role))
		if terminal.noColor {
			p.styles[role] = withoutColor[role]
		}
	}
	background := p.styles[themes.Text].Background
	if background == nil && terminal.hasGradients() {
		background = terminal.background
		if theme.Name() == "default" {
			p.useHues(background)
		}
	}
	p.deriveStyles()
	p.deriveRamps(background)
	if terminal.profile == colorprofile.ANSI256 {
		p.reduceTo256()
	}
	return p
}

// useHues takes tones that suit the background, or those half-way if it is not known.
func (p *palette) useHues(background color.Color) {
	lightness := 0.5
	if background != nil {
		lightness = 0
		if isLight(background) {
			lightness = 1
		}
	}
	toned := func(named color.Color) color.Color {
		hue, found := hues[named]
		if !found {
			return named
		}
		return blend(rgb(hue.onDark), rgb(hue.onLight), lightness)
	}
	for role, style := range p.styles {
		style.Foreground = toned(style.Foreground)
		if hue, found := hues[style.Background]; found && style.Foreground == ansi.Black {
			style.Foreground, style.Background, style.Bold = rgb(0), rgb(hue.onDark), true
		}
		p.styles[role] = style
	}
	accent := p.styles[themes.Accent].Foreground
	if !isRGB(background) || !isRGB(accent) {
		return
	}
	if p.styles[themes.Selected] == (canvas.Style{Reverse: true}) {
		p.styles[themes.Selected] = canvas.Style{Bold: true, Background: blend(background, accent, 0.22)}
	}
	if p.styles[themes.Muted] == (canvas.Style{Dim: true}) { // many terminals do not dim dark ink
		p.styles[themes.Muted] = canvas.Style{Foreground: blend(rgb(0x949ca6), rgb(0x656d76), lightness)}
	}
	if p.styles[themes.Border] == (canvas.Style{Foreground: ansi.BrightBlack}) {
		p.styles[themes.Border] = canvas.Style{Foreground: blend(background, rgb(0x808890), 0.55)}
	}
}

func (p *palette) deriveStyles() {
	for badge, role := range map[themes.Role]themes.Role{alarm: themes.Critical, allClear: themes.Good, undecided: themes.Text} {
		style := p.styles[role]
		style.Bold, style.Reverse = true, true
		p.styles[badge] = style
	}
	warning := p.styles[themes.Warning]
	if warning.Foreground == ansi.Yellow { // too pale for words, if the background is white
		p.styles[mild], p.styles[warm], p.styles[ailing] = p.styles[themes.Title], p.styles[themes.Critical], p.styles[themes.Badge]
		return
	}
	p.styles[mild], p.styles[ailing] = warning, warning
	warning.Foreground = blend(warning.Foreground, p.styles[themes.Critical].Foreground, 0.5)
	p.styles[warm] = warning
}

// deriveRamps gives each ramp one style where its colours cannot be blended.
func (p *palette) deriveRamps(background color.Color) {
	fadesInto := background
	if !isRGB(background) {
		fadesInto = rgb(0x707070)
	}
	fade := 0.55
	if isLight(fadesInto) {
		fade = 0.4 // thin dots are soon lost on white
	}
	for _, role := range themeRoles {
		style := p.styles[role]
		p.ramps[role] = canvas.Ramp{style}
		if !isRGB(style.Foreground) {
			continue
		}
		p.ramps[role] = newRamp(style, func(share float64) color.Color { return blend(style.Foreground, fadesInto, fade*(1-share)) })
		if isRGB(background) {
			p.tints[role] = blend(background, style.Foreground, 0.11)
		}
	}
	p.heat = p.heatRamp()

	selected := p.styles[themes.Selected]
	const faint = 0.1 // of the way from black to white, squared
	p.selectionIsTint = isRGB(background) && isRGB(selected.Background) && !selected.Reverse &&
		colorDistance(background, selected.Background) < faint*colorDistance(color.Black, color.White)
}

// heatRamp goes from good to critical. It starts slowly, so that a half-full meter still looks calm.
func (p *palette) heatRamp() (ramp canvas.Ramp) {
	const steps, warningFrom, criticalFrom = 20, 0.75, 0.9
	good, warning, critical := p.styles[themes.Good], p.styles[themes.Warning], p.styles[themes.Critical]
	for i := range steps {
		style := critical
		switch share := float64(i) / steps; {
		case share < warningFrom:
			style = good
			way := share / warningFrom
			style.Foreground = blend(good.Foreground, warning.Foreground, way*way)
		case share < criticalFrom:
			style = warning
			style.Foreground = blend(warning.Foreground, critical.Foreground, (share-warningFrom)/(criticalFrom-warningFrom))
		}
		ramp = append(ramp, style)
	}
	return ramp
}

func newRamp(style canvas.Style, ink func(share float64) color.Color) (ramp canvas.Ramp) {
	for i := range rampSteps {
		style.Foreground = ink(float64(i) / (rampSteps - 1))
		ramp = append(ramp, style)
	}
	return ramp
}

// reduceTo256 does better than Bubble Tea, which would turn a slate background teal.
func (p *palette) reduceTo256() {
	reduce := func(style canvas.Style) canvas.Style {
		style.Foreground, style.Background = nearestOf256(style.Foreground), nearestOf256(style.Background)
		return style
	}
	for role := range p.styles {
		p.styles[role] = reduce(p.styles[role])
		p.tints[role] = nearestOf256(p.tints[role])
		p.ramps[role] = shadesOf256(p.ramps[role])
	}
	for i := range p.heat {
		p.heat[i] = reduce(p.heat[i])
	}
}

// shadesOf256 keeps a ramp's ends and its middle. With more steps, the nearest of 256 colours would wander in hue.
func shadesOf256(ramp canvas.Ramp) (shades canvas.Ramp) {
	for _, share := range []float64{0.1, 0.55, 1} {
		style := ramp.At(share)
		style.Foreground, style.Background = nearestOf256(style.Foreground), nearestOf256(style.Background)
		shades = append(shades, style)
	}
	return slices.Compact(shades)
}

func rgb(hex uint32) color.RGBA {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

func isLight(c color.Color) bool {
	return colorDistance(c, color.White) < colorDistance(c, color.Black)
}

func isRGB(c color.Color) bool {
	_, ok := c.(color.RGBA)
	return ok
}

// blend moves a colour a share of the way to another. It stays as it is unless both are RGB.
func blend(from, to color.Color, share float64) color.Color {
	a, fromRGB := from.(color.RGBA)
	b, toRGB := to.(color.RGBA)
	if !fromRGB || !toRGB {
		return from
	}
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + share*(float64(b)-float64(a))) }
	return color.RGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 0xff}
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
