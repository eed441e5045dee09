package report

import (
	"fmt"
	"html"
	"strconv"
	"strings"
)

// htmlPage is HTML under way. html/template would add 4 MB to the binary: it calls methods by name, so the linker must keep them all.
type htmlPage struct{ strings.Builder }

// add escapes texts into a format, where each must stand between tags or in a quoted attribute.
func (h *htmlPage) add(format string, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		escaped[i] = html.EscapeString(text)
	}
	fmt.Fprintf(&h.Builder, format, escaped...)
}

func (h *htmlPage) plot(p plot) {
	h.add("<figure>\n<figcaption>%s", p.Title)
	for _, line := range p.Lines {
		if line.Label != "" && !line.Against {
			h.add(`<span class="line%s">%s %s</span>`, strconv.Itoa(line.Number), []string{"━", "─"}[min(line.Number, 1)], line.Label)
		}
	}
	h.add("</figcaption>\n"+`<svg viewBox="0 0 520 162" role="img" aria-label="%s over time">`+"\n", p.Title)
	for _, level := range p.Levels {
		h.add(`<line x1="56" x2="512" y1="%[1]s" y2="%[1]s"/><text x="50" y="%[1]s" dy="4" text-anchor="end">%[2]s</text>`+"\n", level.At, level.Text)
	}
	for i, clock := range p.Clocks {
		h.add(`<text x="%s" y="157" text-anchor="%s">%s</text>`+"\n", clock.At, []string{"start", "middle", "end"}[min(i, 2)], clock.Text)
	}
	for _, at := range p.Restarts {
		h.add(`<line class="restart" x1="%[1]s" x2="%[1]s" y1="8" y2="140"/>`+"\n", at)
	}
	for _, line := range p.Lines {
		class := "line" + strconv.Itoa(line.Number)
		if line.Against {
			class += " against"
		}
		h.add(`<path class="%s" d="%s"/>`+"\n", class, line.Path)
	}
	h.add("</svg>\n</figure>\n")
}

func (h *htmlPage) section(s section) {
	h.add("<h2>%s</h2>\n", s.Title)
	if s.Note != "" {
		h.add("<p>%s</p>\n", s.Note)
	}
	if len(s.Rows) == 0 {
		return
	}
	h.add(`<div class="scroll"><table>` + "\n")
	h.row("th", s.Header, s.Texts)
	for _, cells := range s.Rows {
		h.row("td", cells, s.Texts)
	}
	h.add("</table></div>\n")
}

func (h *htmlPage) row(tag string, cells []string, texts int) {
	h.add("<tr>")
	for i, cell := range cells {
		if i < texts {
			h.add("<%[1]s>%[2]s</%[1]s>", tag, cell)
		} else {
			h.add(`<%[1]s class="figure">%[2]s</%[1]s>`, tag, cell)
		}
	}
	h.add("</tr>\n")
}
