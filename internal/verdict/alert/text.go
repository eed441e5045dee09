package alert

import (
	"fmt"
	"strings"
	"unicode"
)

const (
	mostLines  = 10
	mostPlaces = 5
)

// describe gives a line to each cause, however many instances have it.
func describe(batch []Alert) (lines []string) {
	type cause struct{ heading, id, title string }
	var causes []cause
	groups := map[cause][]Alert{}
	for _, a := range batch {
		c := cause{heading: heading(a), id: a.ID, title: a.Title}
		if groups[c] == nil {
			causes = append(causes, c)
		}
		groups[c] = append(groups[c], a)
	}
	for _, c := range causes {
		lines = append(lines, oneLine(describeGroup(groups[c])))
	}
	return lines
}

func describeGroup(group []Alert) string {
	first := group[0]
	line := fmt.Sprintf("%s: %s on %s", heading(first), first.Title, places(group))
	if !first.Firing {
		return line
	}
	if first.Detail != "" {
		if len(group) > 1 {
			line += ". On " + first.place()
		}
		line += ": " + first.Detail
	}
	if first.Advice != "" {
		line += ". " + first.Advice
	}
	return line
}

func heading(a Alert) string {
	word := "CLEARED"
	if a.Firing {
		word = strings.ToUpper(string(a.Severity))
	}
	if a.Simulated {
		word += " (simulated)"
	}
	return word
}

func places(group []Alert) string {
	var names []string
	for _, a := range group[:min(len(group), mostPlaces)] {
		names = append(names, a.place())
	}
	if more := len(group) - mostPlaces; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

// oneLine is model.Printable without its limit on length, which would cut advice short.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return '?'
		}
		return r
	}, text)
}

// Chat services share no way to escape, so what starts a mention or a link becomes a look-alike, or is split by a zero-width space.
var chatMarkup = strings.NewReplacer(
	"<", "＜",
	"@", "＠",
	"[", "［",
	"]", "］",
	"`", "'",
	"://", ":\u200b//",
	"www.", "www\u200b.",
	"&", "＆",
)

func chatText(batch []Alert) string {
	lines := describe(batch)
	if more := len(lines) - mostLines; more > 0 {
		lines = append(lines[:mostLines], fmt.Sprintf("and %d more", more))
	}
	return chatMarkup.Replace(strings.Join(lines, "\n"))
}
