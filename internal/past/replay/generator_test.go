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
// Times are counted in steps: at each, every server is scraped once.

const lastStep = 600

// spell is the steps from one up to another.
type spell struct{ from, to int }

func (s spell) has(step int) bool { return s.from <= step && step < s.to }

// server is one address, and all that will happen to it.
type server struct {
	id                   string
	phase                time.Duration // how long after a step's start it is scraped
	listed, unlisted     spell         // it is a target during the first, but for the second
	outage, stall, queue spell
	unreadable           spell // its token counter reads badValue
	badValue             float64
	restart, swap        int     // a swap is a restart with another model
	rate                 float64 // tokens a step

	// The running process, and what a recorder has seen of it.
	started      int
	model        string
	tokens, seen float64
	hasSeen      bool
	isTarget     bool
}

// world is a fleet, and the runs of the recorder that watch it.
type world struct {
	interval time.Duration
	servers  []*server
	runs     []recorderRun
	layouts  map[string]*model.Layout

	tokens map[string]float64 // by server, and by model: all that its counters showed
}

type recorderRun struct {
	spell
	checks diagnose.Checks
}

func (w *world) at(step int) time.Time { return origin.Add(time.Duration(step) * w.interval) }

// after is a time between a step's scrapes and the next's.
func (w *world) after(step int) time.Time { return w.at(step).Add(w.interval * 3 / 4) }

func newWorld(t *testing.T, random *rand.Rand, catalog *model.Catalog, interval time.Duration) *world {
	// sometimes returns an empty spell in half of all cases.
	sometimes := func(shortest, longest int) spell {
		from := 30 + random.IntN(lastStep-60)
		return spell{from: from, to: from + random.IntN(2)*(shortest+random.IntN(longest-shortest))}
	}
	w := &world{interval: interval, layouts: map[string]*model.Layout{}, tokens: map[string]float64{}}
	for from := 0; from < lastStep-10; {
		alert, err := diagnose.ParseAlert(catalog, fmt.Sprintf("waiting > 10 for %v", time.Duration(30+90*random.IntN(3))*interval))
		must(t, err)
		to := min(from+50+random.IntN(lastStep), lastStep+1)
		w.runs = append(w.runs, recorderRun{spell: spell{from: from, to: to}, checks: diagnose.Checks{Alerts: []diagnose.Alert{alert}}})
		from = to + random.IntN(2)*random.IntN(200) // half of all restarts miss no scrape
	}
	count := 3 + random.IntN(4)
	for i := range count {
		s := &server{
			id:         fmt.Sprint("s", i),
			phase:      (interval / 2 * time.Duration(i+1) / time.Duration(count)).Truncate(time.Millisecond),
			listed:     spell{from: 0, to: lastStep + 1},
			unlisted:   sometimes(5, 150),
			outage:     sometimes(2, 200),
			stall:      sometimes(10, 350),
			queue:      sometimes(10, 400),
			unreadable: sometimes(1, 20),
			badValue:   []float64{math.NaN(), math.Inf(1), -1}[random.IntN(3)],
			restart:    30 + random.IntN(400),
			swap:       500 + random.IntN(200),
			rate:       float64(100 + random.IntN(1000)),
			started:    -5000,
			model:      "old",
			tokens:     1e6,
		}
		switch {
		case i == 0: // something is always recorded
			s.unlisted = spell{}
		case random.IntN(2) == 0:
			s.listed = spell{from: random.IntN(lastStep / 2), to: lastStep/2 + random.IntN(lastStep/2)}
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

// live brings a server up to a step, whether or not anyone is looking.
func (s *server) live(now int) {
	if now == s.restart || now == s.swap {
		s.started = now
		s.tokens, s.seen = 0, 0
	}
	if now == s.swap {
		s.model = "new"
	}
	if !s.stall.has(now) {
		s.tokens += s.rate
	}
}

// scrape returns a server's sample, and counts what it shows.
func (w *world) scrape(s *server, now int) model.Sample {
	sample := w.sample(s, w.at(now).Add(s.phase), model.Down)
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
		s.seen = s.tokens
		s.hasSeen = true
	}
	waiting, kv := 0.0, 0.3
	if s.queue.has(now) {
		waiting, kv = float64(20+now%7), 0.97
	}
	sample.State = model.Up
	sample.Layout = w.layout(s.model)
	sample.Values = []float64{float64(w.at(s.started).Unix()), shown, 3 * s.tokens, 8, waiting, kv}
	return sample
}

// nearsBreak reports whether a server will not be scraped at the next step, or by another run.
func (w *world) nearsBreak(s *server, now int) bool {
	endsRun := slices.ContainsFunc(w.runs, func(r recorderRun) bool { return r.to == now+1 })
	return endsRun || s.outage.has(now+1) || s.unlisted.has(now+1)
}

func (w *world) sample(s *server, at time.Time, state model.State) model.Sample {
	return model.Sample{Target: model.Target{ID: s.id}, Start: at, End: at, Interval: w.interval, State: state}
}

// record plays the world into a folder, and shows each step of the live store.
func (w *world) record(t *testing.T, folder string, o record.Options, show func(now int, live *diagnose.Store)) {
	now := 0
	for _, run := range w.runs {
		o.Checks = run.checks
		recorder, err := record.Create(folder, o)
		must(t, err)
		live := diagnose.New(model.NewStore(o.Catalog, 64<<20), o.Catalog, diagnose.Options{Checks: run.checks})
		for ; now < run.to; now++ {
			for _, s := range w.servers {
				s.live(now)
				s.isTarget = s.isTarget && now > run.from
			}
			if !run.has(now) {
				continue
			}
			for _, sample := range w.samples(now) {
				recorder.Add(live.Observe(sample))
			}
			show(now, live)
		}
		must(t, recorder.Close())
	}
}

// samples tells of the targets that come and go at a step, and then scrapes each.
func (w *world) samples(now int) []model.Sample {
	var changes, scrapes []model.Sample
	for _, s := range w.servers {
		wasTarget := s.isTarget
		s.isTarget = s.listed.has(now) && !s.unlisted.has(now)
		switch {
		case s.isTarget && !wasTarget:
			changes = append(changes, w.sample(s, w.at(now), model.Starting))
		case wasTarget && !s.isTarget:
			changes = append(changes, w.sample(s, w.at(now), model.Removed))
		}
		if s.isTarget {
			scrapes = append(scrapes, w.scrape(s, now))
		}
	}
	return append(changes, scrapes...)
}

// gapEnds returns the start of each run that comes too late to count as a quick restart.
func (w *world) gapEnds() (ends []time.Time) {
	for i, run := range w.runs[1:] {
		missed := time.Duration(run.from-w.runs[i].to) * w.interval
		if missed >= max(5*time.Second, 3*w.interval) {
			ends = append(ends, w.at(run.from))
		}
	}
	return ends
}
