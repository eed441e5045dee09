package model_test

import (
	"math"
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

func TestAChartDrawsTheSampleOfASlowScrapeOverItsWholeTime(t *testing.T) {
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	layout := model.NewLayout([]model.Series{{Name: "vllm:num_requests_running"}, {Name: "vllm:prompt_tokens_total"}})
	store := model.NewStore(catalog, 1<<20)
	at := func(second int) time.Time { return time.Unix(1_800_000_000+int64(second), 0) }
	add := func(start, end int, tokens float64) {
		store.Add(model.Sample{
			Target: model.Target{ID: "a"}, Start: at(start), End: at(end), Interval: time.Second,
			State: model.Up, Layout: layout, Values: []float64{1, tokens},
		})
	}
	points := func(end int) []float64 {
		columns := []model.Column{catalog.MustColumn("input_tokens_per_second")}
		q := model.Question{At: at(end), Range: time.Duration(end) * time.Second, Columns: columns}
		return store.Chart(model.ChartQuestion{Question: q, Points: end + 1}).Lines[0].Points
	}
	for second := range 11 {
		add(second, second, 0)
	}
	store.Add(model.Sample{Target: model.Target{ID: "a"}, Start: at(11), End: at(21), Interval: time.Second, State: model.Slow})
	if during := points(24); !math.IsNaN(during[20]) {
		t.Errorf("%v tokens/s before the scrape has ended", during[20])
	}
	add(22, 25, 3000)
	for second, rate := range points(25)[1:] {
		if want := 200 * float64(min(second/10, 1)); rate != want {
			t.Errorf("%v tokens/s at %d s, want %v", rate, second+1, want)
		}
	}
}
