// Package themes reads the dashboard's colour themes: flat YAML files that
// give each role a style. Some are built in, and users can add their own.
package themes

import "image/color"

// Role is what a style is used for. Its value is its key in a theme file.
type Role string

// The roles. docs/themes.md says where each one shows.
const (
	Text     Role = "text"
	Muted    Role = "muted"
	Border   Role = "border"
	Title    Role = "title"
	Accent   Role = "accent"
	Header   Role = "header"
	Selected Role = "selected"
	Badge    Role = "badge"
	Good     Role = "good"
	Warning  Role = "warning"
	Critical Role = "critical"
	Chart1   Role = "chart1"
	Chart2   Role = "chart2"
	Chart3   Role = "chart3"
	Overlay  Role = "overlay"
)

var roles = []Role{
	Text, Muted, Border, Title, Accent, Header, Selected, Badge,
	Good, Warning, Critical, Chart1, Chart2, Chart3, Overlay,
}

// Style is how a role looks. A nil colour is the terminal's own.
type Style struct {
	Foreground, Background        color.Color
	Bold, Dim, Underline, Reverse bool
}

// Theme gives every role a style. The zero Theme leaves all text plain.
type Theme struct {
	name        string
	description string
	background  color.Color
	styles      map[Role]Style
}

// Name is the theme's file name without its extension.
func (t Theme) Name() string { return t.name }

// Description says in a few words what the theme is for. It may be empty.
func (t Theme) Description() string { return t.description }

// Style returns a role's style. Colours that the role leaves open are the
// theme's text and background colours.
func (t Theme) Style(role Role) Style {
	style := t.styles[role]
	if style.Foreground == nil {
		style.Foreground = t.styles[Text].Foreground
	}
	if style.Background == nil {
		style.Background = t.background
	}
	return style
}
