package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/llmtop/llmtop/model"
)

var (
	rates = []float64{0.2, 1, 5, 20, 100, 500}
	// vLLM's bounds.
	ttftBounds = []float64{
		0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80, 160, 640, 2560, math.Inf(1),
	}
	queueBounds = []float64{
		0.3, 0.5, 0.8, 1, 1.5, 2, 2.5, 5, 10, 15, 20, 30, 40, 50, 60, 120, 240, 480, 960, 1920, 7680, math.Inf(1),
	}
)

// latency is a kind of distribution. It draws one for a request so many seconds into the window.
type latency struct {
	name   string
	bounds []float64
	draw   func(random *rand.Rand, typical, seconds float64) float64
}

func logNormal(random *rand.Rand, median, sigma float64) float64 {
	return median * math.Exp(sigma*random.NormFloat64())
}

// around is log-normal, with a median that is a multiple of the typical latency.
func around(multiple, sigma float64) func(*rand.Rand, float64, float64) float64 {
	return func(random *rand.Rand, typical, _ float64) float64 { return logNormal(random, multiple*typical, sigma) }
}

func twoHumped(random *rand.Rand, typical, _ float64) float64 {
	if random.Float64() < 0.3 {
		typical *= 8
	}
	return logNormal(random, typical, 0.25)
}

func growing(random *rand.Rand, typical, seconds float64) float64 {
	return logNormal(random, typical*(1+seconds/10), 0.1)
}

// even is uniform within each of three buckets, which is just what interpolation assumes.
func even(random *rand.Rand, typical, _ float64) float64 {
	i, _ := slices.BinarySearch(ttftBounds, typical)
	i += random.IntN(3)
	return ttftBounds[i-1] + random.Float64()*(ttftBounds[i]-ttftBounds[i-1])
}

var latencies = []latency{
	{name: "Log-normal", bounds: ttftBounds, draw: around(1, 0.6)},
	{name: "Two-humped", bounds: ttftBounds, draw: twoHumped},
	{name: "Near-constant", bounds: ttftBounds, draw: around(1, 0.03)},
	{name: "Growing", bounds: ttftBounds, draw: growing},
	{name: "Short waits", bounds: queueBounds, draw: around(1.0/50, 1)},
	{name: "Even", bounds: ttftBounds, draw: even},
}

// simulation is a server whose first tokens come at random times, at a steady rate.
type simulation struct {
	latency  latency
	rate     float64
	interval time.Duration
}

// score gives each window a typical latency of its own, from 30 ms to 5 s, so that no place among the buckets is favoured.
func (sim simulation) score(catalog *model.Catalog, windows int, seed uint64) (s score) {
	random := rand.New(rand.NewPCG(seed, 0))
	layout := layoutOf(sim.latency.bounds)
	start := time.Unix(1_800_000_000, 0)
	for range windows {
		typical := 0.03 * math.Pow(5/0.03, random.Float64())
		store := model.NewStore(catalog, 1<<20)
		values := make([]float64, len(layout.Series()))
		var seen []float64
		next := random.ExpFloat64() / sim.rate
		for elapsed := time.Duration(0); elapsed <= model.DefaultWindow; elapsed += sim.interval {
			for ; next <= elapsed.Seconds(); next += random.ExpFloat64() / sim.rate {
				seen = append(seen, sim.latency.draw(random, typical, next))
				observe(values, sim.latency.bounds, seen[len(seen)-1])
			}
			at := start.Add(elapsed)
			store.Add(model.Sample{
				Target: model.Target{ID: "simulated"}, Start: at, End: at, Interval: sim.interval,
				State: model.Up, Layout: layout, Values: values,
			})
		}
		s.add(catalog, seen, func(how model.Percentiles) model.Figures {
			return store.Snapshot(question(catalog, start.Add(model.DefaultWindow), how)).Fleet.Figures
		})
	}
	return s
}

// layoutOf lists the buckets, then the count, the sum, and a series that says that this is vLLM.
func layoutOf(bounds []float64) *model.Layout {
	const name = "vllm:time_to_first_token_seconds"
	var series []model.Series
	for _, bound := range bounds {
		le := model.Label{Name: "le", Value: strconv.FormatFloat(bound, 'g', -1, 64)}
		series = append(series, model.Series{Name: name + "_bucket", Labels: []model.Label{le}})
	}
	for _, other := range []string{name + "_count", name + "_sum", "vllm:num_requests_running"} {
		series = append(series, model.Series{Name: other})
	}
	return model.NewLayout(series)
}

func observe(values, bounds []float64, seconds float64) {
	for i, bound := range bounds {
		if seconds <= bound {
			values[i]++
		}
	}
	values[len(bounds)]++
	values[len(bounds)+1] += seconds
}
