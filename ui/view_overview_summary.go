package ui

import (
	"cmp"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

var loadLines = []summaryLine{
	{title: "Requests", stats: []stat{
		{column: "running", label: "running"},
		{column: "waiting", label: "waiting"},
		{column: "requests_per_second", label: "req/s"},
		{column: "errors_per_second", label: "err/s"},
		{column: "running_peak", label: "peak"},
	}},
	{title: "Tokens/s", rank: 1, stats: []stat{
		{column: "output_tokens_per_second", label: "out"},
		{column: "input_tokens_per_second", label: "in"},
		{column: "stream_tokens_per_second", label: "/stream"},
		{column: "prefix_hit_ratio", label: "cached"},
	}},
	{title: "KV cache", rank: 3, meter: true, stats: []stat{
		{column: "kv_usage", label: "used"},
		{column: "kv_usage_max", label: "worst"},
		{column: "swapped", label: "swapped"},
		{column: "preemptions_per_second", label: "preempt/s"},
	}},
	{title: "Model", rank: 3, stats: modelStats},
}

// modelStats are all that some servers tell.
var modelStats = []stat{
	{column: "model_memory_bytes", label: "memory"},
	{column: "model_gpu_memory_bytes", label: "on GPU"},
	{column: "context_length", label: "context"},
	{column: "batch_size", label: "a batch"},
}

var latencyLines = []summaryLine{
	latencyLine("TTFT", "ttft", 2),
	latencyLine("ITL", "itl", 4),
	latencyLine("TPOT", "tpot", 5),
	latencyLine("E2E", "e2e", 6),
	latencyLine("Infer", "inference_time", leastTellingRank),
}

// latestProbeLine stands in while the window holds no probe.
var latestProbeLine = summaryLine{title: "Client TTFT", rank: 2, stats: []stat{{column: "probe_ttft_last", label: "latest probe"}}}

var summaryStatistics = []string{"p50", "p95", "p99", "mean", "count"}

const (
	percentilesInSummary   = 3 // the first of the statistics
	widthForEveryStatistic = 150
	latencyTitleWidth      = len("Latency, estimated") - 2
	leastTellingRank       = 7
	mostSummaryLines       = 3 // of either kind, not counting that of the GPUs
	boxedSummaryHeight     = mostSummaryLines + 2
)

func latencyLine(title, field string, rank int) summaryLine {
	l := summaryLine{title: title, rank: rank, labelsFirst: true}
	for _, statistic := range summaryStatistics {
		l.stats = append(l.stats, stat{column: field + "." + statistic, label: statistic})
	}
	return l
}

// summary is the lines of figures above the charts. With room, load and latency have boxes side by side.
type summary struct {
	load, latency []summaryLine
	boxed         bool
	band          band
}

func (s *summary) height() int {
	if s.boxed && len(s.load)+len(s.latency) > 0 {
		return max(len(s.load), len(s.latency)) + 2
	}
	return len(s.load) + len(s.latency)
}

// planSummary keeps the most telling lines that a height holds. The caller sets the band.
func planSummary(q *inquiry, height int) summary {
	s := summary{boxed: q.frame.width >= widthForTwoSummaries && height >= boxedSummaryHeight}
	gpus := gpuLines(q)
	s.load = append(shownLines(q, loadLines, mostSummaryLines), gpus...)
	latencies := 2
	if s.boxed {
		latencies = mostSummaryLines + len(gpus)
	}
	s.latency = shownLines(q, latencyLinesFor(q), latencies)
	if q.silent {
		return summary{}
	}
	if s.boxed {
		const borders = 2
		s.load, s.latency = inView(s.load, 0, height-borders), inView(s.latency, 0, height-borders)
	}
	for rank := leastTellingRank; s.height() > max(height, 0); rank-- {
		tooMinor := func(l summaryLine) bool { return l.rank >= rank }
		s.load = slices.DeleteFunc(s.load, tooMinor)
		s.latency = slices.DeleteFunc(s.latency, tooMinor)
	}
	return s
}

// latencyLinesFor gives the probe's TTFT to a scope whose servers tell none.
func latencyLinesFor(q *inquiry) []summaryLine {
	serversTell := q.exports("ttft") || q.exports("ttft.p50")
	if serversTell || !q.exports("probe_ttft") {
		return latencyLines
	}
	client := latencyLine(latestProbeLine.title, "probe_ttft", latestProbeLine.rank)
	if q.exports("probe_ttft_last") && q.status("probe_ttft") == model.Empty {
		client = latestProbeLine
	}
	return append([]summaryLine{client}, latencyLines[1:]...)
}

// gpuLines is one line or none. An instance with no cards of its own gets those of the scope, and the line says so.
func gpuLines(q *inquiry) []summaryLine {
	f := q.frame
	cards := newInquiry(f, q.subject)
	cards.ask("gpu_healthy", "gpu_count")
	power := "power"
	if in := q.instance; in != nil && (in.GPUsJoinedBy == "" || in.GPUsJoinedBy == model.Shared) {
		cards.Figures = f.snapshot.Fleet.Figures
		power += ", " + cmp.Or(string(in.GPUsJoinedBy), "not joined")
	}
	stats := []stat{{column: "gpu_utilization", label: "busy"}}
	if oneCard := cards.Value(f.column("gpu_count")).Number == 1; !oneCard {
		stats = append(stats, stat{column: "gpu_utilization.worst", label: "worst"})
	}
	stats = append(stats, stat{column: "gpu_power_watts", label: power})
	lines := shownLines(cards, []summaryLine{{title: "GPU", rank: 4, meter: true, stats: stats}}, 1)
	q.askColumns(cards.needs.columns...)
	return lines
}

func (s *summary) draw(f *frame, screen canvas.Canvas) {
	c := s.band.of(screen)
	if !s.boxed {
		s.drawLines(f, c)
		return
	}
	split, statistics := c.Width(), summaryStatistics
	if f.width < widthForEveryStatistic {
		statistics = statistics[:percentilesInSummary]
	}
	if len(s.latency) > 0 {
		const bordersAndPadding = 5
		split -= latencyTitleWidth + len(statistics)*cellWidth + bordersAndPadding
	}
	inside := f.palette.box(c.Sub(0, 0, split, c.Height()), line{strong("Traffic")})
	drawSummaryLines(f, inside.Inset(1, 0), s.load)
	drawLatencyBox(f, c.Sub(split, 0, c.Width()-split, c.Height()), s.latency, statistics)
}

// drawLines gives the end of the first line of latencies to a note: on whose requests they lack, or else that they are estimates.
func (s *summary) drawLines(f *frame, c canvas.Canvas) {
	lines := slices.Concat(s.load, s.latency)
	if len(s.latency) == 0 {
		drawSummaryLines(f, c, lines)
		return
	}
	y := len(s.load)
	noted := &lines[y]
	noted.stats = noted.stats[:min(len(noted.stats), percentilesInSummary)]
	drawSummaryLines(f, c, lines)
	x := noted.drawStats(f, c.Row(y), statStarts(lines, c.Width())) + columnGap
	note := omissionNote(f, c.Width()-x)
	if estimates := (line{muted("(estimates)")}); note == nil && len(noted.stats) == percentilesInSummary && x+estimates.width() <= c.Width() {
		note = estimates
	}
	f.palette.write(c, x, y, note)
}

// drawLatencyBox draws the lines as a table, with the headings in the border.
func drawLatencyBox(f *frame, box canvas.Canvas, lines []summaryLine, statistics []string) {
	const left = 2
	f.palette.box(box, line{strong("Latency"), muted(", estimated")})
	noteOmissions(f, box)
	for i, l := range lines {
		y := i + 1
		f.palette.write(box, left, y, line{heading(l.title)})
		for _, s := range l.stats {
			place := slices.Index(summaryStatistics, s.label)
			if place >= len(statistics) {
				break
			}
			end := left + latencyTitleWidth + (max(place, 0)+1)*cellWidth
			if place < 0 { // it has no heading, so its label follows it
				f.palette.write(box, end+1, y, line{muted(s.label)})
			} else {
				f.palette.writeRight(box.Sub(0, 0, end+1, 1), line{muted(s.label)}.spaced())
			}
			f.palette.writeRight(box.Sub(0, y, end, 1), line{l.figure(f, s)})
		}
	}
}
