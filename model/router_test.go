package model_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// routedRig has a gateway that passes on 10 requests a second: 6 to a server of the model m, and 4 to a model that is not watched.
// Every request takes 0.4 s in the server, and 0.7 s at the gateway.
func routedRig(t *testing.T) *rig {
	r := newRig(t, []string{"gateway", "a"})
	for i := range 12 {
		r.servePage("gateway", fmt.Sprintf(`
litellm_proxy_total_requests_metric_total{status_code="200"} %[1]d
litellm_request_total_latency_metric_bucket{model="m",le="0.5"} 0
litellm_request_total_latency_metric_bucket{model="m",le="1"} %[2]d
litellm_request_total_latency_metric_count{model="m"} %[2]d
litellm_request_total_latency_metric_count{model="elsewhere"} %[3]d
`, 10*i, 6*i, 4*i))
		r.servePage("a", fmt.Sprintf(`
vllm:num_requests_running{model_name="m"} 1
vllm:e2e_request_latency_seconds_bucket{model_name="m",le="0.5"} %[1]d
vllm:e2e_request_latency_seconds_count{model_name="m"} %[1]d
`, 6*i))
		r.scrapeAt(second(i))
	}
	return r
}

func TestGroupsAddUpToTheFleetUnlessTheyAreLayers(t *testing.T) {
	t.Parallel()
	r := routedRig(t)
	requests := r.catalog.MustColumn("requests_per_second")
	r.question.Columns = []model.Column{requests}
	for by, want := range map[string]map[string]float64{
		"model":  {"m": 6, "": 4},
		"host":   {"a": 6, "gateway": 4},
		"role":   {"": 6, "router": 10},
		"engine": {"vllm": 6, "litellm": 10},
	} {
		r.question.GroupBy = r.catalog.MustColumn(by)
		snap := r.snapshot()
		got := map[string]float64{}
		for _, group := range snap.Groups {
			got[group.Value] = group.Fleet.Value(requests).Number
		}
		if fleet := snap.Fleet.Value(requests).Number; !maps.Equal(got, want) || fleet != 10 {
			t.Errorf("by %s: groups %v and a fleet of %g, want %v and 10", by, got, fleet, want)
		}
	}
}

func TestAChartCountsARoutedRequestOnce(t *testing.T) {
	t.Parallel()
	r := routedRig(t)
	chart := r.store.Chart(chartOf(r.now, 5*time.Second, 6, r.catalog.MustColumn("requests_per_second")))
	if got, want := chart.Lines[0].Points, slices.Repeat([]float64{10}, 6); !slices.Equal(got, want) {
		t.Errorf("points %v, want %v", got, want)
	}
}

func TestAnObjectiveCanBeSetAtTheServersOrAtTheRouter(t *testing.T) {
	t.Parallel()
	r := routedRig(t)
	objectives, err := r.catalog.Objectives("e2e=500ms,router_e2e=500ms")
	if err != nil {
		t.Fatal(err)
	}
	r.question.Objectives = objectives
	attained := r.snapshot().Fleet.Objectives
	if got := attained[0]; got.Now.Number != 1 || got.Count != 66 {
		t.Errorf("at the servers, %g of %g requests are within it, want all of 66", got.Now.Number, got.Count)
	}
	if got := attained[1]; got.Now.Status != model.Known || got.Now.Number != 0 || got.Count != 110 {
		t.Errorf("at the router, %v of %g requests are within it, want none of 110", got.Now, got.Count)
	}
}

func TestNoProbeGoesToAPortThatServesOnlyMetrics(t *testing.T) {
	t.Parallel()
	probed := map[string]int{"smg_worker_health": 0, "litellm_in_flight_requests": 0, "vllm:num_incoming_requests_total": 1}
	for name, want := range probed {
		if got := len(builtinCatalog(t).Served(model.NewLayout([]model.Series{labelled(name)}))); got != want {
			t.Errorf("a page with %s takes probes for %d instances, want %d", name, got, want)
		}
	}
}

func TestBucketsMergeWhereTheLowestTopBucketBegins(t *testing.T) {
	t.Parallel()
	r := newRig(t, []string{"old", "new"})
	r.question.Window = model.AllTime
	r.servePage("old", `
vllm:num_requests_running 1
vllm:e2e_request_latency_seconds_bucket{le="30"} 0
vllm:e2e_request_latency_seconds_bucket{le="60"} 0
vllm:e2e_request_latency_seconds_count 100
`)
	r.servePage("new", `
vllm:num_requests_running 1
vllm:e2e_request_latency_seconds_bucket{le="40"} 0
vllm:e2e_request_latency_seconds_bucket{le="120"} 40
vllm:e2e_request_latency_seconds_bucket{le="240"} 140
vllm:e2e_request_latency_seconds_count 140
`)
	r.scrapeAt(origin)
	got := r.snapshot().Fleet.Histogram(r.catalog.MustColumn("e2e").Field)
	want := []model.Bin{{Low: 40, High: 60, Count: 10}, {Low: 60, High: math.Inf(1), Count: 230}}
	if !slices.Equal(got, want) {
		t.Errorf("buckets %v, want %v", got, want)
	}
}
