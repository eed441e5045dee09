package themes

import (
	"encoding/hex"
	"errors"
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// colorNames is in the terminal's own order.
var colorNames = []string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}

// parseStyle reads words such as "bold #eceff4 on blue".
func parseStyle(text string) (Style, error) {
	var style Style
	attributes := map[string]*bool{
		"bold": &style.Bold, "dim": &style.Dim, "underline": &style.Underline, "reverse": &style.Reverse,
	}
	words := strings.Fields(strings.ToLower(text))
	for i := 0; i < len(words); i++ {
		if attribute, ok := attributes[words[i]]; ok {
			*attribute = true
			continue
		}
		target := &style.Foreground
		if words[i] == "on" {
			target = &style.Background
			i++
			if i == len(words) {
				return Style{}, errors.New(`"on" needs a background colour after it, as in "white on blue"`)
			}
		}
		parsed, err := parseColor(words[i])
		if err != nil {
			return Style{}, err
		}
		if *target != nil {
			return Style{}, fmt.Errorf(`%q has a colour too many: put "on" before the background, as in "white on blue"`, text)
		}
		*target = parsed
	}
	return style, nil
}

// parseColor returns nil for the terminal's own colour.
func parseColor(word string) (color.Color, error) {
	if word == "default" {
		return nil, nil
	}
	name, bright := strings.CutPrefix(word, "bright-")
	if i := slices.Index(colorNames, name); i >= 0 {
		if bright {
			i += len(colorNames)
		}
		return ansi.BasicColor(i), nil
	}
	if n, err := strconv.ParseUint(word, 10, 8); err == nil && len(word) <= 3 {
		return ansi.IndexedColor(n), nil
	}
	if digits, ok := strings.CutPrefix(word, "#"); ok {
		if len(digits) == 3 {
			digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
		}
		if rgb, err := hex.DecodeString(digits); err == nil && len(rgb) == 3 {
			return color.RGBA{R: rgb[0], G: rgb[1], B: rgb[2], A: 0xff}, nil
		}
	}
	return nil, fmt.Errorf("%q is not a colour: use #rrggbb, 0 to 255, default, or one of %s (also as bright-red and so on)",
		word, strings.Join(colorNames, ", "))
}
