package model_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

var (
	fineBounds   = []float64{0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40}
	coarseBounds = []float64{0, 0.3, 1.5, 6}
	triedPercent = []int{0, 1, 7, 10, 25, 40, 50, 60, 75, 90, 95, 99, 100}
)

// timedServer is a simulated server with one histogram, and the truth behind it.
type timedServer struct {
	id      string
	bounds  []float64
	layout  *model.Layout
	seen    []float64
	sum     func(seen []float64) float64 // what its page says
	scrapes int                          // that each of its samples stands for
}

func newTimedServer(id string, bounds []float64) *timedServer {
	s := &timedServer{id: id, bounds: append(slices.Clone(bounds), math.Inf(1)), sum: addUp}
	series := []model.Series{{Name: "vllm:num_requests_running"}, {Name: ttftSeries + "_sum"}, {Name: ttftSeries + "_count"}}
	s.layout = model.NewLayout(append(series, ttftBuckets(s.bounds)...))
	return s
}

func addUp(numbers []float64) (sum float64) {
	for _, n := range numbers {
		sum += n
	}
	return sum
}

func (s *timedServer) sample(at time.Time, interval time.Duration) model.Sample {
	buckets := make([]float64, len(s.bounds))
	for _, seconds := range s.seen {
		lowest, _ := slices.BinarySearch(s.bounds, seconds)
		for i := lowest; i < len(buckets); i++ {
			buckets[i]++
		}
	}
	values := append([]float64{1, s.sum(s.seen), float64(len(s.seen))}, buckets...)
	sample := upSample(model.Target{ID: s.id}, at, s.layout, values)
	sample.Interval = interval
	if s.scrapes > 1 {
		sample.Start = at.Add(time.Second - interval)
		sample.Scrapes = s.scrapes
		sample.Means, sample.Peaks = values, values
	}
	return sample
}

// watch is a minute of some servers in a store.
type watch struct {
	catalog  *model.Catalog
	servers  []*timedServer
	interval time.Duration
	budget   int
}

func newWatch(t *testing.T) watch {
	servers := []*timedServer{newTimedServer("a", fineBounds)}
	return watch{catalog: builtinCatalog(t), servers: servers, interval: time.Second, budget: 1 << 20}
}

// run gives each server what arrive returns each second. It returns all of that, sorted, and the fleet's figures.
func (w watch) run(arrive func(second int) []float64) (truth []float64, figure func(model.Percentiles, string) model.Value) {
	store := model.NewStore(w.catalog, w.budget)
	for _, s := range w.servers {
		s.seen = nil
		for second := range 61 {
			if second > 0 {
				s.seen = append(s.seen, arrive(second)...)
			}
			if elapsed := time.Duration(second) * time.Second; elapsed%w.interval == 0 {
				store.Add(s.sample(origin.Add(elapsed), w.interval))
			}
		}
		truth = append(truth, s.seen...)
	}
	figures := map[model.Percentiles]model.Figures{}
	q := model.Question{At: origin.Add(time.Minute), Window: time.Minute, Columns: []model.Column{w.catalog.MustColumn("ttft")}}
	for _, how := range []model.Percentiles{model.Sharp, model.Prometheus} {
		q.Percentiles = how
		figures[how] = store.Snapshot(q).Fleet.Figures
	}
	slices.Sort(truth)
	return truth, func(how model.Percentiles, statistic string) model.Value {
		return figures[how].Value(w.catalog.MustColumn("ttft." + statistic))
	}
}

// traffic draws a log-normal load: from one request in 5 s to 10 a second, and from near-constant to very wide.
func traffic(seed uint64) func(int) []float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	rate := between(0.2, 10)
	median := between(0.02, 20)
	sigma := between(0.02, 1.2)
	return func(second int) (latencies []float64) {
		needsOne := second == 1 // so that no run is empty
		for at := random.ExpFloat64() / rate; at < 1 || needsOne; at += random.ExpFloat64() / rate {
			latencies = append(latencies, median*math.Exp(sigma*random.NormFloat64()))
			needsOne = false
		}
		return latencies
	}
}

