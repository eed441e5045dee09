package model_test

import (
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func TestSlowButSteadyScrapesGiveOneState(t *testing.T) {
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	layout := model.NewLayout([]model.Series{{Name: "vllm:num_requests_running"}})
	for _, took := range []time.Duration{1900 * time.Millisecond, 2500 * time.Millisecond, 4900 * time.Millisecond} {
		store := model.NewStore(catalog, 1<<20)
		stateAt := func(at time.Time) model.State { return store.Snapshot(model.Question{At: at}).Instances[0].State }
		spacing := took*5/4 + time.Second // a rest, and the wait for its turn
		end := time.Unix(1_800_000_000, 0)
		for i := range 10 {
			end = end.Add(spacing)
			store.Add(model.Sample{
				Target:   model.Target{ID: "a"},
				Start:    end.Add(-took),
				End:      end,
				Interval: time.Second,
				State:    model.Up,
				Layout:   layout,
				Values:   []float64{float64(i)},
			})
			if state := stateAt(end.Add(spacing)); state != model.Up {
				t.Fatalf("scrapes of %v: %s between two of them", took, state)
			}
		}
		if state := stateAt(end.Add(3 * spacing)); state != model.Slow {
			t.Errorf("scrapes of %v: %s after they have stopped", took, state)
		}
	}
}
