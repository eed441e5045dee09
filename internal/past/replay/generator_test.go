package replay

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// This file makes up fleets, and records them as llmtop would. All of it is synthetic.

const (
	worldLength = 20 * 60 // seconds
	worldStep   = 2       // between scrapes
)

// spell is the seconds from one up to another.
type spell struct{ from, to int }

func (s spell) has(second int) bool { return s.from <= second && second < s.to }

// server is one address, and all that will happen to it.
type server struct {
	id                   string
	listed, unlisted     spell // it is a target during the first, but for the second
	outage, stall, queue spell
	unreadable           spell // its token counter reads badValue
	badValue             float64
	restart, swap        int // seconds; a swap is a restart with another model
	rate                 float64

	// The running process, and what a recorder has seen of it.
	started      int
	model        string
	tokens, seen float64
	hasSeen      bool
	isTarget     bool
}

// world is a fleet, and the holes in its recording.
type world struct {
	servers []*server
	holes   []spell
	checks  diagnose.Checks
	layouts map[string]*model.Layout

	tokens map[string]float64 // by server, and by model: all that its counters showed
}

func newWorld(t *testing.T, random *rand.Rand, catalog *model.Catalog) *world {
	// sometimes returns an empty spell in half of all cases.
	sometimes := func(shortest, longest int) spell {
		from := 60 + worldStep*random.IntN((worldLength-120)/worldStep)
		return spell{from, from + random.IntN(2)*(shortest+random.IntN(longest-shortest))}
	}
	w := &world{layouts: map[string]*model.Layout{}, tokens: map[string]float64{}}
	w.holes = []spell{sometimes(40, 400)}
	alert, err := diagnose.ParseAlert(catalog, fmt.Sprintf("waiting > 10 for %dm", 1+random.IntN(8)))
	if err != nil {
		t.Fatal(err)
	}
	w.checks.Alerts = []diagnose.Alert{alert}
	for i := range 3 + random.IntN(4) {
		s := &server{
			id: fmt.Sprint("s", i), model: "old", started: -1000, tokens: 1e6, rate: float64(50 + random.IntN(500)),
			listed: spell{0, worldLength + 1}, unlisted: sometimes(10, 300),
			outage: sometimes(4, 400), stall: sometimes(20, 700), queue: sometimes(20, 800), unreadable: sometimes(2, 40),
			badValue: []float64{math.NaN(), math.Inf(1), -1}[random.IntN(3)],
			restart:  worldStep * (30 + random.IntN(400)), swap: worldStep * (500 + random.IntN(200)),
		}
		switch {
		case i == 0: // something is always recorded
			s.unlisted = spell{}
		case random.IntN(2) == 0:
			s.listed = spell{random.IntN(worldLength / 2), worldLength/2 + random.IntN(worldLength/2)}
		}
		w.servers = append(w.servers, s)
	}
	return w
}

func (w *world) layout(modelName string) *model.Layout {
	if w.layouts[modelName] == nil {
		series := []model.Series{{Name: "process_start_time_seconds"}}
		for _, name := range []string{
			"generation_tokens_total", "prompt_tokens_total", "num_requests_running", "num_requests_waiting", "kv_cache_usage_perc",
		} {
			series = append(series, model.Series{Name: "vllm:" + name, Labels: []model.Label{{Name: "model_name", Value: modelName}}})
		}
		w.layouts[modelName] = model.NewLayout(series)
	}
	return w.layouts[modelName]
}

// live brings a server up to a second, whether or not anyone is looking.
func (s *server) live(now int) {
	if now == s.restart || now == s.swap {
		s.started, s.tokens, s.seen = now, 0, 0
	}
	if now == s.swap {
		s.model = "new"
	}
	if !s.stall.has(now) {
		s.tokens += s.rate * worldStep
	}
}

// scrape returns a server's sample, and counts what it shows.
func (w *world) scrape(s *server, now int) model.Sample {
	sample := s.sample(now, model.Down)
	if s.outage.has(now) {
		sample.Cause = "connection refused"
		return sample
	}
	shown := s.badValue
	// A process's first page is readable, and nothing reads badly across a hole or an outage.
	if !s.unreadable.has(now) || s.seen == 0 || w.nearsBreak(s, now) {
		shown = s.tokens
		if s.hasSeen {
			w.tokens[s.id] += s.tokens - s.seen
			w.tokens[s.model] += s.tokens - s.seen
		}
		s.seen, s.hasSeen = s.tokens, true
	}
	waiting, kv := 0.0, 0.3
	if s.queue.has(now) {
		waiting, kv = float64(20+now%7), 0.97
	}
	sample.State, sample.Layout = model.Up, w.layout(s.model)
	sample.Values = []float64{float64(second(s.started).Unix()), shown, 3 * s.tokens, 8, waiting, kv}
	return sample
}

// nearsBreak reports whether a server will not be scraped at the next step.
func (w *world) nearsBreak(s *server, now int) bool {
	next := now + worldStep
	return w.inHole(next) || s.outage.has(next) || s.unlisted.has(next)
}

func (w *world) inHole(now int) bool {
	return slices.ContainsFunc(w.holes, func(h spell) bool { return h.has(now) })
}

func (s *server) sample(now int, state model.State) model.Sample {
	return model.Sample{Target: model.Target{ID: s.id}, Start: second(now), End: second(now), Interval: worldStep * time.Second, State: state}
}

// record plays the world into a folder, with a new run of the recorder after each hole. It shows each moment of the live store.
func (w *world) record(t *testing.T, folder string, o record.Options, show func(now int, live *diagnose.Store)) {
	o.Checks = w.checks
	var live *diagnose.Store
	var recorder *record.Recorder
	stop := func() {
		if live != nil {
			if err := recorder.Close(); err != nil {
				t.Fatal(err)
			}
		}
		live = nil
	}
	defer stop()
	for now := 0; now <= worldLength; now += worldStep {
		for _, s := range w.servers {
			s.live(now)
		}
		if w.inHole(now) {
			stop()
			continue
		}
		if live == nil {
			var err error
			if recorder, err = record.Create(folder, o); err != nil {
				t.Fatal(err)
			}
			live = diagnose.New(model.NewStore(o.Catalog, 64<<20), o.Catalog, diagnose.Options{Checks: w.checks})
			for _, s := range w.servers {
				s.isTarget = false
			}
		}
		for _, sample := range w.samples(now) {
			recorder.Add(live.Observe(sample))
		}
		show(now, live)
	}
}

// samples announces a new target at one step, and scrapes it from the next on.
func (w *world) samples(now int) (all []model.Sample) {
	for _, s := range w.servers {
		wasTarget := s.isTarget
		s.isTarget = s.listed.has(now) && !s.unlisted.has(now)
		switch {
		case s.isTarget && wasTarget:
			all = append(all, w.scrape(s, now))
		case s.isTarget:
			all = append(all, s.sample(now, model.Starting))
		case wasTarget:
			all = append(all, s.sample(now, model.Removed))
		}
	}
	return all
}
