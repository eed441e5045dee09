package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// stat is a column and the word that follows its value.
type stat struct{ column, label string }

// summaryLine is a row of stats. Those that are not exported or do not fit are left out.
type summaryLine struct {
	title string
	stats []stat
	meter bool // ends in a meter of the first stat, with a tick at the second if that is the worst
	rank  int  // the highest is left out first
	// In "44ms p50 173ms p95" it would be unclear which number is which.
	labelsFirst bool

	// Once it is planned:
	figures model.Figures
	stale   bool
}

var loadLines = []summaryLine{
	{title: "Requests", stats: []stat{
		{"running", "running"}, {"waiting", "waiting"}, {"requests_per_second", "req/s"},
		{"errors_per_second", "err/s"}, {"running_peak", "peak"},
	}},
	{title: "Tokens/s", rank: 1, stats: []stat{
		{"output_tokens_per_second", "out"}, {"input_tokens_per_second", "in"},
		{"stream_tokens_per_second", "/stream"}, {"prefix_hit_ratio", "cached"},
	}},
	{title: "KV cache", rank: 3, meter: true, stats: []stat{
		{"kv_usage", "used"}, {"kv_usage_max", "worst"}, {"swapped", "swapped"}, {"preemptions_per_second", "preempt/s"},
	}},
	modelLine,
}

var gpuLine = summaryLine{title: "GPU", rank: 4, meter: true, stats: []stat{
	{"gpu_utilization", "busy"}, {"gpu_utilization.worst", "worst"}, {"gpu_power_watts", "power"},
}}

// modelLine is all that some servers tell.
var modelLine = summaryLine{title: "Model", rank: 3, stats: []stat{
	{"model_memory_bytes", "memory"}, {"model_gpu_memory_bytes", "on GPU"}, {"context_length", "context"}, {"batch_size", "a batch"},
}}

var latencyLines = []summaryLine{
	latencyLine("TTFT", "ttft", 2), latencyLine("ITL", "itl", 4), latencyLine("TPOT", "tpot", 5), latencyLine("E2E", "e2e", 6),
	latencyLine("Infer", "inference_time", 7),
}

// latestProbeLine stands in while the window holds no probe.
var latestProbeLine = summaryLine{title: "Client TTFT", rank: 2, stats: []stat{{"probe_ttft_last", "latest probe"}}}

// latencyLinesFor gives a scope whose servers tell no TTFT the probe's.
func (d *dashboard) latencyLinesFor(p *plan) []summaryLine {
	if p.exported(d.column("ttft")) || p.exported(d.column("ttft.p50")) || !p.exported(d.column("probe_ttft")) {
		return latencyLines
	}
	client := latencyLine(latestProbeLine.title, "probe_ttft", latestProbeLine.rank)
	if p.exported(d.column("probe_ttft_last")) && p.figures.Value(d.column("probe_ttft")).Status == model.Empty {
		client = latestProbeLine
	}
	return append([]summaryLine{client}, latencyLines[1:]...)
}

var latencyStats = [...]stat{{"p50", "p50"}, {"p95", "p95"}, {"p99", "p99"}, {"mean", "mean"}, {"count", "count"}}

func latencyLine(title, field string, rank int) summaryLine {
	l := summaryLine{title: title, rank: rank, labelsFirst: true}
	for _, s := range latencyStats {
		l.stats = append(l.stats, stat{field + "." + s.column, s.label})
	}
	return l
}

const (
	mostLines         = 3 // of either kind
	summaryTitleWidth = 8
	statValueWidth    = 7
	leastMeterWidth   = 10
	latencyCellWidth  = 8
	// Side by side in boxes, the two kinds of line need this much.
	boxedSummaryWidth  = 140
	boxedSummaryHeight = mostLines + 2
)

// summary is the lines of figures above the charts.
type summary struct {
	load, latency []summaryLine
	boxed         bool
}

