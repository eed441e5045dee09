package ui

import (
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// cause is the findings of one id and severity, the oldest first.
type cause []model.Finding

func causesOf(findings []model.Finding) (causes []cause) {
	for _, finding := range findings {
		i := slices.IndexFunc(causes, func(c cause) bool { return c[0].ID == finding.ID && c[0].Severity == finding.Severity })
		if i < 0 {
			causes = append(causes, cause{finding})
			continue
		}
		causes[i] = append(causes[i], finding)
	}
	return causes
}

// row gives a cause in one line.
func (c cause) row(f *frame, names map[string]string, width int) line {
	first := c[0]
	name := strong(canvas.Abridge(nameOf(first.Instance, names), width/4) + " ")
	row := slices.Concat(lookOfSeverity(first.Severity).prefix(), line{name}, andOthers(len(c)-1))
	return append(row, plain(canvas.Truncate(findingText(f, first), width-row.width())))
}

// describe gives a cause in full: what and where, its evidence, and the advice.
func (c cause) describe(f *frame, names map[string]string) []line {
	first := c[0]
	label := func(text string) line { return line{muted(text)}.padRight(len("Evidence  ")) }
	name := strong(canvas.Abridge(nameOf(first.Instance, names), f.width/3) + " ")
	lines := hang(line{name}, findingText(f, first), f.width, mostInfoLines)
	if len(c) > 1 {
		var others []string
		for _, other := range inView(c, 1, f.width-1) { // more could not show in one line
			others = append(others, nameOf(other.Instance, names))
		}
		lines = append(lines, hang(label("Also on"), strings.Join(slices.Compact(others), ", "), f.width, 1)...)
	}
	var figures []string
	for _, e := range first.Evidence {
		figures = append(figures, e.Name+"="+e.Unit.Format(e.Number))
	}
	if len(figures) > 0 {
		lines = append(lines, hang(label("Evidence"), strings.Join(figures, ", "), f.width, mostInfoLines)...)
	}
	return append(lines, hang(label("Advice"), first.Advice, f.width, mostInfoLines)...)
}
