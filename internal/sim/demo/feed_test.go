package demo

import (
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/model"
)

func TestFeedFillsAStoreInSimulatedTime(t *testing.T) {
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	o := sim.Options{Instances: 3, Seed: 1, Scenario: "down", Start: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	feed, err := NewFeed(o, catalog, 5*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	store := model.NewStore(catalog, 32<<20)
	samples := 0
	sick, from, _ := sim.Truth(o)
	end := from.Add(30 * time.Second)
	for _, until := range []time.Time{from, end} {
		feed.Until(t.Context(), until, func(s model.Sample) {
			samples++
			store.Add(s)
		})
	}
	const targets = 5 // with the two exporters
	if want := targets * int(end.Sub(o.Start)/(5*time.Second)+1); samples != want {
		t.Errorf("%d samples, want %d", samples, want)
	}
	instances := store.Snapshot(model.Question{At: end}).Instances
	if len(instances) != o.Instances {
		t.Fatalf("%d instances", len(instances))
	}
	for _, in := range instances {
		if down := in.State == model.Down; down != (in.ID == sick[0]) {
			t.Errorf("%s is %v", in.ID, in.State)
		}
	}
}
