package ui

import (
	"math"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// latencyLoad is what a latency cannot be judged without.
var latencyLoad = []stat{
	{"running", "running"}, {"waiting", "waiting"}, {"requests_per_second", "req/s"},
	{"input_length.mean", "tokens in"}, {"output_length.mean", "tokens out"},
}

// probeLoad is the workload behind the client's rows, and the figures that outlast the window.
var probeLoad = []stat{
	{"probe_input_tokens", "tokens in"}, {"probe_output_tokens", "out"}, {"probe_failures", "failed"},
	{"probe_ttft_last", "last TTFT"}, {"probe_itl_last", "ITL"}, {"probe_e2e_last", "E2E"},
}

var loadSection = section{"Load", list, []stat{
	{"running", ""}, {"waiting", ""}, {"requests_per_second", ""},
	{"input_length.mean", "Mean tokens in"}, {"output_length.mean", "Mean tokens out"}, {"stream_tokens_per_second", ""},
	{"kv_usage", ""}, {"prefix_hit_ratio", ""}, {"preemptions_per_second", ""},
}}

// phases are the stretches of a request, each with a glyph of its own for the bar.
var phases = []struct {
	stat
	glyph string
	role  themes.Role
}{
	{stat{"queue_time.mean", "queue"}, "░", themes.Warning},
	{stat{"prefill_time.mean", "prefill"}, "█", themes.Chart2},
	{stat{"decode_time.mean", "decode"}, "▒", themes.Chart1},
}

const (
	widthForEveryPercentile  = 68
	widthForMeaningInOneLine = 150
	// From this width the load has a box beside the table.
	widthForLoadBox = wideSheetWidth + narrowSheetWidth
)

// latencyView is a table of distributions, and the selected one in detail.
type latencyView struct {
	*dashboard
	chosen string // the field that the cursor stays on as rows come and go
	cursor cursor

	rows       []stat
	load       sheet // empty where there is room for only a line
	loadLine   []stat
	objectives sheet
	meaning    []line
	detail     distributionDetail

	loadBand, objectiveBand, probeBand, listBand, phaseBand, meaningBand band
}

func (v *latencyView) layOut(p *plan, room band) {
	*v = latencyView{dashboard: v.dashboard, chosen: v.chosen, cursor: v.cursor}
	v.planTrouble(p, &room)
	for _, field := range v.options.Catalog.Fields() {
		if field.Kind == model.Distribution && field.Unit == model.Seconds {
			v.rows = append(v.rows, stat{column: field.Name})
		}
	}
	v.rows = v.exportedStats(p, v.rows)
	load, roomy := v.fill(p, loadSection), room.height >= 12
	if len(v.rows) == 0 {
		return
	}
	if v.width >= widthForLoadBox && roomy {
		v.load = load
	} else if len(load.rows) > 0 {
		v.loadLine, v.loadBand = v.exportedStats(p, latencyLoad), room.take(1)
	}
	v.probeBand = room.take(min(len(v.exportedStats(p, probeLoad)), 1))
	if v.objectives = v.objectiveSheet(p); len(v.objectives.rows) > 0 && roomy {
		p.objectives, v.objectiveBand = true, room.take(min(len(v.objectives.rows)+2, room.height/3))
	}
	v.cursor.index = max(slices.Index(v.rows, stat{column: v.chosen}), 0)
	// The meaning always gets the same room, so that the charts keep still as the cursor moves.
	meaningHeight, phaseHeight := 2, min(len(v.phaseLegend(p)), 1)
	if v.width >= widthForMeaningInOneLine {
		meaningHeight = 1
	}
	height := max(len(v.rows), len(v.load.rows)) + 2
	if roomy {
		height = min(height, max(room.height-meaningHeight-phaseHeight-leastDetailHeight, 5))
	}
	v.listBand = room.take(height)
	v.cursor.reveal(v.pageSize(), len(v.rows))
	v.phaseBand, v.meaningBand = room.take(phaseHeight), room.take(meaningHeight)
	field := v.field()
	v.meaning = hang(line{accent(field.Header), blank(1)}, field.Help, v.width, max(v.meaningBand.height, 1))
	v.detail = v.planDetail(p, field, room)
}

func (v *latencyView) draw(c canvas.Canvas) {
	if len(v.rows) == 0 {
		v.drawNothing(c, "latencies")
		return
	}
	v.drawStatus(c)
	v.palette.bar(v.loadBand.of(c), slices.Insert(v.statParts(v.plan.figures, v.loadLine), 0, part{line: line{{"Load", themes.Header}}}))
	v.palette.bar(v.probeBand.of(c), slices.Insert(v.statParts(v.plan.figures, probeLoad), 0, part{line: line{{"Probe", themes.Header}, muted(" 1 at a time")}}))
	if v.objectiveBand.height > 0 {
		v.drawSheet(v.objectiveBand.of(c), v.objectives, 0)
	}
	box := v.listBand.of(c)
	if len(v.load.rows) > 0 {
		split := v.width * 2 / 3
		v.drawSheet(box.Sub(split, 0, box.Width(), box.Height()), v.load, 0)
		box = box.Sub(0, 0, split, box.Height())
	}
	v.drawList(box)
	v.drawPhases(v.phaseBand.of(c))
	for y, l := range v.meaning {
		v.palette.write(v.meaningBand.of(c), 0, y, l)
	}
	v.drawDetail(c, v.detail)
}

func (v *latencyView) drawList(c canvas.Canvas) {
	s := sheet{title: "Latency", headings: append(slices.Clone(statistics), "at")}
	narrow := c.Width() < wideSheetWidth
	for _, stat := range v.rows {
		field := v.column(stat.column).Field
		if narrow {
			stat.label = field.Header
		}
		row := v.distributionRow(&v.plan, stat)
		row.cells = append(row.cells, muted(strings.TrimSuffix(string(field.Where), " edge")))
		s.rows = append(s.rows, row)
	}
	if c.Width() < widthForEveryPercentile {
		// The tail matters more than the steps on the way to it.
		s.headings = slices.Delete(s.headings, 2, 4)
		for i := range s.rows {
			s.rows[i].cells = slices.Delete(s.rows[i].cells, 2, 4)
		}
	}
	inside := v.drawSheet(c, s, v.cursor.top)
	v.palette.scrollbar(c, v.cursor.top, inside.Height(), len(s.rows))
	if inside.Height() > 0 {
		c.Sub(1, 1+v.cursor.index-v.cursor.top, c.Width()-2, 1).Restyle(v.palette.style(themes.Selected))
	}
}

// phaseLegend is empty unless at least two phases are exported.
func (v *latencyView) phaseLegend(p *plan) (legend line) {
	count := 0
	for _, phase := range phases {
		if column := v.column(phase.column); p.figures.Value(column).Status != model.Absent {
			value := line{figure(p.figures, column, themes.Title, p.stale())}.padRight(figureWidth(column))
			legend = slices.Concat(legend, line{blank(1), {phase.glyph, phase.role}, muted(" " + phase.label + " ")}, value)
			count++
		}
	}
	if count < 2 {
		return nil
	}
	return legend
}

// drawPhases shows where a mean request spends its time.
func (v *latencyView) drawPhases(c canvas.Canvas) {
	legend, x := v.phaseLegend(&v.plan), 0
	if c.Width() >= wideSheetWidth {
		x = v.palette.write(c, 0, 0, line{{"Mean request ", themes.Header}})
	}
	width := c.Width() - x - legend.width()
	if width < leastMeterWidth {
		width = 0
	}
	v.palette.write(c, x+width, 0, legend)
	ends, total := make([]float64, len(phases)), 0.0
	for i, phase := range phases {
		total += max(v.plan.figures.Value(v.column(phase.column)).Number, 0)
		ends[i] = total
	}
	for i := len(phases) - 1; i >= 0 && total > 0; i-- {
		bar := c.Sub(x, 0, int(math.Round(ends[i]/total*float64(width))), 1)
		bar.Fill([]rune(phases[i].glyph)[0], v.palette.style(phases[i].role))
	}
}

func (v *latencyView) keys() []action {
	return []action{bind("", "", func() { v.explain(v.field()) }, "enter")}
}

func (v *latencyView) moveBy(rows int) {
	if len(v.rows) > 0 {
		v.chosen = v.rows[max(min(v.cursor.index+rows, len(v.rows)-1), 0)].column
	}
}

func (v *latencyView) pageSize() int { return v.listBand.height - 2 }

func (v *latencyView) clickAt(_, y int) {
	if y -= v.listBand.top + 1; y >= 0 && y < v.pageSize() {
		v.moveBy(v.cursor.top + y - v.cursor.index)
	}
}

func (v *latencyView) field() *model.Field {
	if len(v.rows) == 0 {
		return v.column("ttft").Field
	}
	return v.column(v.rows[v.cursor.index].column).Field
}
