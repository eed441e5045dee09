// Package grid lays out the plain tables of batch output and reports.
package grid

import (
	"cmp"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/llmtop/llmtop/model"
)

// NotExported keeps a cell from being blank, so that tools that split on spaces still find their column.
const NotExported = "n/a"

// Column is one column of a table.
type Column struct {
	Header   string
	IsFigure bool
	Cells    []string
}

var (
	textStyle   = lipgloss.NewStyle().PaddingRight(2)
	figureStyle = textStyle.Align(lipgloss.Right)
)

// Most figures fit this width, so that the columns of one frame line up with the next's.
const figureWidth = 6

// Render writes columns with texts to the left and figures to the right, and blank in place of an empty cell.
// It joins whole columns, which for 1,000 rows takes a tenth of the time of Lip Gloss's table.
func Render(columns []Column, blank string) string {
	blocks := make([]string, len(columns))
	for i, c := range columns {
		style, header := textStyle, cmp.Or(c.Header, blank)
		if c.IsFigure {
			style, header = figureStyle, lipgloss.PlaceHorizontal(figureWidth, lipgloss.Right, header)
		}
		lines := []string{header}
		for _, cell := range c.Cells {
			lines = append(lines, cmp.Or(cell, blank))
		}
		blocks[i] = style.Render(strings.Join(lines, "\n"))
	}
	var table strings.Builder
	for line := range strings.SplitSeq(lipgloss.JoinHorizontal(lipgloss.Top, blocks...), "\n") {
		table.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return table.String()
}

// Attained writes the share that met an objective.
func Attained(share model.Value) string {
	if share.Status != model.Known {
		return cmp.Or(share.Format(model.Share), NotExported)
	}
	return share.FormatAttained()
}
