package model_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// federation is a page of so many replicas, each with a GPU, that all share one host.
func federation(replicas int) *model.Layout {
	var series []model.Series
	for i := range replicas {
		address := fmt.Sprintf("node:%d", 8000+i)
		for _, name := range []string{"num_requests_running", "num_requests_waiting", "generation_tokens_total", "prompt_tokens_total"} {
			series = append(series, labelled("vllm:"+name, "instance", address, "model_name", "m"))
		}
		series = append(series, labelled("DCGM_FI_DEV_GPU_UTIL", "instance", "node:400", "UUID", fmt.Sprint("GPU-", i)))
	}
	return model.NewLayout(series)
}

func addFederated(store *model.Store, layout *model.Layout, scrape int) {
	values := make([]float64, len(layout.Series()))
	for i := range values {
		values[i] = float64(scrape)
	}
	store.Add(upSample(model.Target{ID: "relay"}, second(scrape), layout, values))
}

func TestEveryReplicaOfALargePageCounts(t *testing.T) {
	const replicas = 1500
	catalog := builtinCatalog(t)
	store := model.NewStore(catalog, model.DefaultHistorySize)
	addFederated(store, federation(replicas), 1)
	running := catalog.MustColumn("running")
	snapshot := store.Snapshot(model.Question{At: second(1), Columns: []model.Column{running}})
	if got := snapshot.Fleet.Value(running).Number; got != replicas || len(snapshot.Instances) != replicas {
		t.Errorf("%v running on %d instances", got, len(snapshot.Instances))
	}
}

// BenchmarkRelay should take ten times as long for 1,000 replicas as for 100.
func BenchmarkRelay(b *testing.B) {
	catalog := builtinCatalog(b)
	columns := []model.Column{catalog.MustColumn("output_tokens_per_second"), catalog.MustColumn("gpu_utilization")}
	for _, replicas := range []int{100, 1000} {
		b.Run(fmt.Sprint(replicas), func(b *testing.B) {
			store := model.NewStore(catalog, model.DefaultHistorySize)
			layout := federation(replicas)
			for scrape := 1; b.Loop(); scrape++ {
				addFederated(store, layout, scrape)
				store.Snapshot(model.Question{At: second(scrape), Columns: columns})
			}
		})
	}
}

func TestABigFleetsPeakHoldsForItsRange(t *testing.T) {
	const replicas, spikeAt = 500, 23
	catalog := builtinCatalog(t)
	store, layout := model.NewStore(catalog, model.DefaultHistorySize), federation(replicas)
	peak := catalog.MustColumn("running_peak")
	for scrape := 1; scrape <= 70; scrape++ {
		running := 1.0
		if scrape == spikeAt {
			running = 5
		}
		values := slices.Repeat([]float64{running, 0, 9, 9, 9}, replicas)
		store.Add(upSample(model.Target{ID: "relay"}, second(scrape), layout, values))
		snapshot := store.Snapshot(model.Question{At: second(scrape), Range: 30 * time.Second, Columns: []model.Column{peak}})
		want := 1.0
		switch age := scrape - spikeAt; {
		case age >= 0 && age < 30:
			want = 5
		case age >= 30 && age <= 42:
			continue // the range may reach so much further
		}
		if fleet, one := snapshot.Fleet.Value(peak).Number, snapshot.Instances[7].Value(peak).Number; fleet != want*replicas || one != want {
			t.Errorf("at %d s the peaks are %v and %v, want %v for each replica", scrape, fleet, one, want)
		}
	}
}
