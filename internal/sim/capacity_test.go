package sim

import (
	"math"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
	pages "github.com/llmtop/llmtop/scrape"
)

type inProcess struct{ http.Handler }

func (h inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

// watchFor scrapes one server at so many requests a second, and returns it as seen over the second half of the time.
func watchFor(t *testing.T, catalog *model.Catalog, p profile, rate float64, length, interval time.Duration) model.Instance {
	p.load.rate, p.load.patience = rate, logNormal{median: 1e6}
	now := testStart
	server := newServer(Options{Seed: 3, Start: testStart}, 0, "a", &p, p.engine(&p))
	targets, err := pages.ParseTargets([]string{"a:1"})
	if err != nil {
		t.Fatal(err)
	}
	clock := func() time.Time { return now }
	options := pages.Options{Catalog: catalog, Interval: interval, Timeout: time.Minute, Transport: inProcess{server.Handler(clock)}, Now: clock}
	pool, store := pages.NewPool(targets, options), model.NewStore(catalog, model.DefaultHistorySize)
	for ; now.Sub(testStart) <= length; now = now.Add(interval) {
		pool.ScrapeEach(t.Context(), store.Add)
	}
	return store.Snapshot(model.Question{From: testStart.Add(length / 2), At: testStart.Add(length)}).Instances[0]
}

func TestCapacityFromLightTrafficIsWhatEachEngineSustains(t *testing.T) {
	t.Parallel()
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	small := qwen
	small.kvBlocks = 2400
	for _, c := range []struct {
		name            string
		profile         profile
		light, overload float64
		limitedBy       string
	}{
		{"vllm", profile{engine: vllm, model: small, load: chat(0), ranks: 1, maxRunning: 128}, 2.5, 9, "kv"},
		{"speculation", profile{engine: vllm, model: small, load: chat(0), ranks: 1, maxRunning: 128, draftTokens: 3}, 3, 14, "kv"},
		{"two engines", profile{engine: vllm, model: small, load: chat(0), ranks: 2, maxRunning: 128}, 2.5, 9, "kv"},
		{"sglang", profile{engine: sglang, model: small, load: chat(0), ranks: 1, maxRunning: 128}, 2.5, 9, "kv"},
		{"llama.cpp", profile{engine: llamaCpp, model: gemma, load: tasks(0), ranks: 1, maxRunning: 8}, 0.65, 2.5, "batch"},
	} {
		saturated := watchFor(t, catalog, c.profile, c.overload, 4*time.Minute, 10*time.Second)
		truth := saturated.Value(catalog.MustColumn("output_tokens_per_second")).Number
		if measured := saturated.Capacity(); !measured.IsMeasured || math.Abs(measured.OutputTokens.Likely/truth-1) > 0.1 {
			t.Errorf("%s made %.0f tokens/s while saturated, and its capacity is %+v", c.name, truth, measured)
		}
		for _, interval := range []time.Duration{2 * time.Second, 15 * time.Second} {
			got := watchFor(t, catalog, c.profile, c.light, 5*time.Minute, interval).Capacity()
			t.Logf("%s every %v: %.0f against %.0f, by %s %s", c.name, interval, got.OutputTokens, truth, got.LimitedBy, got.Unknown)
			isInRange := got.OutputTokens.Low <= truth && truth <= got.OutputTokens.High
			if !isInRange || math.Abs(got.OutputTokens.Likely/truth-1) > 0.2 || string(got.LimitedBy) != c.limitedBy || got.IsMeasured {
				t.Errorf("%s every %v sustains %.0f tokens/s, and its capacity is %+v", c.name, interval, truth, got)
			}
		}
	}
}
