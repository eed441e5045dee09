package ui

import (
	"cmp"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

var testEnd = time.Date(2026, 12, 25, 3, 14, 7, 0, time.UTC)

const refused = "connection refused; is the server running, and listening on this port and address?"

// server is a made-up server whose load swings around its size.
type server struct {
	name, model string
	host        string // if it is not its name
	labels      map[string]string
	size        float64
	llamacpp    bool
	idle        bool
	more        func(add adder, histogram func(string, float64), work float64) // further series
	bare        bool                                                           // has no others
	saved       bool
	fails       model.State // for its last 40 seconds, or always if it has no size
	restarts    bool        // two minutes before the end
}

type adder func(name string, value float64, labels ...model.Label)

func (s server) sample(at time.Time) model.Sample {
	sample := model.Sample{
		Target: model.Target{
			ID:     s.name,
			Name:   s.name,
			URL:    "http://" + s.name + ":8000/metrics",
			Host:   cmp.Or(s.host, s.name),
			Labels: model.NewLabels(s.labels),
		},
		Start: at, End: at, Interval: time.Second, State: model.Up, Saved: s.saved,
	}
	left := testEnd.Sub(at).Seconds()
	failing := s.fails != "" && (left <= 40 || s.size == 0)
	restarting := s.restarts && left > 120 && left < 140
	if failing || restarting {
		sample.State = cmp.Or(s.fails, model.Down)
		sample.Cause = refused
		return sample
	}
	age := 1000 - left
	if s.restarts && left <= 120 {
		age = 121 - left
	}
	if s.idle {
		age = 1000
	}
	load := s.size * (1 + 0.5*math.Sin(age/20))
	work := math.Round(s.size * (age + 10 - 10*math.Cos(age/20)))

	var series []model.Series
	add := func(name string, value float64, labels ...model.Label) {
		series = append(series, model.Series{Name: name, Labels: append(labels, model.Label{Name: "model_name", Value: s.model})})
		sample.Values = append(sample.Values, value)
	}
	histogram := func(name string, typical float64) {
		for i, share := range []float64{1, 7, 9, 10, 10} {
			bound := []float64{typical / 2, typical, 2 * typical, 5 * typical, math.Inf(1)}[i]
			add(name+"_bucket", work*share, model.Label{Name: "le", Value: fmt.Sprint(bound)})
		}
		add(name+"_count", 10*work)
		add(name+"_sum", 11*work*typical)
	}
	if s.more != nil {
		s.more(add, histogram, work)
	}
	if s.llamacpp {
		add("llamacpp:requests_processing", math.Round(load))
		add("llamacpp:requests_deferred", 0)
		add("llamacpp:prompt_tokens_total", 200*work)
		add("llamacpp:tokens_predicted_total", 30*work)
	} else if !s.bare {
		add("vllm:num_requests_running", math.Round(load))
		add("vllm:num_requests_waiting", math.Round(max(load-30, 0)))
		add("vllm:kv_cache_usage_perc", min(load/35, 1))
		add("vllm:prompt_tokens_total", 200*work)
		add("vllm:generation_tokens_total", 30*work)
		add("vllm:request_success_total", work, model.Label{Name: "finished_reason", Value: "stop"})
		add("vllm:request_success_total", 0, model.Label{Name: "finished_reason", Value: "error"})
		histogram("vllm:time_to_first_token_seconds", 0.2)
		histogram("vllm:inter_token_latency_seconds", 0.02)
	}
	sample.Layout = model.NewLayout(series)
	sample.Bytes = 80 * len(series)
	return sample
}

var mixedFleet = []server{
	{name: "qwen-1", model: "Qwen3-32B", size: 20},
	{name: "qwen-2", model: "Qwen3-32B", size: 24, restarts: true},
	{name: "qwen-3", model: "Qwen3-32B", size: 60},
	{name: "llama-0", model: "Llama-8B", size: 8, fails: model.Slow},
	{name: "llama-1", model: "Llama-8B", size: 9, fails: model.Down},
	{name: "tiny", size: 2, llamacpp: true},
}

func numbered(count int) []server {
	servers := make([]server, count)
	for i := range servers {
		servers[i] = server{name: fmt.Sprint("gpu", i+1), model: "Qwen3-32B", size: float64(i + 1)}
	}
	return servers
}

// storeSource answers from a real store, at a time that the test sets.
type storeSource struct {
	*diagnose.Store
	began, now time.Time
	interval   time.Duration
}

func storeOf(o Options) *storeSource { return o.Source.(*storeSource) }

func (s *storeSource) Now() time.Time              { return s.now }
func (s *storeSource) Interval() time.Duration     { return s.interval }
func (s *storeSource) SetInterval(d time.Duration) { s.interval = d }

func (s *storeSource) Span() (from, to time.Time) { return s.began, s.now }

func (s *storeSource) Events() []model.Event {
	events, _ := s.Store.Events(0)
	return events
}

func (s *storeSource) Activity(points int) []float64 {
	load := make([]float64, points)
	for i := range load {
		load[i] = 2 + math.Sin(float64(i)/5)
	}
	return load
}

// watching gives options whose source has scraped the servers for so long.
func watching(t testing.TB, history time.Duration, servers ...server) Options {
	t.Helper()
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	source := &storeSource{
		Store:    diagnose.New(model.NewStore(catalog, 128<<20), catalog, diagnose.Options{}),
		began:    testEnd.Add(-history),
		now:      testEnd,
		interval: time.Second,
	}
	for at := testEnd.Add(-history); !at.After(testEnd); at = at.Add(time.Second) {
		for _, s := range servers {
			source.Add(s.sample(at))
		}
	}
	return Options{
		Source:    source,
		Catalog:   catalog,
		Location:  time.UTC,
		ParseTime: parseTime,
		Question:  model.Question{Percentiles: model.Prometheus},
	}
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if offset, err := time.ParseDuration(text); err == nil {
		return now.Add(offset), nil
	}
	return time.Parse("2006-01-02 15:04", now.Format("2006-01-02 ")+text)
}

func replaying(o Options) Options {
	o.Question.Range = model.DefaultRange
	o.Replay = &Replay{Name: "night.llmtop"}
	return o
}

const nothingFound = "no server found; give a target such as localhost:8000, ssh://HOST or k8s://NAMESPACE, " +
	"or try `llmtop demo`. llmtop keeps looking"

func byModel(o Options) Options {
	o.Question.GroupBy = o.Catalog.MustColumn("model")
	return o
}

// finding gives options in which a finder has something to say.
func finding(o Options, state model.State, cause string) Options {
	storeOf(o).Add(model.Sample{
		Target: model.Target{ID: "this machine", DevicesOnly: true},
		Start:  testEnd, End: testEnd, Interval: time.Second, State: state, Cause: cause,
	})
	return o
}
