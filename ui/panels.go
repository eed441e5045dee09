package ui

import (
	"image"
	"math"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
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
	{title: "Client TTFT", role: themes.Chart3, stats: []stat{{"probe_ttft_last", ""}}},
	{title: "Tokens/s in", role: themes.Chart1, stats: []stat{{"input_tokens_per_second", ""}}},
	{title: "Tokens/s per stream", role: themes.Chart2, stats: []stat{{"stream_tokens_per_second", ""}}},
	{title: "End to end", role: themes.Chart3, stats: []stat{{"e2e.p50", "p50"}, {"e2e.p99", "p99"}}},
	{title: "Prefix hits", role: themes.Chart1, stats: []stat{{"prefix_hit_ratio", ""}}},
	{title: "Preemptions/s", role: themes.Chart2, stats: []stat{{"preemptions_per_second", ""}}},
	{title: "Queue time", role: themes.Chart3, stats: []stat{{"queue_time.p50", "p50"}, {"queue_time.p99", "p99"}}},
	{title: "Inference time", role: themes.Chart3, stats: []stat{{"inference_time.p50", "p50"}, {"inference_time.p99", "p99"}}},
	{title: "Batch size", role: themes.Chart2, stats: []stat{{"batch_size", ""}}},
	{title: "Model memory", role: themes.Chart1, secondIsLower: true, stats: []stat{{"model_memory_bytes", "all"}, {"model_gpu_memory_bytes", "on GPU"}}},
}

// leastTops keeps an idle chart's axis sensible and a count's labels whole.
var leastTops = map[model.Unit]float64{
	model.Count: 4, model.Share: 1, model.PerSecond: 1, model.Seconds: 0.01, model.Bytes: 4,
	model.Celsius: 100, model.Watts: 4, model.BitsPerSecond: 8, model.Hertz: 4e6,
}

const (
	leastPanelHeight = 3
	goodPanelWidth   = 50
)

// grid is the panels that the screen has room for.
type grid struct {
	asked, shown []panel
	scope        []string // if it is not the screen's
	across       int
	points       int // that a panel can show
}

// gridShape is how many panels fit, and how many points each can show.
func (d *dashboard) gridShape(height int) (down, across, points int) {
	if height < leastPanelHeight || d.width < 20 || d.saved() {
		return 0, 0, 0
	}
	goodHeight := min(6+d.width/goodPanelWidth, 10)
	down, across = max(height/goodHeight, 1), max(d.width/goodPanelWidth, min(d.width/30, 2), 1)
	if down == 1 && across == 2 && height >= 12 {
		down = 2 // rather than three that are taller than wide
	}
	if down == 1 {
		across = max(across, min(d.width/26, 3), d.width/40)
	}
	return down, across, 2 * plotWidth(d.width/across)
}

// plotWidth is the columns that a chart in a box has for its data.
func plotWidth(boxWidth int) int { return max(boxWidth-2-chart.Gutter, 1) }

func (d *dashboard) planGrid(p *plan, panels []panel, height int) grid {
	down, across, points := d.gridShape(height)
	g := grid{across: across, points: points}
	// While nothing answers, a scope has no fields at all, but its past can still be charted.
	silent := d.feed.snapshot.Fleet.Available == 0
	if d.tabs[d.tab].devices != nil {
		silent = p.device != nil && !p.device.State.HasFigures()
	}
	for _, candidate := range panels {
		if len(g.asked) == down*across {
			break
		}
		candidate.stats = slices.DeleteFunc(slices.Clone(candidate.stats), func(s stat) bool {
			return !p.shows(d.column(s.column)) && (!silent || p.instance != nil && p.instance.Engine != "")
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
	// A few charts in much room go above each other, or they would be taller than wide.
	for rows := 1; rows < down && rows < len(g.shown) && g.across > 1; rows++ {
		if len(g.shown) <= rows*g.across && 2*height/rows > d.width/min(len(g.shown), g.across) {
			g.across = (len(g.shown) + rows) / (rows + 1)
			g.points = 2 * plotWidth(d.width/g.across)
		}
	}
	return g
}

func (d *dashboard) points(column model.Column) []float64 { return lineOf(d.feed.chart, column) }

func lineOf(c model.Chart, column model.Column) []float64 {
	for _, l := range c.Lines {
		if l.Column == column {
			return l.Points
		}
	}
	return nil
}

func firstLine(c model.Chart) []float64 {
	if len(c.Lines) == 0 {
		return nil
	}
	return c.Lines[0].Points
}

func anyKnown(points []float64) bool {
	return slices.ContainsFunc(points, func(point float64) bool { return !math.IsNaN(point) })
}

func (d *dashboard) hasPoints(p panel) bool {
	return slices.ContainsFunc(p.columns, func(column model.Column) bool { return anyKnown(d.points(column)) })
}

// axisTop is round in the unit's own terms: for bytes, a power of two.
func axisTop(unit model.Unit, peak, previous float64) float64 {
	if unit == model.Bytes {
		return math.Exp2(math.Ceil(math.Log2(peak)))
	}
	return chart.Top(peak, previous)
}

// rescale fits each panel's axis to its new lines.
func (d *dashboard) rescale() {
	tops := map[model.Column]float64{}
	for _, p := range d.plan.grid.asked {
		peak := leastTops[p.columns[0].Unit()]
		if len(d.feed.earlier.Lines) > 0 {
			p.columns, peak = p.columns[:1], max(peak, chart.Peak(lineOf(d.feed.earlier, p.columns[0])))
		}
		for _, column := range p.columns {
			peak = max(peak, chart.Peak(d.points(column)))
		}
		tops[p.columns[0]] = axisTop(p.columns[0].Unit(), peak, d.feed.tops[p.columns[0]])
	}
	d.feed.tops = tops
}

func (d *dashboard) drawGrid(c canvas.Canvas) {
	g := d.plan.grid
	for i, box := range tile(c, len(g.shown), g.across) {
		d.drawPanel(box, g.shown[i])
	}
}

// tile shares a canvas evenly between rows, and each row between at most across of count tiles.
func tile(c canvas.Canvas, count, across int) (tiles []canvas.Canvas) {
	for _, r := range tileRects(c.Width(), c.Height(), count, across) {
		tiles = append(tiles, c.Sub(r.Min.X, r.Min.Y, r.Dx(), r.Dy()))
	}
	return tiles
}

func tileRects(width, height, count, across int) (tiles []image.Rectangle) {
	if count == 0 {
		return nil
	}
	down := (count + across - 1) / across
	for y := range down {
		inRow := (count - len(tiles)) / (down - y)
		for x := range inRow {
			tiles = append(tiles, image.Rect(width*x/inRow, height*y/down, width*(x+1)/inRow, height*(y+1)/down))
		}
	}
	return tiles
}
