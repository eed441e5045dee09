package ui

import (
	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

var builtinSections = []section{
	{"How requests ended", rates, []stat{
		{"requests_per_second", "All"}, {"finish_stop_per_second", ""}, {"finish_length_per_second", ""},
		{"finish_cancelled_per_second", ""}, {"finish_error_per_second", ""}, {"rejected_per_second", ""},
		{"errors_per_second", "Failed or rejected"}, {"preemptions_per_second", "Preempted, to run again"},
	}},
	{"Since the start", list, []stat{
		{"requests_ended", ""}, {"preemptions_total", "Preemptions"}, {"input_tokens_total", "Tokens in"}, {"output_tokens_total", "Tokens out"},
	}},
	{"Prompts and caches", list, []stat{
		{"computed_tokens_per_second", ""}, {"cached_tokens_per_second", ""}, {"prefix_hit_ratio", ""}, {"cpu_prefix_hit_ratio", "Hits on CPU"},
		{"kv_usage", ""}, {"kv_usage_max", "KV, worst"}, {"cpu_kv_usage", "KV on CPU"}, {"kv_tokens_used", ""}, {"kv_tokens_capacity", ""},
	}},
	{"Speculation", list, []stat{
		{"spec_drafts_per_second", ""}, {"spec_draft_tokens_per_second", ""}, {"spec_accepted_tokens_per_second", ""},
		{"spec_emitted_tokens_per_second", ""}, {"spec_accept_length", ""}, {"spec_acceptance_ratio", "Acceptance"},
		{"spec_efficiency", ""}, {"spec_position_acceptance", ""},
	}},
	{"Concurrency", list, []stat{
		{"concurrency", "Measured"}, {"concurrency_little", "By Little's law"}, {"concurrency_limit", "Limit"}, {"swapped", ""},
	}},
	{"LoRA adapters", inUse, []stat{{"lora_running", "running"}, {"lora_waiting", "waiting"}}},
	{"Model", list, stats("model_memory_bytes", "model_gpu_memory_bytes", "context_length", "batch_size")},
	{"Lengths", distributions, stats("input_length", "output_length", "request_max_tokens", "request_n")},
	{"HTTP", byLabel, []stat{{"http_requests_per_second", "req/s"}, {"http_errors_per_second", "5xx/s"}, {"http_responses", "total"}, {"http_path_time", "mean time"}}},
	{"Parts", byPart, stats(
		"running", "waiting", "kv_usage", "output_tokens_per_second", "ttft.p95", "itl.p95", "prefix_hit_ratio",
		"requests_per_second", "input_tokens_per_second", "stream_tokens_per_second", "preemptions_per_second",
	)},
}

// enginePanels take the room that the sections leave.
var enginePanels = []panel{
	{title: "Ended/s", role: themes.Chart1, secondIsLower: true, stats: []stat{{"finish_stop_per_second", "stop"}, {"finish_length_per_second", "length"}}},
	{title: "Prompt/s", role: themes.Chart2, stats: []stat{{"computed_tokens_per_second", "computed"}, {"cached_tokens_per_second", "cached"}}},
	{title: "Concurrency", role: themes.Chart3, stats: []stat{{"concurrency", "measured"}, {"concurrency_little", "Little"}}},
	{title: "Acceptance", role: themes.Chart1, stats: []stat{{"spec_acceptance_ratio", ""}}},
	{title: "Mean length", role: themes.Chart2, stats: []stat{{"output_length.mean", "out"}, {"input_length.mean", "in"}}},
	{title: "Prefix hits", role: themes.Chart1, stats: []stat{{"prefix_hit_ratio", ""}}},
	{title: "HTTP requests/s", role: themes.Chart3, stats: []stat{{"http_requests_per_second", ""}}},
	{title: "Preemptions/s", role: themes.Chart2, stats: []stat{{"preemptions_per_second", ""}}},
	{title: "Batch size", role: themes.Chart2, stats: []stat{{"batch_size", ""}}},
	{title: "Model memory", role: themes.Chart1, stats: []stat{{"model_memory_bytes", ""}}},
}

// engineSections ends with the fields of the user's engine files.
func (d *dashboard) engineSections() []section {
	figures, spreads := section{title: "Custom"}, section{title: "Custom", form: distributions}
	for _, field := range d.options.Catalog.Fields() {
		switch {
		case !field.Custom:
		case field.Kind == model.Distribution:
			spreads.stats = append(spreads.stats, stat{column: field.Name})
		default:
			figures.stats = append(figures.stats, stat{column: field.Name})
		}
	}
	return append(append([]section{}, builtinSections...), figures, spreads)
}

// engineView is what a server does with its requests.
type engineView struct {
	*dashboard
	scroll int
}

func (v *engineView) layOut(p *plan, room band) {
	const leastChartHeight = 5
	v.planTrouble(p, &room)
	if p.sheets = v.planSheets(p, v.engineSections(), &room); p.sheets.height > 0 && room.height >= leastChartHeight {
		p.grid, p.gridBand = v.planGrid(p, enginePanels, room.height), room
	}
}

func (v *engineView) draw(c canvas.Canvas) {
	if v.plan.sheets.height == 0 {
		v.drawNothing(c, "engine details")
		return
	}
	v.drawStatus(c)
	v.drawSheets(c, v.scroll)
	v.drawGrid(v.plan.gridBand.of(c))
}

func (v *engineView) keys() []action {
	sheets := v.plan.sheets
	return []action{bind("", "", func() { v.moveBy(1) }, "down").when(sheets.height > sheets.band.height).hinted("↑↓", "scroll", 3)}
}

func (v *engineView) moveBy(rows int) {
	v.scroll = v.plan.sheets.clamp(v.plan.sheets.clamp(v.scroll) + rows)
}

func (v *engineView) pageSize() int { return v.plan.sheets.band.height - 1 }

func (v *engineView) clickAt(int, int) {}

func (v *engineView) field() *model.Field { return v.column("finish_stop_per_second").Field }
