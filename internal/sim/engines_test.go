package sim

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
)

func wantEqual(t *testing.T, what string, got, want float64) {
	t.Helper()
	if want == 0 || math.Abs(got-want) > 1e-9*want {
		t.Errorf("%s: got %v, want %v and not 0", what, got, want)
	}
}

func TestVLLMFiguresAddUp(t *testing.T) {
	for _, index := range []int{busyVLLM, surgingVLLM, parallelVLLM} {
		p := scrape(t, testFleet(1)[index], 370)
		v := func(name string) float64 { return p.sum(t, "vllm:"+name) }
		wantEqual(t, "output tokens", v("generation_tokens_total"),
			v("time_to_first_token_seconds_count")+v("inter_token_latency_seconds_count"))
		wantEqual(t, "prompt tokens", v("prompt_tokens_by_source_total"), v("prompt_tokens_total"))
		wantEqual(t, "queue times", v("request_queue_time_seconds_count"), v("request_success_total"))
		wantEqual(t, "end to end", v("e2e_request_latency_seconds_sum"),
			v("request_queue_time_seconds_sum")+v("request_prefill_time_seconds_sum")+v("request_decode_time_seconds_sum"))
		wantEqual(t, "responses", p.sum(t, "http_requests_total"), p.sum(t, "http_request_duration_seconds_count"))
		if hits := v("prefix_cache_hits_total") / v("prefix_cache_queries_total"); hits < 0.2 || hits > 0.8 {
			t.Errorf("prefix hit ratio %v", hits)
		}
	}
}

func TestVLLMSpeculation(t *testing.T) {
	p := scrape(t, testFleet(1)[speculatingVLLM], 60)
	const byPosition = "vllm:spec_decode_num_accepted_tokens_per_pos_total"
	drafts, accepted := p.sum(t, "vllm:spec_decode_num_drafts_total"), p.sum(t, "vllm:spec_decode_num_accepted_tokens_total")
	wantEqual(t, "output tokens", p.sum(t, "vllm:generation_tokens_total"),
		p.sum(t, "vllm:time_to_first_token_seconds_count")+drafts+accepted)
	wantEqual(t, "gaps", p.sum(t, "vllm:inter_token_latency_seconds_count"), drafts)
	wantEqual(t, "accepted", p.sum(t, byPosition), accepted)
	if p.sum(t, byPosition, `position="0"`) <= p.sum(t, byPosition, `position="2"`) {
		t.Error("acceptance does not fall with position")
	}
}

func TestVLLMRanksAndAdapters(t *testing.T) {
	fleet := testFleet(1)
	ranks := scrape(t, fleet[parallelVLLM], 60)
	first := ranks.sum(t, "vllm:generation_tokens_total", `engine="0"`)
	second := ranks.sum(t, "vllm:generation_tokens_total", `engine="1"`)
	if first == 0 || second == 0 || first == second {
		t.Errorf("the engines generated %v and %v", first, second)
	}

	latest := 0.0
	for series, v := range scrape(t, fleet[adapterVLLM], 60).values {
		if strings.HasPrefix(series, "vllm:lora_requests_info") {
			latest = max(latest, v)
		}
	}
	if age := float64(testStart.UnixMilli())/1e3 + 60 - latest; age < 0 || age > 1 {
		t.Errorf("the current adapters are %v s old", age)
	}
}