func (s summary) height() int {
	if s.boxed && len(s.load)+len(s.latency) > 0 {
		return max(len(s.load), len(s.latency)) + 2
	}
	return len(s.load) + len(s.latency)
}

func (d *dashboard) planSummary(p *plan, height int) summary {
	s := summary{boxed: d.width >= boxedSummaryWidth && height >= boxedSummaryHeight}
	latencies := 2
	if s.boxed {
		latencies = mostLines
	}
	s.load = d.exportedLines(p, p.figures, loadLines, mostLines)
	gpus := d.planGPULine(p)
	if s.load = append(s.load, gpus...); s.boxed {
		latencies += len(gpus)
	}
	s.latency = d.exportedLines(p, p.figures, d.latencyLinesFor(p), latencies)
	if d.feed.snapshot.Fleet.Available == 0 {
		return summary{}
	}
	for rank := latencyLines[len(latencyLines)-1].rank; s.height() > max(height, 0); rank-- {
		tooMinor := func(l summaryLine) bool { return l.rank >= rank }
		s.load, s.latency = slices.DeleteFunc(s.load, tooMinor), slices.DeleteFunc(s.latency, tooMinor)
	}
	return s
}

// planGPULine falls back on the scope's cards for an instance that has none of its own, and says so.
func (d *dashboard) planGPULine(p *plan) []summaryLine {
	p.needs = append(p.needs, d.column("gpu_healthy"), d.column("gpu_count"))
	l, figures := gpuLine, p.figures
	l.stats = slices.Clone(l.stats)
	if in := p.instance; in != nil && (in.GPUsJoinedBy == "" || in.GPUsJoinedBy == model.Shared) {
		figures = d.feed.snapshot.Fleet.Figures
		l.stats[2].label += ", " + cmp.Or(string(in.GPUsJoinedBy), "not joined")
	}
	if figures.Value(d.column("gpu_count")).Number == 1 {
		l.stats = slices.Delete(l.stats, 1, 2) // one card has no worst
	}
	return d.exportedLines(p, figures, []summaryLine{l}, 1)
}

func (d *dashboard) exportedLines(p *plan, figures model.Figures, lines []summaryLine, most int) []summaryLine {
	var kept []summaryLine
	own := plan{instance: p.instance, figures: figures, saved: p.saved}
	for _, l := range lines {
		if len(kept) == most {
			break
		}
		l.stats = slices.DeleteFunc(slices.Clone(l.stats), func(s stat) bool { return !own.shows(d.column(s.column)) })
		if l.figures, l.stale = figures, p.stale(); len(l.stats) > 0 {
			kept = append(kept, l)
		}
	}
	p.needs = append(p.needs, own.needs...)
	return kept
}

func (d *dashboard) drawSummary(c canvas.Canvas) {
	s := d.plan.summary
	if !s.boxed {
		d.drawSummaryLines(c, slices.Concat(s.load, s.latency))
		return
	}
	split := c.Width()
	if len(s.latency) > 0 {
		split -= latencyTitleWidth(s.latency) + len(latencyStats)*latencyCellWidth + 5
	}
	inside := d.palette.box(c.Sub(0, 0, split, c.Height()), line{strong("Load")})
	d.drawSummaryLines(inside.Sub(1, 0, inside.Width()-2, inside.Height()), s.load)
	d.drawLatencyBox(c.Sub(split, 0, c.Width()-split, c.Height()), s.latency)
}

func latencyTitleWidth(lines []summaryLine) int {
	width := summaryTitleWidth
	for _, l := range lines {
		width = max(width, len(l.title))
	}
	return width
}