// only is a load whose requests all come in one second.
func only(latencies ...float64) func(int) []float64 {
	return func(second int) []float64 {
		if second == 30 {
			return latencies
		}
		return nil
	}
}

func nearestRank(sorted []float64, percent int) float64 {
	return sorted[max((len(sorted)*percent+99)/100-1, 0)]
}

// roundedSum has two decimals.
func roundedSum(seen []float64) float64 { return math.Round(addUp(seen)*100) / 100 }

// trailingSum lacks the newest observation on a tenth of the pages.
func trailingSum() func([]float64) float64 {
	noise := rand.New(rand.NewPCG(1, 1))
	return func(seen []float64) float64 {
		if noise.IntN(10) == 0 {
			seen = seen[:max(len(seen)-1, 0)]
		}
		return addUp(seen)
	}
}

func nonsenseSum() func([]float64) float64 {
	noise := rand.New(rand.NewPCG(1, 1))
	return func([]float64) float64 { return math.Exp(20 * noise.NormFloat64()) }
}

func TestSharpPercentilesKeepToTheirBucketsRiseAndBeatInterpolation(t *testing.T) {
	t.Parallel()
	withSum := func(sum func([]float64) float64) func(*watch) { return func(w *watch) { w.servers[0].sum = sum } }
	addCoarseServer := func(w *watch) { w.servers = append(w.servers, newTimedServer("b", coarseBounds)) }
	thin := func(w *watch) {
		w.interval = 10 * time.Second
		w.servers[0].scrapes = 10
	}
	for name, c := range map[string]struct {
		most    float64 // of interpolation's error
		arrange func(*watch)
	}{
		"plain":           {most: 0.3, arrange: func(*watch) {}},
		"unlike buckets":  {most: 0.3, arrange: addCoarseServer},
		"coarse scrapes":  {most: 0.5, arrange: func(w *watch) { w.interval = 30 * time.Second }},
		"thinned samples": {most: 0.5, arrange: thin},
		"merged history":  {most: 0.3, arrange: func(w *watch) { w.budget = 6 << 10 }},
		"rounded sum":     {most: 0.4, arrange: withSum(roundedSum)},
		"trailing sum":    {most: 0.8, arrange: withSum(trailingSum())},
		"no sum":          {most: 1.05, arrange: withSum(func([]float64) float64 { return math.NaN() })},
		"nonsense sum":    {most: math.Inf(1), arrange: withSum(nonsenseSum())}, // it must only keep to its bucket
	} {
		t.Run(name, func(t *testing.T) {
			w := newWatch(t)
			c.arrange(&w)
			sharp, interpolated := errorsOf(t, w)
			t.Logf("%.2f of interpolation's error", sharp/interpolated)
			if sharp > c.most*interpolated {
				t.Errorf("want at most %g", c.most)
			}
		})
	}
}

// errorsOf adds up each method's relative errors at p50, p90 and p99 over many loads.
// It fails unless the sharp percentiles rise, and keep to the true buckets.
func errorsOf(t *testing.T, w watch) (sharp, interpolated float64) {
	for seed := range uint64(100) {
		truth, figure := w.run(traffic(seed))
		before := 0.0
		for _, percent := range triedPercent {
			name := fmt.Sprint("p", percent)
			want := nearestRank(truth, percent)
			v := figure(model.Sharp, name)
			inTrueBucket := v.Low <= want && want <= v.High && v.Low <= v.Number && v.Number <= v.High
			if v.Status != model.Known || !inTrueBucket || v.Number < before {
				t.Fatalf("seed %d: %s is %+v, after %g; the truth is %g", seed, name, v, before, want)
			}
			before = v.Number
			if percent == 50 || percent == 90 || percent == 99 {
				sharp += math.Abs(v.Number/want - 1)
				interpolated += math.Abs(figure(model.Prometheus, name).Number/want - 1)
			}
		}
	}
	return sharp, interpolated
}

func TestMergingHistoryMovesNoPercentile(t *testing.T) {
	t.Parallel()
	whole := newWatch(t)
	merged := whole
	merged.budget = 6 << 10
	for seed := range uint64(30) {
		_, want := whole.run(traffic(seed))
		_, got := merged.run(traffic(seed))
		for _, name := range []string{"count", "p50", "p90", "p99"} {
			if a, b := got(model.Sharp, name).Number, want(model.Sharp, name).Number; !near(a, b, 2e-3) {
				t.Errorf("seed %d: %s is %g, and was %g", seed, name, a, b)
			}
		}
	}
}

