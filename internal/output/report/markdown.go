package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Anything that Markdown, or HTML in it, could take for markup or a link.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]()<>|~!#&@$]|://|www\\.")

var entities = strings.NewReplacer("<", "&lt;", ">", "&gt;", "&", "&amp;", "://", "\\://", "www.", "www\\.")

func plainMarkdown(text string) string {
	return markup.ReplaceAllStringFunc(text, func(found string) string {
		if replaced := entities.Replace(found); replaced != found {
			return replaced
		}
		return `\` + found
	})
}

func (s *Summary) markdown(against *Summary) string {
	var text strings.Builder
	text.WriteString("# llmtop report\n")
	paragraph := func(line string) { fmt.Fprintf(&text, "\n%s\n", plainMarkdown(line)) }
	row := func(cells []string) {
		for _, c := range cells {
			fmt.Fprintf(&text, "| %s ", plainMarkdown(c))
		}
		text.WriteString("|\n")
	}
	for _, line := range s.about() {
		paragraph(line)
	}
	for _, sec := range s.sections(against) {
		fmt.Fprintf(&text, "\n## %s\n", plainMarkdown(sec.Title))
		for _, text := range sec.Paragraphs {
			paragraph(text)
		}
		if sec.Note != "" {
			paragraph(sec.Note)
		}
		if len(sec.Rows) == 0 {
			continue
		}
		text.WriteString("\n")
		row(sec.Header)
		row(slices.Concat(slices.Repeat([]string{"---"}, sec.Texts), slices.Repeat([]string{"---:"}, len(sec.Header)-sec.Texts)))
		for _, cells := range sec.Rows {
			row(cells)
		}
	}
	paragraph(marksLegend)
	return text.String()
}
