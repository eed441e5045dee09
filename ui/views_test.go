package ui

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

func labels(pairs ...string) (all []model.Label) {
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, model.Label{Name: pair[0], Value: pair[1]})
	}
	return all
}

// everything is the series that fill the Latency and Engine views, with text in each kind of label.
func everything(text string) func(adder, func(string, float64), float64) {
	return func(add adder, histogram func(string, float64), work float64) {
		histogram("vllm:e2e_request_latency_seconds", 4)
		histogram("vllm:request_queue_time_seconds", 0.5)
		histogram("vllm:request_prefill_time_seconds", 0.4)
		histogram("vllm:request_decode_time_seconds", 3)
		histogram("vllm:request_prompt_tokens", 1000)
		histogram("vllm:request_generation_tokens", 200)
		add("http_request_duration_highr_seconds_sum", 5*work)
		add("http_request_duration_highr_seconds_count", work)
		add("vllm:spec_decode_num_drafts_total", 10*work)
		add("vllm:spec_decode_num_draft_tokens_total", 20*work)
		add("vllm:spec_decode_num_accepted_tokens_total", 11*work)
		for i, accepted := range []float64{7, 4} {
			add("vllm:spec_decode_num_accepted_tokens_per_pos_total", accepted*work, labels("position", fmt.Sprint(i))...)
			add("vllm:prefix_cache_queries_total", 100*work, labels("engine", text+fmt.Sprint(i))...)
			add("vllm:prefix_cache_hits_total", 10*accepted*work, labels("engine", text+fmt.Sprint(i))...)
		}
		add("http_requests_total", work, labels("method", "POST", "handler", "/v1/"+text, "status", "2xx")...)
		add("http_request_duration_seconds_sum", 5*work, labels("method", "POST", "handler", "/v1/"+text)...)
		add("http_request_duration_seconds_count", work, labels("method", "POST", "handler", "/v1/"+text)...)
		add("vllm:lora_requests_info", 1, labels("running_lora_adapters", text, "waiting_lora_adapters", "")...)
		add("clock_offset", -3+math.Sin(work), labels("peer", text)...)
	}
}

var (
	richFleet = []server{
		{name: "qwen-1", model: "Qwen3-32B", size: 20, more: everything("sql")},
		{name: "qwen-2", model: "Qwen3-32B", size: 24, restarts: true},
	}
	ollama = server{name: "laptop", size: 1, bare: true, more: func(add adder, _ func(string, float64), _ float64) {
		add("models_size", 6<<30, labels("model", "gemma3:12b")...)
		add("models_size_vram", 4<<30, labels("model", "gemma3:12b")...)
		add("models_context_length", 4096, labels("model", "gemma3:12b")...)
	}}
	tensor = server{name: "resnet", size: 9, bare: true, more: func(add adder, histogram func(string, float64), work float64) {
		add("furnace_inferences_total", 10*work)
		add("furnace_inference_errors_total", 0)
		add("furnace_batch_items_total", 10*work)
		add("furnace_batches_total", 4*work)
		histogram("furnace_inference_duration_seconds", 0.01)
	}}
)

func TestViewScopeAndTimeAreIndependent(t *testing.T) {
	d := start(t, watching(t, time.Minute, richFleet...), 80, 24)
	d.keys("space", "tab")
	d.want("fleet", "Heatmap")
	d.keys("tab")
	d.want("How requests ended")
	d.clickOn("Raw")
	d.keys("j", "enter")
	d.want("qwen-2", "PAUSED", "vllm:num_requests_running")
	for range 2 {
		d.send(tea.KeyPressMsg{Code: tea.KeyTab, Mod: tea.ModShift})
	}
	d.want("qwen-2", "How requests ended")
	d.wantNo("Speculation")
	d.keys("esc")
	d.want("fleet", "Speculation")
	d.keys("1")
	d.wantSelected("qwen-2")
}

const ownEngine = `
name: own
title: Own
recognise: own_depth
define:
  depth: {title: Deepest queue, combine: max}
fields:
  depth: own_depth
`

// withOwnEngine gives options whose catalog has a custom field, and whose source has no samples.
func withOwnEngine(t *testing.T) Options {
	options := watching(t, 0)
	var err error
	if options.Catalog, err = model.NewCatalog(model.EngineFile{Name: "own.yaml", Text: []byte(ownEngine)}); err != nil {
		t.Fatal(err)
	}
	options.Source.(*storeSource).Store = diagnose.New(model.NewStore(options.Catalog, 1<<20), options.Catalog, diagnose.Options{})
	return options
}

func TestCustomFieldsHaveASection(t *testing.T) {
	options := withOwnEngine(t)
	own := server{name: "own", size: 1, bare: true, more: func(add adder, _ func(string, float64), _ float64) { add("own_depth", 42) }}
	options.Source.(*storeSource).Add(own.sample(testEnd))
	d := start(t, options, 80, 24)
	d.keys("3")
	d.want("Custom", "Deepest queue", " 42 ")
}

