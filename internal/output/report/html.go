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
	About        []string
	Opening      section // before the charts
	ReplicaPlots []plot
	Plots        []plot
	Compares     bool
	Sections     []section
	Legend       string
}

func (s *Summary) writeHTML(out io.Writer, against *Summary) error {
	sections := s.sections(against)
	p := page{
		About: s.about(), Opening: sections[0], ReplicaPlots: s.replicaPlots(),
		Compares: against != nil, Sections: sections[1:], Legend: marksLegend,
	}
	specs := plotSpecs
	if s.isWriteUp && len(p.ReplicaPlots) > 0 {
		specs = nil
	}
	for _, spec := range specs {
		if plot := s.plot(spec, against); len(plot.Lines) > 0 {
			p.Plots = append(p.Plots, plot)
		}
	}
	return pageTemplate().Execute(out, p)
}