func TestALoneObservationIsExact(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	random := rand.New(rand.NewPCG(2, 0))
	latencies := slices.Clone(fineBounds)
	for range 60 {
		latencies = append(latencies, math.Exp(4*random.NormFloat64()))
	}
	for _, want := range latencies {
		_, figure := w.run(only(want))
		for _, name := range []string{"p0", "p50", "max"} {
			if v := figure(model.Sharp, name); !near(v.Number, want, 1e-6) || v.Mark != model.Exact {
				t.Errorf("%s of %g is %+v", name, want, v)
			}
		}
	}
}

func TestTwoLoneObservationsInABucketAreBothFound(t *testing.T) {
	t.Parallel()
	_, figure := newWatch(t).run(func(second int) []float64 { return map[int][]float64{10: {2.2}, 20: {1.1}}[second] })
	for name, want := range map[string]float64{"p50": 1.1, "p51": 2.2, "within1s": 0, "within1.2s": 0.5, "within2.3s": 1} {
		if got := figure(model.Sharp, name).Number; math.Abs(got-want) > 1e-5 {
			t.Errorf("%s is %g, want %g", name, got, want)
		}
	}
}

func TestSharesAgreeWithPercentiles(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.servers = append(w.servers, newTimedServer("b", coarseBounds))
	for seed := range uint64(50) {
		_, figure := w.run(traffic(seed))
		for _, percent := range []float64{10, 50, 90, 99} {
			v := figure(model.Sharp, fmt.Sprint("p", percent))
			share := func(factor float64) float64 {
				return 100 * figure(model.Sharp, fmt.Sprintf("within%.9fs", v.Number*factor)).Number
			}
			if under, over := share(0.999), share(1.001); under > percent || over < percent-1e-9 {
				t.Errorf("seed %d: p%g is %g, yet %g%% lie just under that and %g%% just over", seed, percent, v.Number, under, over)
			}
		}
	}
}

func TestTheSumSizesTheOpenTop(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	random := rand.New(rand.NewPCG(3, 0))
	for range 50 {
		slow := 45 + 1000*random.Float64()
		_, figure := w.run(only(0.03, 0.07, 0.3, 0.4, slow))
		v := figure(model.Sharp, "p99")
		inOpenTop := v.Low == 40 && math.IsInf(v.High, 1)
		if math.Abs(v.Number-slow) > 0.3 || v.Mark != model.Estimate || !inOpenTop {
			t.Errorf("a request of %g s gives %+v", slow, v)
		}
		if v := figure(model.Prometheus, "p99"); v.Number != 40 || v.Mark != model.Above {
			t.Errorf("interpolation gives %+v", v)
		}
	}
}

func TestAGuessWithoutASumIsNeverShownAsMeasured(t *testing.T) {
	t.Parallel()
	for _, sum := range []float64{0, math.NaN()} {
		w := newWatch(t)
		w.servers[0] = newTimedServer("a", []float64{0.1, 0.3, 10.1})
		w.servers[0].sum = func([]float64) float64 { return sum }
		for latency, want := range map[float64]string{0.25: "~200ms", 99: ">10.1s"} {
			_, figure := w.run(only(latency))
			if got := figure(model.Sharp, "p50").Format(model.Seconds); got != want {
				t.Errorf("with a sum of %g, %g s reads %s, want %s", sum, latency, got, want)
			}
		}
	}
}

func TestASumThatIsRoundedPastItsBucketStaysAtThatEdge(t *testing.T) {
	t.Parallel()
	w := newWatch(t)
	w.servers[0].sum = func(seen []float64) float64 { return math.Ceil(addUp(seen)*25) / 25 }
	_, figure := w.run(only(2.49))
	if got := figure(model.Sharp, "p50").Number; got != 2.5 {
		t.Errorf("2.49 s, summed as 2.52 s, reads %g", got)
	}
}
