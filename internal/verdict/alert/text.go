package alert

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/llmtop/llmtop/model"
)

const (
	mostLines   = 10
	mostPlaces  = 5
	longestText = 4000 // bytes; ntfy makes an attachment of more than 4,096, and the others' limits are further off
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
		return line + course(group)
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

// course tells how long cleared alerts lasted, and how bad the most severe of them got.
func course(group []Alert) string {
	byLength := func(a, b Alert) int { return cmp.Compare(a.lasted(), b.lasted()) }
	bySeverity := func(a, b Alert) int {
		return cmp.Or(cmp.Compare(a.worst().Severity.Rank(), b.worst().Severity.Rank()), byLength(a, b))
	}
	longest, gravest := slices.MaxFunc(group, byLength), slices.MaxFunc(group, bySeverity)
	after, reading := "after", "At its worst"
	if len(group) > 1 || longest.Worst == nil {
		after = "after up to"
	}
	if gravest.Worst == nil {
		reading = "When it fired"
	}
	if len(group) > 1 {
		reading += " on " + gravest.place()
	}
	worst := gravest.worst()
	text := fmt.Sprintf(", %s %s. %s it was %s", after, model.FormatSpan(longest.lasted()), reading, severityInWords[worst.Severity])
	if worst.Detail != "" {
		text += ": " + worst.Detail
	}
	return text
}

var severityInWords = map[model.Severity]string{model.SeverityWarning: "a warning", model.SeverityCritical: "critical"}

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
	var watcher string
	for _, a := range group[:min(len(group), mostPlaces)] {
		names = append(names, a.place())
		watcher = cmp.Or(watcher, a.seenFrom())
	}
	text := strings.Join(names, ", ")
	if more := len(group) - mostPlaces; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	if watcher != "" {
		text += " (seen from " + watcher + ")"
	}
	return text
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
	"{{", "｛｛", // a function in an Adaptive Card
)

// chatText takes at most limit bytes.
func chatText(batch []Alert, limit int) string {
	lines := describe(batch)
	if more := len(lines) - mostLines; more > 0 {
		lines = append(lines[:mostLines], fmt.Sprintf("and %d more", more))
	}
	for i, line := range lines {
		lines[i] = chatMarkup.Replace(line)
	}
	longest := fairLength(lines, limit-(len(lines)-1))
	for i, line := range lines {
		lines[i] = cut(line, longest)
	}
	return strings.Join(lines, "\n")
}

// fairLength is the length to which the longest lines must be cut for all to fit, so that no cause is crowded out.
func fairLength(lines []string, room int) int {
	shortestFirst := slices.SortedFunc(slices.Values(lines), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	for i, line := range shortestFirst {
		share := room / (len(lines) - i)
		if len(line) > share {
			return share
		}
		room -= len(line)
	}
	return math.MaxInt
}

// cut shortens a text to so many bytes, between characters.
func cut(text string, limit int) string {
	const ellipsis = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}
