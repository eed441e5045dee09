package model_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

var bounds = []float64{0.01, 0.05, 0.1, 0.25, 1, 2.5, math.Inf(1)}

// randomServer is a synthetic vLLM that remembers what really happened to it.
type randomServer struct {
	id        string
	random    *rand.Rand
	layout    *model.Layout
	values    []float64
	latencies []float64
}

// The places of a randomServer's series.
const (
	runningAt = iota
	tokensAt
	sumAt
	countAt
	firstBucketAt
)

func newRandomServer(id string, seed uint64) *randomServer {
	series := []model.Series{
		runningAt: {Name: "vllm:num_requests_running"},
		tokensAt:  {Name: "vllm:generation_tokens_total"},
		sumAt:     {Name: ttftSeries + "_sum"},
		countAt:   {Name: ttftSeries + "_count"},
	}
	series = append(series, ttftBuckets(bounds)...)
	return &randomServer{
		id:     id,
		random: rand.New(rand.NewPCG(seed, 1)),
		layout: model.NewLayout(series),
		values: make([]float64, len(series)),
	}
}

// sample is the next scrape, after 100 more tokens and so many more requests.
func (s *randomServer) sample(at time.Time, requests int) model.Sample {
	s.values[runningAt] = float64(s.random.IntN(50))
	s.values[tokensAt] += 100
	for range requests {
		latency := math.Exp(s.random.NormFloat64()*1.5 - 2)
		s.latencies = append(s.latencies, latency)
		s.values[sumAt] += latency
		s.values[countAt]++
		for i, b := range bounds {
			if latency <= b {
				s.values[firstBucketAt+i]++
			}
		}
	}
	return upSample(model.Target{ID: s.id, Host: s.id}, at, s.layout, s.values)
}

func TestPercentilesRiseAndStayInTheTrueBucket(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	for seed := range uint64(40) {
		store := model.NewStore(catalog, 1<<20)
		server := newRandomServer("a", seed)
		store.Add(server.sample(second(0), 0))
		for i := 1; i <= 20; i++ {
			store.Add(server.sample(second(i), 1+server.random.IntN(1+int(seed*seed))))
		}
		slices.Sort(server.latencies)
		for _, how := range []model.Percentiles{model.Sharp, model.Prometheus} {
			in := store.Snapshot(model.Question{At: second(20), Percentiles: how}).Instances[0]
			previous := 0.0
			for p := 1; p <= 100; p++ {
				v := in.Value(catalog.MustColumn(fmt.Sprint("ttft.p", p)))
				truth := server.latencies[int(math.Ceil(float64(p)/100*float64(len(server.latencies))))-1]
				inItsBucket := v.Low <= v.Number && v.Number <= v.High
				isTrueBucket := v.Low < truth && truth <= v.High
				if v.Number < previous || !inItsBucket || !isTrueBucket {
					t.Fatalf("seed %d, %s, p%d: %+v after %g; the truth is %g", seed, how, p, v, previous, truth)
				}
				previous = v.Number
			}
		}
	}
}

func TestAgeingLosesOnlyTimeResolution(t *testing.T) {
	t.Parallel()
	const length = 6 * 3600
	catalog := builtinCatalog(t)
	roomy, tight := model.NewStore(catalog, 1<<30), model.NewStore(catalog, 128<<10)
	server := newRandomServer("a", 1)
	for i := range length + 1 {
		sample := server.sample(second(i), 3)
		roomy.Add(sample)
		tight.Add(sample)
	}
	q := model.Question{At: second(length), Window: 7 * time.Hour, RateWindow: 7 * time.Hour, Range: 7 * time.Hour}
	fine, coarse := roomy.Snapshot(q), tight.Snapshot(q)
	compared := []string{"ttft.count", "ttft.mean", "ttft.p50", "ttft.p99", "output_tokens_per_second", "running", "running_peak"}
	for _, name := range compared {
		want, got := fine.Fleet.Value(catalog.MustColumn(name)), coarse.Fleet.Value(catalog.MustColumn(name))
		if want.Status != model.Known || !near(got.Number, want.Number, 1e-4) {
			t.Errorf("%s is %+v, and with room for every scrape %+v", name, got, want)
		}
	}
	if fine.Step != time.Second || coarse.Step < 10*time.Minute || coarse.Window != 6*time.Hour {
		t.Errorf("steps are %s and %s, over %s", fine.Step, coarse.Step, coarse.Window)
	}
	chart := tight.Chart(chartOf(second(length), 4*time.Hour, 100, catalog.MustColumn("output_tokens_per_second")))
	if i := slices.IndexFunc(chart.Lines[0].Points, func(v float64) bool { return v != 100 }); i >= 0 {
		t.Errorf("point %d of coarse history is %g, want 100", i, chart.Lines[0].Points[i])
	}
}

// It is not parallel, since it weighs the whole heap.
func TestHistoryKeepsToItsBudget(t *testing.T) {
	const budget = 4 << 20
	store := model.NewStore(builtinCatalog(t), budget)
	server := newRandomServer("a", 1)
	before := liveHeap()
	for i := range 200_000 {
		server.id = fmt.Sprint(i % 10)
		server.latencies = nil // or they would count as history
		store.Add(server.sample(second(i/10), 3))
	}
	if used := liveHeap() - before; used > budget*5/4 {
		t.Errorf("history takes %d bytes of a budget of %d", used, budget)
	}
	runtime.KeepAlive(store)
}

