// Package report sums up a range of a recording, as text, Markdown, JSON or HTML.
package report

import (
	"io"
	"strings"

	"github.com/llmtop/llmtop/internal/output/grid"
	"github.com/llmtop/llmtop/internal/screen/canvas"
)

// Formats are those of a report.
var Formats = []string{"text", "markdown", "json", "html"}

// Write writes the summary in one of Formats, beside another if there is one.
func (s *Summary) Write(out io.Writer, format string, against *Summary) error {
	var text string
	switch format {
	case "html":
		return s.writeHTML(out, against)
	case "json":
		text = s.json(against)
	case "markdown":
		text = s.markdown(against)
	default:
		text = s.text(against)
	}
	_, err := io.WriteString(out, text)
	return err
}

func (s *Summary) text(against *Summary) string {
	text := "llmtop report: " + strings.Join(s.about(), "\n") + "\n"
	for _, sec := range s.sections(against) {
		text += sec.text()
	}
	return text + "\n" + marksLegend + "\n"
}

const proseWidth = 100

func (sec section) text() string {
	text := "\n" + sec.Title + "\n"
	for _, paragraph := range sec.Paragraphs {
		if !sec.isTerse {
			text += "\n"
		}
		text += strings.Join(canvas.Wrap(paragraph, proseWidth), "\n") + "\n"
	}
	if sec.Note != "" {
		text += sec.Note + "\n"
	}
	if len(sec.Rows) == 0 {
		return text
	}
	if sec.Wraps {
		sec.Rows = wrapped(sec.Rows)
	}
	columns := make([]grid.Column, len(sec.Header))
	for i, header := range sec.Header {
		columns[i] = grid.Column{Header: header, IsFigure: i >= sec.Texts}
		for _, row := range sec.Rows {
			columns[i].Cells = append(columns[i].Cells, row[i])
		}
	}
	return text + grid.Render(columns, "")
}

// wrapped breaks the last column, to a width that is less where there are many others.
func wrapped(rows [][]string) (lines [][]string) {
	last := len(rows[0]) - 1
	width := 72
	if last > 3 {
		width = 48
	}
	for _, row := range rows {
		lead := row[:last:last]
		for _, text := range canvas.Wrap(row[last], width) {
			lines, lead = append(lines, append(lead, text)), make([]string, last)
		}
	}
	return lines
}