func TestEveryFieldIsInSomeView(t *testing.T) {
	options := withOwnEngine(t)
	for _, s := range equippedFleet {
		options.Source.(*storeSource).Add(s.sample(testEnd))
	}
	d, asked := start(t, options, 160, 45), map[*model.Field]bool{}
	for range d.tabs {
		for _, column := range slices.Concat(d.feed.question.Columns, d.feed.request.device.Columns) {
			asked[column.Field] = true
		}
		d.keys("tab")
	}
	for _, field := range options.Catalog.Fields() {
		if !asked[field] {
			t.Errorf("no view shows %s", field.Name)
		}
	}
}

func TestAViewWithNoSourceSaysSo(t *testing.T) {
	d := start(t, watching(t, time.Minute, ollama), 80, 24)
	d.keys("2")
	d.want("No latencies are exported")
	d.keys("i")
	d.want("Not on laptop: Ollama does not export it")
}

func TestAMeanAloneGetsNoEmptyCharts(t *testing.T) {
	d := start(t, watching(t, time.Minute, richFleet[0]), 80, 24)
	d.keys("2")
	d.clickOn("HTTP response time")
	d.want("Only a mean")
	d.wantNo("Heatmap")
}

func TestHelpExplainsAndSearchesFields(t *testing.T) {
	d := start(t, watching(t, time.Minute, richFleet...), 80, 24)
	d.keys("2j", "enter")
	d.want("Inter-token latency (itl), measured at the engine", "On qwen-1: vllm:inter_token_latency_seconds")
	d.keys("/cpu_kv", "enter")
	d.want("Not on qwen-1")
	d.wantNo("(itl)")
	d.keys("esc", "1cG", "i")
	d.want("(host_tcp_connections)")
	d.keys("esc")
	d.want("Columns")
}

func TestMarkedInstancesAreChartedSideBySide(t *testing.T) {
	d := start(t, watching(t, time.Minute, numbered(9)...), 80, 24)
	d.keys("s")
	d.want("╭ gpu1 ", "╭ gpu3 ", "OUT/s")
	d.keys("jmGm")
	d.want("╭ gpu2 ", "╭ gpu9 ")
	d.wantNo("╭ gpu1 ")
	d.keys("s")
	d.want("╭ Tokens/s out")
}

func TestRawChartsNegativeValues(t *testing.T) {
	d := start(t, watching(t, time.Minute, richFleet[0]), 80, 24)
	d.keys("7/offset", "enter")
	d.want("│   -4 ", "1/1")
	d.keys("esc")
	d.wantNo("1/1 ")
}

type pageCounter struct {
	*storeSource
	pages int
}

func (s *pageCounter) Page(id string, at time.Time) model.Page {
	s.pages++
	return s.storeSource.Page(id, at)
}

func junk(first, end int) server {
	return server{name: "junk", size: 1, bare: true, more: func(add adder, _ func(string, float64), _ float64) {
		for i := first; i < end; i++ {
			add("junk", float64(i), labels("user", fmt.Sprint("u", i))...)
		}
	}}
}

func TestMovingInAHugePageOfNoKnownEngineSearchesNothing(t *testing.T) {
	options := watching(t, 0, junk(0, 200_000))
	source := &pageCounter{storeSource: options.Source.(*storeSource)}
	options.Source = source
	d := start(t, options, 80, 24)
	d.keys("7")
	before := source.pages
	d.keys("jjj", "pgdown", "G")
	d.want("200000/200000", "u199999")
	if source.pages != before {
		t.Errorf("moving asked for %d pages", source.pages-before)
	}
}

func TestTheRawCursorStaysOnItsSeries(t *testing.T) {
	options := watching(t, 0, junk(5, 10))
	d := start(t, options, 80, 24)
	d.keys("7j")
	options.Source.(*storeSource).Add(junk(0, 10).sample(testEnd.Add(time.Second)))
	d.advance(time.Second)
	d.want(`untyped junk{user="u6"`, "7/10")
}

func TestTheWorstFindingIsInEveryView(t *testing.T) {
	d := start(t, watching(t, 5*time.Second, equippedFleet...), 80, 24)
	for _, scope := range [][]string{nil, {"1/qwen-1", "enter", "enter"}} {
		d.keys(scope...)
		for _, digit := range "7654321" {
			d.keys(string(digit))
			d.want("qwen-1 GPU fault")
		}
	}
	d.want("Advice  Move its load away")
}

func TestALabelThatNoInstanceHasIsPointedOut(t *testing.T) {
	options := watching(t, 5*time.Second, mixedFleet...)
	options.Question.GroupBy, _ = options.Catalog.GroupBy("modl")
	start(t, options, 80, 24).want(`no instance has the label "modl" (did you mean "model"?)`)
}

func TestADeadReplicaHidesNoFinding(t *testing.T) {
	options := watching(t, 5*time.Second, append(equippedFleet, server{name: "old", fails: model.Down})...)
	start(t, options, 80, 24).want("✕ old down", "■ qwen-1 GPU fault")
}

func TestTheSickComeFirstAmongEquals(t *testing.T) {
	options := watching(t, 5*time.Second, equippedFleet[0], server{name: "a", size: 5}, equippedFleet[3])
	options.Sort, _ = options.Catalog.Order("errors_per_second")
	start(t, options, 80, 24).wantSelected("qwen-1")
}