// drawLatencyBox draws the lines as a table, with the headings in the border.
func (d *dashboard) drawLatencyBox(c canvas.Canvas, lines []summaryLine) {
	d.palette.box(c, line{strong("Latency")})
	for y, l := range lines {
		d.palette.write(c, 2, y+1, line{{l.title, themes.Header}})
		for _, s := range l.stats {
			_, statistic, _ := strings.Cut(s.column, ".")
			place := slices.IndexFunc(latencyStats[:], func(s stat) bool { return s.column == statistic })
			end := 2 + latencyTitleWidth(lines) + (max(place, 0)+1)*latencyCellWidth
			if place < 0 { // it has no heading, so its label follows it
				d.palette.write(c, end+1, y+1, line{muted(s.label)})
			} else {
				d.palette.writeRight(c.Sub(0, 0, end+1, 1), 0, line{muted(s.label)}.spaced())
			}
			d.palette.writeRight(c.Sub(0, 0, end, c.Height()), y+1, line{d.scopeFigure(d.column(s.column))})
		}
	}
}

func (d *dashboard) drawSummaryLines(c canvas.Canvas, lines []summaryLine) {
	starts, meterX := statStarts(lines, c.Width()), 0
	for y, l := range lines {
		end := d.palette.write(c, 0, y, line{{l.title, themes.Header}})
		room := c.Width()
		if l.meter {
			room -= leastMeterWidth
		}
		for i, s := range l.stats {
			value := figure(l.figures, d.column(s.column), themes.Title, l.stale)
			text, x := line{value, muted(" " + s.label)}, max(starts[i]+statValueWidth-len(value.text), end+min(i+1, columnGap))
			if l.labelsFirst {
				text, x = line{muted(s.label + " "), value}, max(starts[i]+columnGap, end+columnGap)
			}
			if x+text.width() > room && i > 0 {
				break
			}
			end = d.palette.write(c, x, y, text)
		}
		if l.meter {
			meterX = max(meterX, end+2)
		}
	}
	for y, l := range lines {
		if l.meter {
			d.drawSummaryMeter(c.Sub(meterX, y, c.Width(), 1), l)
		}
	}
}

// statStarts lines up the stats of all lines in columns.
func statStarts(lines []summaryLine, width int) []int {
	const tightWidth = 80
	slack := min(max(width-tightWidth, 0)/4, 3)
	starts := []int{summaryTitleWidth}
	for i := 0; ; i++ {
		widest := 0
		for _, l := range lines {
			// A line's last label has nothing after it to keep clear of.
			if i < len(l.stats)-1 {
				widest = max(widest, len(l.stats[i].label))
			}
		}
		if widest == 0 {
			return starts
		}
		starts = append(starts, starts[i]+statValueWidth+1+widest+slack)
	}
}

func (d *dashboard) scopeFigure(column model.Column) span {
	return figure(d.plan.figures, column, themes.Title, d.plan.stale())
}

// statParts makes a bar of the stats that are exported, the last being the first to go.
func (d *dashboard) statParts(figures model.Figures, stats []stat) (parts []part) {
	for _, s := range stats {
		if value := figure(figures, d.column(s.column), themes.Title, d.plan.stale()); value.text != "" {
			parts = append(parts, part{line: line{value, muted(" " + s.label)}})
		}
	}
	return parts
}

func (d *dashboard) drawSummaryMeter(c canvas.Canvas, l summaryLine) {
	column := d.column(l.stats[0].column)
	mean, worst := l.figures.Value(column), 0.0
	if mean.Status != model.Known || column.Unit() != model.Share {
		return
	}
	if len(l.stats) > 1 && l.stats[1].label == "worst" {
		worst = l.figures.Value(d.column(l.stats[1].column)).Number
	}
	d.meterOf(column, c, mean.Number, worst)
	if l.stale {
		c.Restyle(d.palette.style(themes.Muted))
	}
}

// meterOf keeps a GPU's meter calm: a busy card with full memory is no cause for alarm.
func (d *dashboard) meterOf(column model.Column, c canvas.Canvas, value, worst float64) {
	if column.Field.Subject == model.OfGPU {
		d.palette.calmMeter(c, value, worst)
		return
	}
	d.palette.meter(c, value, worst)
}
