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

func newRandomServer(id string, seed uint64) *randomServer {
	series := []model.Series{
		{Name: "vllm:num_requests_running"}, {Name: "vllm:generation_tokens_total"},
		{Name: "vllm:time_to_first_token_seconds_sum"}, {Name: "vllm:time_to_first_token_seconds_count"},
	}
	for _, b := range bounds {
		series = append(series, model.Series{Name: "vllm:time_to_first_token_seconds_bucket", Labels: []model.Label{{Name: "le", Value: fmt.Sprint(b)}}})
	}
	return &randomServer{id: id, random: rand.New(rand.NewPCG(seed, 1)), layout: model.NewLayout(series), values: make([]float64, len(series))}
}

func (s *randomServer) sample(at time.Time, requests int) model.Sample {
	s.values[0] = float64(s.random.IntN(50))
	s.values[1] += 100
	for range requests {
		latency := math.Exp(s.random.NormFloat64()*1.5 - 2)
		s.latencies, s.values[2] = append(s.latencies, latency), s.values[2]+latency
		s.values[3]++
		for i, b := range bounds {
			if latency <= b {
				s.values[4+i]++
			}
		}
	}
	return model.Sample{Target: model.Target{ID: s.id, Host: s.id}, Start: at, End: at, Interval: time.Second, State: model.Up, Layout: s.layout, Values: s.values}
}

