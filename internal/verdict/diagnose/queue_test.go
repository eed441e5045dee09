package diagnose_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// steadyQueue gives the pages of a server that has shown one queue since it started, and that exports no queue time.
func steadyQueue(interval time.Duration, running, waiting, ttft float64) (story string) {
	const histogram = "vllm:time_to_first_token_seconds"
	series := []model.Series{
		{Name: "vllm:num_requests_running"}, {Name: "vllm:num_requests_waiting"}, {Name: "vllm:kv_cache_usage_perc"},
		{Name: "vllm:generation_tokens_total"}, {Name: histogram + "_count"}, {Name: histogram + "_sum"},
	}
	bounds := []float64{0.1, 0.5, 2.5, 5, 10, math.Inf(1)}
	for _, bound := range bounds {
		series = append(series, model.Series{Name: histogram + "_bucket", Labels: []model.Label{{Name: "le", Value: fmt.Sprint(bound)}}})
	}
	layout := model.NewLayout(series)
	e := newExamination(diagnose.Options{})
	for since := time.Duration(0); since < 7*time.Minute; since += interval {
		requests := 10 * (600 + since.Seconds())
		values := []float64{running, waiting, 0.99, 100 * requests, requests, ttft * requests}
		for _, bound := range bounds {
			values = append(values, map[bool]float64{true: requests}[ttft <= bound])
		}
		at := origin.Add(since)
		e.Add(model.Sample{Target: model.Target{ID: "a"}, Start: at, End: at, Interval: interval, State: model.Up, Layout: layout, Values: values})
	}
	return strings.Join(e.story(), " ")
}

func TestAQueueThatWasThereFromTheStartIsFoundAtAnyInterval(t *testing.T) {
	for _, seconds := range []int{5, 15, 30, 60} {
		interval := time.Duration(seconds) * time.Second
		for _, running := range []float64{20, 200} {
			story := steadyQueue(interval, running, 60, 4)
			if !strings.HasPrefix(story, "+kv-exhausted@") || strings.Contains(story, " ") {
				t.Errorf("every %v, with %v running: %q", interval, running, story)
			}
		}
		// The first tokens come too soon for that queue to last between the scrapes.
		if story := steadyQueue(interval, 20, 60, 0.4); seconds > 5 && story != "" {
			t.Errorf("every %v, with a burst at each scrape: %q", interval, story)
		}
	}
}