func TestFinishCountersMoveOnlyWhenARequestEnds(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		index  int
		lumpy  string // moves only when a request ends
		live   string // moves every step
		ending string // shows that a request has ended
	}{
		{
			index:  firstSGLang,
			lumpy:  "sglang:generation_tokens_total",
			live:   "sglang:realtime_tokens_total",
			ending: "sglang:num_requests_total",
		},
		{
			index:  onlyFurnace,
			lumpy:  "furnace_llm_generation_tokens_total",
			live:   "furnace_llm_inter_token_latency_seconds_count",
			ending: "furnace_llm_requests_finished_total",
		},
		{
			index:  onlyLlamaCpp,
			lumpy:  "llamacpp:tokens_predicted_total",
			live:   "llamacpp:n_decode_total",
			ending: "llamacpp:tokens_predicted_seconds_total",
		},
	} {
		s := testFleet(1)[c.index]
		before := scrape(t, s, 0)
		secondsWithoutEnd := 0
		for second := 1; second < 60; second++ {
			after := scrape(t, s, second)
			moved := func(name string) bool { return after.sum(t, name) > before.sum(t, name) }
			if moved(c.live) && !moved(c.ending) {
				secondsWithoutEnd++
				if moved(c.lumpy) {
					t.Errorf("%s moved at %d s though no request ended", c.lumpy, second)
				}
			}
			before = after
		}
		if secondsWithoutEnd == 0 || before.sum(t, c.lumpy) == 0 {
			t.Errorf("%s: the timeline proves nothing", s.Name())
		}
	}
}

func TestLlamaCppSlotsAgreeWithItsMetrics(t *testing.T) {
	s := testFleet(1)[onlyLlamaCpp]
	var props struct {
		Alias    string `json:"model_alias"`
		Slots    int    `json:"total_slots"`
		Sleeping *bool  `json:"is_sleeping"`
	}
	w := get(s, "/props", 0)
	if err := json.Unmarshal(w.Body.Bytes(), &props); err != nil || props.Alias == "" || props.Sleeping == nil {
		t.Fatalf("props %s: %v", w.Body, err)
	}
	if got := w.Header().Get("Server"); got != "llama.cpp" {
		t.Errorf("Server header %q", got)
	}

	decoded := map[int]int{} // by task
	atStart := scrape(t, s, 0).sum(t, "llamacpp:tokens_predicted_total")
	for second := range 600 {
		var slots []struct {
			Busy bool `json:"is_processing"`
			Task int  `json:"id_task"`
			Next []struct {
				Decoded int `json:"n_decoded"`
			} `json:"next_token"`
		}
		if err := json.Unmarshal(get(s, "/slots", second).Body.Bytes(), &slots); err != nil || len(slots) != props.Slots {
			t.Fatalf("%d slots at %d s: %v", len(slots), second, err)
		}
		busy := 0.0
		for _, slot := range slots {
			if slot.Busy {
				busy++
			}
			if len(slot.Next) > 0 {
				decoded[slot.Task] = slot.Next[0].Decoded
			}
		}
		if want := scrape(t, s, second).sum(t, "llamacpp:requests_processing"); busy != want {
			t.Fatalf("at %d s: %v busy slots, %v processing", second, busy, want)
		}
	}

	counted := scrape(t, s, 600).sum(t, "llamacpp:tokens_predicted_total") - atStart
	seen := 0.0
	for _, n := range decoded {
		seen += float64(n)
	}
	if math.Abs(seen-counted) > 0.1*counted {
		t.Errorf("the slots showed %v tokens, the counter %v", seen, counted)
	}
}

func TestNumbersAreWrittenAsEachEngineWritesThem(t *testing.T) {
	for _, c := range []struct {
		value             float64
		python, rust, cpp string
	}{
		{value: 12, python: "12.0", rust: "12", cpp: "12"},
		{value: 0.0025, python: "0.0025", rust: "0.0025", cpp: "0.0025"},
		{value: 2252971, python: "2.252971e+06", rust: "2252971", cpp: "2.25297e+06"},
	} {
		write := func(d dialect) string { return string(d.appendNumber(nil, c.value)) }
		if write(pythonDialect) != c.python || write(rustDialect) != c.rust || write(cppDialect) != c.cpp {
			t.Errorf("%v: got %s, %s and %s", c.value, write(pythonDialect), write(rustDialect), write(cppDialect))
		}
	}
}