func builtinCatalog(t testing.TB) *model.Catalog {
	t.Helper()
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

var origin = time.Unix(1_800_000_000, 0)

func second(n int) time.Time { return origin.Add(time.Duration(n) * time.Second) }

func TestPercentilesRiseAndStayInTheTrueBucket(t *testing.T) {
	catalog := builtinCatalog(t)
	for seed := range uint64(40) {
		store, server := model.NewStore(catalog, 1<<20), newRandomServer("a", seed)
		store.Add(server.sample(second(0), 0))
		for i := 1; i <= 20; i++ {
			store.Add(server.sample(second(i), 1+server.random.IntN(1+int(seed*seed))))
		}
		slices.Sort(server.latencies)
		for _, how := range []model.Percentiles{model.Sharp, model.Prometheus} {
			in, previous := store.Snapshot(model.Question{At: second(20), Percentiles: how}).Instances[0], 0.0
			for p := 1; p <= 100; p++ {
				v := in.Value(catalog.MustColumn(fmt.Sprint("ttft.p", p)))
				truth := server.latencies[int(math.Ceil(float64(p)/100*float64(len(server.latencies))))-1]
				if v.Number < previous || v.Number < v.Low || v.Number > v.High || truth <= v.Low || truth > v.High {
					t.Fatalf("seed %d, %s, p%d: %+v after %g; the truth is %g", seed, how, p, v, previous, truth)
				}
				previous = v.Number
			}
		}
	}
}

func TestAgeingLosesOnlyTimeResolution(t *testing.T) {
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
	for _, name := range []string{"ttft.count", "ttft.mean", "ttft.p50", "ttft.p99", "output_tokens_per_second", "running", "running_peak"} {
		want, got := fine.Fleet.Value(catalog.MustColumn(name)), coarse.Fleet.Value(catalog.MustColumn(name))
		if want.Status != model.Known || math.Abs(got.Number/want.Number-1) > 1e-4 {
			t.Errorf("%s is %+v, and with room for every scrape %+v", name, got, want)
		}
	}
	if fine.Step != time.Second || coarse.Step < 10*time.Minute || coarse.Window != 6*time.Hour {
		t.Errorf("steps are %s and %s, over %s", fine.Step, coarse.Step, coarse.Window)
	}
	chart := tight.Chart(model.ChartQuestion{Points: 100, Question: model.Question{
		At: second(length), Range: 4 * time.Hour, Columns: []model.Column{catalog.MustColumn("output_tokens_per_second")},
	}})
	if i := slices.IndexFunc(chart.Lines[0].Points, func(v float64) bool { return v != 100 }); i >= 0 {
		t.Errorf("point %d of coarse history is %g, want 100", i, chart.Lines[0].Points[i])
	}
}

func TestHistoryKeepsToItsBudget(t *testing.T) {
	const budget = 4 << 20
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	store, server := model.NewStore(builtinCatalog(t), budget), newRandomServer("a", 1)
	before := heap()
	for i := range 200_000 {
		server.id, server.latencies = fmt.Sprint(i%10), nil
		store.Add(server.sample(second(i/10), 3))
	}
	if used := heap() - before; used > budget*5/4 {
		t.Errorf("history takes %d bytes of a budget of %d", used, budget)
	}
	runtime.KeepAlive(store)
}

func TestThePastIsWhatWasShownThen(t *testing.T) {
	catalog := builtinCatalog(t)
	store, a, b := model.NewStore(catalog, 1<<24), newRandomServer("a", 1), newRandomServer("b", 2)
	columns := []model.Column{catalog.MustColumn("ttft.p90"), catalog.MustColumn("output_tokens_per_second"), catalog.MustColumn("running")}
	figures := func(i int, window time.Duration) (numbers []float64) {
		fleet := store.Snapshot(model.Question{At: second(i), Window: window, Percentiles: model.Prometheus}).Fleet
		for _, c := range columns {
			numbers = append(numbers, fleet.Value(c).Number)
		}
		return numbers
	}
	chart := func(i int) model.Chart {
		return store.Chart(model.ChartQuestion{Points: 61, Question: model.Question{At: second(i), Range: time.Minute, Columns: columns, Percentiles: model.Prometheus}})
	}
	var shown, lifetime [][]float64
	for i := range 100 {
		store.Add(a.sample(second(i), 5))
		chart(i) // caches a point that the late sample must then correct
		store.Add(b.sample(second(i), 2))
		shown, lifetime = append(shown, figures(i, 0)), append(lifetime, figures(i, model.AllTime))
	}
	last := chart(99)
	for i := 39; i < 100; i++ {
		if !slices.Equal(figures(i, 0), shown[i]) || !slices.Equal(figures(i, model.AllTime), lifetime[i]) {
			t.Errorf("second %d read %v and %v, and now reads %v and %v", i, shown[i], lifetime[i], figures(i, 0), figures(i, model.AllTime))
		}
		for j, line := range last.Lines {
			if line.Points[i-39] != shown[i][j] {
				t.Errorf("second %d: the chart has %s = %g, the snapshot had %g", i, line.Column.Name(), line.Points[i-39], shown[i][j])
			}
		}
	}
}

func TestAChartShowsAnOutageAsAGapAndMarksTheRestart(t *testing.T) {
	catalog := builtinCatalog(t)
	store, server := model.NewStore(catalog, 1<<24), newRandomServer("a", 1)
	for i := range 31 {
		if i < 10 || i >= 20 {
			store.Add(server.sample(second(i), 1))
			continue
		}
		store.Add(model.Sample{Target: model.Target{ID: "a"}, Start: second(i), End: second(i), Interval: time.Second, State: model.Down, Cause: "refused"})
		server = newRandomServer("a", 1)
	}
	chart := store.Chart(model.ChartQuestion{Points: 31, Question: model.Question{
		At: second(30), Range: 30 * time.Second, Columns: []model.Column{catalog.MustColumn("output_tokens_per_second")},
	}})
	for i, v := range chart.Lines[0].Points {
		if gap := i == 0 || 10 <= i && i <= 20; gap != math.IsNaN(v) || !gap && v != 100 {
			t.Errorf("point %d is %g", i, v)
		}
	}
	if len(chart.Restarts) != 1 || !chart.Restarts[0].Equal(second(20)) {
		t.Errorf("restarts are marked at %v", chart.Restarts)
	}
}

func TestABigFleetsNewestPointIsAtMostTenSecondsOld(t *testing.T) {
	catalog := builtinCatalog(t)
	store, running := model.NewStore(catalog, 1<<26), catalog.MustColumn("running")
	var servers []*randomServer
	for i := range 500 {
		servers = append(servers, newRandomServer(fmt.Sprint(i), uint64(i)))
	}
	for now := range 40 {
		for _, server := range servers {
			sample := server.sample(second(now), 0)
			sample.Values[0] = float64(min(now/20, 1))
			store.Add(sample)
		}
		points := store.Chart(model.ChartQuestion{Points: 60, Question: model.Question{At: second(now), Range: time.Minute, Columns: []model.Column{running}}}).Lines[0].Points
		if newest := points[len(points)-1]; now >= 10 && now < 20 && newest != 0 || now >= 30 && newest != 500 {
			t.Errorf("at %d s the newest point is %g", now, newest)
		}
	}
}

func TestOnePageOfEndlessBucketsLeavesOthersTheirPercentiles(t *testing.T) {
	catalog := builtinCatalog(t)
	store, series := model.NewStore(catalog, 1<<26), []model.Series{{Name: "vllm:num_requests_running"}}
	for engine := range 101 {
		labels := []model.Label{{Name: "engine", Value: fmt.Sprint(engine)}}
		series = append(series, model.Series{Name: "vllm:time_to_first_token_seconds_count", Labels: labels})
		for bound := range 2000 {
			le := model.Label{Name: "le", Value: fmt.Sprint(100 + 2000*engine + bound)}
			series = append(series, model.Series{Name: "vllm:time_to_first_token_seconds_bucket", Labels: []model.Label{labels[0], le}})
		}
	}
	store.Add(model.Sample{Target: model.Target{ID: "junk"}, End: origin, State: model.Up, Layout: model.NewLayout(series), Values: make([]float64, len(series))})
	server := newRandomServer("a", 1)
	store.Add(server.sample(second(0), 0))
	store.Add(server.sample(second(1), 9))
	if v := store.Snapshot(model.Question{At: second(1), Scope: []string{"a"}}).Instances[0].Value(catalog.MustColumn("ttft.p50")); v.Status != model.Known {
		t.Errorf("its median is %+v", v)
	}
}

func TestASampleCountsInTheMillisecondOfItsAnnouncement(t *testing.T) {
	catalog := builtinCatalog(t)
	store := model.NewStore(catalog, 1<<20)
	store.Add(model.Sample{Target: model.Target{ID: "a"}, Start: origin, End: origin, State: model.Starting})
	store.Add(newRandomServer("a", 1).sample(origin, 0))
	if v := store.Snapshot(model.Question{At: origin}).Instances[0].Value(catalog.MustColumn("output_tokens_total")); v.Number != 100 {
		t.Errorf("it reads %+v", v)
	}
}
