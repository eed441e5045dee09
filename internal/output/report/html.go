package report

import (
	_ "embed"
	"html/template"
	"io"
	"sync"
)

//go:embed report.html
var pageText string

var pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("report").Parse(pageText)) })

// page is what report.html is filled with.
type page struct {
	About    []string
	Plots    []plot
	Compares bool
	Sections []section
	Legend   string
}

func (s *Summary) writeHTML(out io.Writer, against *Summary) error {
	p := page{About: s.about(), Compares: against != nil, Sections: s.sections(against), Legend: marksLegend}
	for _, spec := range plotSpecs {
		if plot := s.plot(spec, against); len(plot.Lines) > 0 {
			p.Plots = append(p.Plots, plot)
		}
	}
	return pageTemplate().Execute(out, p)
}