func TestThePastIsWhatWasShownThen(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	store := model.NewStore(catalog, 1<<24)
	a, b := newRandomServer("a", 1), newRandomServer("b", 2)
	columns := []model.Column{catalog.MustColumn("ttft.p90"), catalog.MustColumn("output_tokens_per_second"), catalog.MustColumn("running")}
	figures := func(i int, window time.Duration) (numbers []float64) {
		fleet := store.Snapshot(model.Question{At: second(i), Window: window, Percentiles: model.Prometheus}).Fleet
		for _, c := range columns {
			numbers = append(numbers, fleet.Value(c).Number)
		}
		return numbers
	}
	chart := func(i int) model.Chart {
		q := chartOf(second(i), time.Minute, 61, columns...)
		q.Percentiles = model.Prometheus
		return store.Chart(q)
	}
	var shown, lifetime [][]float64
	for i := range 100 {
		store.Add(a.sample(second(i), 5))
		chart(i) // caches a point that the late sample must then correct
		store.Add(b.sample(second(i), 2))
		shown = append(shown, figures(i, 0))
		lifetime = append(lifetime, figures(i, model.AllTime))
	}
	last := chart(99)
	for i := 39; i < 100; i++ {
		if now := figures(i, 0); !slices.Equal(now, shown[i]) {
			t.Errorf("second %d read %v, and now reads %v", i, shown[i], now)
		}
		if now := figures(i, model.AllTime); !slices.Equal(now, lifetime[i]) {
			t.Errorf("second %d read %v over the lifetime, and now reads %v", i, lifetime[i], now)
		}
		for j, line := range last.Lines {
			if line.Points[i-39] != shown[i][j] {
				t.Errorf("second %d: the chart has %s = %g, the snapshot had %g", i, line.Column.Name(), line.Points[i-39], shown[i][j])
			}
		}
	}
}

func TestAChartShowsAnOutageAsAGapAndMarksTheRestart(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	store := model.NewStore(catalog, 1<<24)
	server := newRandomServer("a", 1)
	for i := range 31 {
		if i < 10 || i >= 20 {
			store.Add(server.sample(second(i), 1))
			continue
		}
		refused := upSample(model.Target{ID: "a"}, second(i), nil, nil)
		refused.State = model.Down
		refused.Cause = "refused"
		store.Add(refused)
		server = newRandomServer("a", 1)
	}
	chart := store.Chart(chartOf(second(30), 30*time.Second, 31, catalog.MustColumn("output_tokens_per_second")))
	for i, v := range chart.Lines[0].Points {
		right := v == 100
		if gap := i == 0 || 10 <= i && i <= 20; gap {
			right = math.IsNaN(v)
		}
		if !right {
			t.Errorf("point %d is %g", i, v)
		}
	}
	if len(chart.Restarts) != 1 || !chart.Restarts[0].Equal(second(20)) {
		t.Errorf("restarts are marked at %v", chart.Restarts)
	}
}

func TestABigFleetsNewestPointIsAtMostTenSecondsOld(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	store := model.NewStore(catalog, 1<<26)
	var servers []*randomServer
	for i := range 500 {
		servers = append(servers, newRandomServer(fmt.Sprint(i), uint64(i)))
	}
	for now := range 40 {
		for _, server := range servers {
			sample := server.sample(second(now), 0)
			sample.Values[runningAt] = float64(min(now/20, 1)) // each starts a request at 20 s
			store.Add(sample)
		}
		points := store.Chart(chartOf(second(now), time.Minute, 60, catalog.MustColumn("running"))).Lines[0].Points
		newest := points[len(points)-1]
		wrongBefore := 10 <= now && now < 20 && newest != 0
		wrongAfter := now >= 30 && newest != 500
		if wrongBefore || wrongAfter {
			t.Errorf("at %d s the newest point is %g", now, newest)
		}
	}
}

func TestOnePageOfEndlessBucketsLeavesOthersTheirPercentiles(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	store := model.NewStore(catalog, 1<<26)
	series := []model.Series{{Name: "vllm:num_requests_running"}}
	// These are more bounds than the store has room for.
	for engine := range 101 {
		series = append(series, labelled(ttftSeries+"_count", "engine", fmt.Sprint(engine)))
		for bound := range 2000 {
			series = append(series, labelled(ttftSeries+"_bucket", "engine", fmt.Sprint(engine), "le", fmt.Sprint(100+2000*engine+bound)))
		}
	}
	store.Add(upSample(model.Target{ID: "junk"}, origin, model.NewLayout(series), make([]float64, len(series))))
	server := newRandomServer("a", 1)
	store.Add(server.sample(second(0), 0))
	store.Add(server.sample(second(1), 9))
	in := store.Snapshot(model.Question{At: second(1), Scope: []string{"a"}}).Instances[0]
	if v := in.Value(catalog.MustColumn("ttft.p50")); v.Status != model.Known {
		t.Errorf("its median is %+v", v)
	}
}

func TestASampleCountsInTheMillisecondOfItsAnnouncement(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	store := model.NewStore(catalog, 1<<20)
	store.Add(model.Sample{Target: model.Target{ID: "a"}, Start: origin, End: origin, State: model.Starting})
	store.Add(newRandomServer("a", 1).sample(origin, 0))
	if v := store.Snapshot(model.Question{At: origin}).Instances[0].Value(catalog.MustColumn("output_tokens_total")); v.Number != 100 {
		t.Errorf("it reads %+v", v)
	}
}
