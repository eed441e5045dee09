package demo

import (
	"io"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/output/batch"
	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// BenchmarkFleet times what one second of 1,000 simulated servers and their exporters costs, without the network.
func BenchmarkFleet(b *testing.B) {
	catalog, err := model.NewCatalog()
	if err != nil {
		b.Fatal(err)
	}
	fleet, err := Serve(b.Context(), sim.Options{Instances: 1000, Seed: 1})
	if err != nil {
		b.Fatal(err)
	}
	targets, err := fleet.Targets()
	if err != nil {
		b.Fatal(err)
	}
	store := model.NewStore(catalog, model.DefaultHistorySize)
	at := fleet.start
	now := func() time.Time { return at }
	pool := fleet.inProcessPool(targets, scrape.Options{Catalog: catalog, Interval: time.Second, Timeout: time.Minute, Now: now})
	second := func() {
		at = at.Add(time.Second)
		pool.ScrapeEach(b.Context(), store.Add)
	}
	for range 35 {
		second()
	}
	var overview []model.Column
	for _, name := range []string{
		"running", "waiting", "running_peak", "output_tokens_per_second",
		"ttft.p95", "itl.p95", "kv_usage", "gpu_utilization", "gpu_healthy",
	} {
		overview = append(overview, catalog.MustColumn(name))
	}
	writer := batch.NewWriter(io.Discard, batch.Options{Format: batch.JSON, Catalog: catalog})
	for _, work := range []struct {
		name string
		do   func()
	}{
		{name: "scrape", do: second},
		{name: "overview", do: func() { store.Snapshot(model.Question{At: at, Columns: overview}) }},
		{name: "json", do: func() { _ = writer.Write(store.Snapshot(writer.Complete(model.Question{At: at}))) }},
	} {
		b.Run(work.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				work.do()
			}
		})
	}
}
