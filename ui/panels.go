package ui

import (
	"math"
	"slices"

	"github.com/llmtop/llmtop/internal/canvas"
	"github.com/llmtop/llmtop/internal/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// panel is a chart of one or two stats in the same unit. The one that usually
// lies lower is an area and the other a line, so they differ without colour.
type panel struct {
	title         string
	role          themes.Role
	stats         []stat
	secondIsLower bool

	columns []model.Column // of the stats, once it is planned
}

// panels goes from the most telling chart to the least.
var panels = []panel{
	{title: "Tokens/s out", role: themes.Chart1, stats: []stat{{"output_tokens_per_second", ""}}},
	{title: "Requests", role: themes.Chart2, secondIsLower: true, stats: []stat{{"running", "run"}, {"waiting", "wait"}}},
	{title: "TTFT", role: themes.Chart3, stats: []stat{{"ttft.p50", "p50"}, {"ttft.p99", "p99"}}},
	{title: "KV cache", role: themes.Chart2, stats: []stat{{"kv_usage", "used"}, {"kv_usage_max", "worst"}}},
	{title: "Requests/s", role: themes.Chart1, secondIsLower: true, stats: []stat{{"requests_per_second", "ended"}, {"errors_per_second", "errors"}}},
	{title: "ITL", role: themes.Chart3, stats: []stat{{"itl.p50", "p50"}, {"itl.p99", "p99"}}},
	{title: "Tokens/s in", role: themes.Chart1, stats: []stat{{"input_tokens_per_second", ""}}},
	{title: "Tokens/s per stream", role: themes.Chart2, stats: []stat{{"stream_tokens_per_second", ""}}},
	{title: "End to end", role: themes.Chart3, stats: []stat{{"e2e.p50", "p50"}, {"e2e.p99", "p99"}}},
	{title: "Prefix hits", role: themes.Chart1, stats: []stat{{"prefix_hit_ratio", ""}}},
	{title: "Preemptions/s", role: themes.Chart2, stats: []stat{{"preemptions_per_second", ""}}},
	{title: "Queue time", role: themes.Chart3, stats: []stat{{"queue_time.p50", "p50"}, {"queue_time.p99", "p99"}}},
}

// leastTops keeps an idle chart's axis sensible and a count's labels whole.
var leastTops = map[model.Unit]float64{model.Count: 4, model.Share: 1, model.PerSecond: 1, model.Seconds: 0.01}

const (
	leastPanelHeight = 3
	goodPanelWidth   = 50
)

// grid is the panels that the screen has room for.
type grid struct {
	asked, shown []panel
	across       int
	points       int // that a panel can show
}

func (d *dashboard) planGrid(p *plan, height int) grid {
	if height < leastPanelHeight || d.width < 20 {
		return grid{}
	}
	goodHeight := min(6+d.width/goodPanelWidth, 10)
	down, across := max(height/goodHeight, 1), max(d.width/goodPanelWidth, min(d.width/30, 2), 1)
	if down == 1 {
		across = max(across, min(d.width/26, 3), d.width/40)
	}
	g := grid{across: across, points: 2 * (d.width/across - 2 - chart.Gutter)}
	// While nothing answers, a fleet has no fields at all, but its past can still be charted.
	silent := d.feed.snapshot.Fleet.Available == 0
	for _, candidate := range panels {
		if len(g.asked) == down*across {
			break
		}
		candidate.stats = slices.DeleteFunc(slices.Clone(candidate.stats), func(s stat) bool {
			return !p.shows(d.column(s.column)) && (!silent || p.instance != nil)
		})
		for _, s := range candidate.stats {
			candidate.columns = append(candidate.columns, d.column(s.column))
		}
		if len(candidate.columns) == 0 {
			continue
		}
		g.asked = append(g.asked, candidate)
		if !silent || d.hasPoints(candidate) {
			g.shown = append(g.shown, candidate)
		}
	}
	return g
}

func (d *dashboard) points(column model.Column) []float64 {
	for _, l := range d.feed.chart.Lines {
		if l.Column == column {
			return l.Points
		}
	}
	return nil
}

func (d *dashboard) hasPoints(p panel) bool {
	return slices.ContainsFunc(p.columns, func(column model.Column) bool {
		return slices.ContainsFunc(d.points(column), func(point float64) bool { return !math.IsNaN(point) })
	})
}

// rescale fits each panel's axis to its new lines.
func (d *dashboard) rescale() {
	tops := map[string]float64{}
	for _, p := range d.plan.grid.asked {
		peak := leastTops[p.columns[0].Unit()]
		for _, column := range p.columns {
			peak = max(peak, chart.Peak(d.points(column)))
		}
		tops[p.title] = chart.Top(peak, d.feed.tops[p.title])
	}
	d.feed.tops = tops
}

// drawGrid shares the canvas evenly between the rows, and each row between its panels.
func (d *dashboard) drawGrid(c canvas.Canvas) {
	rest := d.plan.grid.shown
	if len(rest) == 0 {
		return
	}
	down := (len(rest) + d.plan.grid.across - 1) / d.plan.grid.across
	for y := range down {
		row := rest[:len(rest)/(down-y)]
		rest = rest[len(row):]
		top, bottom := c.Height()*y/down, c.Height()*(y+1)/down
		for x, p := range row {
			left, right := c.Width()*x/len(row), c.Width()*(x+1)/len(row)
			d.drawPanel(c.Sub(left, top, right-left, bottom-top), p)
		}
	}
}
