package demo

import (
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/model"
)

func BenchmarkSnapshotOfAThousand(b *testing.B) {
	catalog, err := model.NewCatalog()
	if err != nil {
		b.Fatal(err)
	}
	start := time.Unix(1_800_000_000, 0)
	feed, err := NewFeed(sim.Options{Instances: 1000, Seed: 1, Start: start, Scenario: "healthy"}, catalog, time.Second)
	if err != nil {
		b.Fatal(err)
	}
	store, q := model.NewStore(catalog, model.DefaultHistorySize), model.Question{At: start.Add(45 * time.Second)}
	feed.Until(b.Context(), q.At, store.Add)
	for name := range strings.FieldsSeq(`running waiting running_peak requests_per_second errors_per_second input_tokens_per_second output_tokens_per_second
		stream_tokens_per_second prefix_hit_ratio kv_usage kv_usage_max preemptions_per_second ttft itl tpot e2e`) {
		q.Columns = append(q.Columns, catalog.MustColumn(name))
	}
	for b.Loop() {
		store.Snapshot(q)
	}
}
