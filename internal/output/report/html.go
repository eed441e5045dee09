package report

import (
	_ "embed"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
)

//go:embed head.html
var pageHead string

// plots are the charts of an HTML report: a title, then columns with their labels.
var plots = [][]string{
	{"Tokens/s out", "output_tokens_per_second", ""},
	{"Requests", "running", "running", "waiting", "waiting"},
	{"Time to first token", "ttft.p50", "p50", "ttft.p99", "p99"},
	{"Inter-token latency", "itl.p50", "p50", "itl.p99", "p99"},
	{"KV cache", "kv_usage", "mean", "kv_usage_max", "worst"},
	{"Requests/s", "requests_per_second", "ended", "errors_per_second", "errors"},
	{"GPU utilisation", "gpu_utilization", ""},
	{"GPU power", "gpu_power_watts", ""},
}

// The plotting area, in the units of a chart's viewBox.
const plotLeft, plotWidth, plotTop, plotHeight, plotPoints = 56.0, 456.0, 8.0, 132.0, 228

type plot struct {
	Title          string
	Lines          []plotLine
	Levels, Clocks []plotLabel
	Restarts       []string // where along the time axis
}

type plotLine struct {
	Label, Path string
	Number      int
	Against     bool
}

type plotLabel struct{ At, Text string }

func (s *Summary) writeHTML(out io.Writer, against *Summary) error {
	var page htmlPage
	page.WriteString(pageHead + "<body>\n<h1>llmtop report</h1>\n")
	for _, line := range s.about() {
		page.add("<p>%s</p>\n", line)
	}
	page.add("<div class=\"plots\">\n")
	drawn := false
	for _, p := range plots {
		if plot := s.plot(p[0], p[1:], against); len(plot.Lines) > 0 {
			page.plot(plot)
			drawn = true
		}
	}
	page.add("</div>\n")
	if drawn {
		note := "Charts are of the whole fleet. An upright dashed line is a restart."
		if against != nil {
			note += " Dotted lines are the other period, from its own start."
		}
		page.add("<p>%s</p>\n", note)
	}
	for _, section := range s.sections(against) {
		page.section(section)
	}
	page.add("<footer><p>%s</p></footer>\n</body>\n</html>\n", marksLegend)
	_, err := io.WriteString(out, page.String())
	return err
}

func (s *Summary) chart(columns []model.Column) model.Chart {
	q := model.Question{At: s.To, Range: max(s.To.Sub(s.From), time.Second), Columns: columns, Percentiles: s.percentiles}
	return s.Store.Chart(model.ChartQuestion{Question: q, Points: plotPoints})
}

func (s *Summary) plot(title string, columnsAndLabels []string, against *Summary) plot {
	var columns []model.Column
	for pair := range slices.Chunk(columnsAndLabels, 2) {
		columns = append(columns, s.catalog.MustColumn(pair[0]))
	}
	summaries := []*Summary{s}
	if against != nil {
		summaries = append(summaries, against)
	}
	unit, peak := columns[0].Unit(), 0.0
	var charts []model.Chart
	for _, summary := range summaries {
		charts = append(charts, summary.chart(columns))
		for _, line := range charts[len(charts)-1].Lines {
			peak = max(peak, chart.Peak(line.Points))
		}
	}
	top := 1.0
	if unit != model.Share && peak > 0 {
		top = chart.Top(peak, 0)
	}
	// Both periods start at the left edge, on one scale of time.
	span := max(s.To.Sub(s.From), time.Second)
	across := func(since time.Duration) float64 {
		return plotLeft + plotWidth*min(max(since.Seconds()/span.Seconds(), 0), 1)
	}
	up := func(v float64) float64 { return plotTop + plotHeight*(1-v/top) }
	p := plot{Title: title}
	for i, c := range charts {
		for j, line := range c.Lines {
			var path strings.Builder
			move := "M"
			for k, v := range line.Points {
				since := c.From.Add(c.Step * time.Duration(k)).Sub(summaries[i].From)
				if math.IsNaN(v) || since < 0 || since >= span+c.Step {
					move = "M"
					continue
				}
				fmt.Fprintf(&path, "%s%.1f %.1fh0", move, across(since), up(v)) // h0 makes a lone point a dot
				move = "L"
			}
			if path.Len() > 0 {
				p.Lines = append(p.Lines, plotLine{columnsAndLabels[2*j+1], path.String(), j, i > 0})
			}
		}
	}
	for _, share := range []float64{0, 0.5, 1} {
		since := time.Duration(share * float64(span))
		p.Levels = append(p.Levels, plotLabel{fmt.Sprint(up(share * top)), unit.Tick(share * top)})
		p.Clocks = append(p.Clocks, plotLabel{fmt.Sprint(across(since)), s.clock(s.From.Add(since))})
	}
	for _, at := range charts[0].Restarts {
		p.Restarts = append(p.Restarts, fmt.Sprintf("%.1f", across(at.Sub(s.From))))
	}
	return p
}
