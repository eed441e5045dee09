// Package replay answers questions about any time of a recording, from the same model as live.
package replay

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// Player loads just the stretches of a recording that its questions need. It is safe for concurrent use.
type Player struct {
	catalog *model.Catalog
	budget  int
	cleanUp func()
	checks  diagnose.Options
	notes   []string // problems that were found on opening

	mu        sync.Mutex
	source    *record.Source
	interval  time.Duration
	refreshed time.Time
	stretches []*stretch    // the latest used first
	allEvents []model.Event // nil until asked for, and once the recording has grown
	atSeams   map[seam][]model.Event
	activity  struct {
		to     time.Time
		points []float64
	}
}

const (
	// The screen, and the same time a day earlier.
	mostStretches = 2
	// So many samples load in well under a second. Before them come the thinned ones.
	quickSamples = 15_000
	// What the model remembers from page to page lasts no longer than this many.
	warmUpPages = 40
)

// Close releases the recording.
func (p *Player) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.stretches {
		s.stop()
	}
	p.stretches = nil
	_ = p.source.Close() // it was only read
	p.cleanUp()
}

// quickSpan is how much of the recording loads quickly in full detail.
func (p *Player) quickSpan() time.Duration {
	return p.source.Interval() * quickSamples / time.Duration(max(len(p.source.Targets()), 1))
}

// storeFor returns a store that holds what a question needs. With a target, it holds that one's raw series too.
func (p *Player) storeFor(q model.Question, target string) *diagnose.Store {
	window := max(q.Window, q.RateWindow, model.DefaultWindow)
	warmUp := warmUpPages * p.source.Interval()
	span := cmp.Or(q.Range, model.DefaultRange) + window + warmUp
	from, detailFrom := q.At.Add(-span), q.At.Add(-min(span, max(p.quickSpan(), min(window, time.Hour)+warmUp)))
	i := slices.IndexFunc(p.stretches, func(s *stretch) bool {
		return !s.from.After(from) && !s.detailFrom.After(detailFrom) && q.At.Sub(s.until) < q.At.Sub(detailFrom) && (target == "" || s.holdsRaw(target, q.At))
	})
	if i < 0 {
		if i = len(p.stretches); i == mostStretches {
			i--
			p.stretches[i].stop()
		}
		p.stretches = append(p.stretches[:i], p.newStretch(from, detailFrom, target))
	}
	s := p.stretches[i]
	p.stretches[i], p.stretches[0] = p.stretches[0], s
	s.advance(q.At)
	return s.store
}

// Snapshot answers a question.
func (p *Player) Snapshot(q model.Question) model.Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	snap := p.storeFor(q, "").Snapshot(q)
	// What happened before the loaded stretch is known from the events.
	restarts, changed := map[string]int{}, map[string]time.Time{}
	for _, e := range p.events() {
		switch {
		case e.Time.After(q.At), e.Finding != "":
		case e.Kind == model.Restart:
			restarts[e.Instance]++
		default:
			restarts[e.Instance], changed[e.Instance] = restarts[e.Instance]-e.Undoes, e.Time
		}
	}
	start, _ := p.source.Span()
	for i := range snap.Instances {
		in := &snap.Instances[i]
		in.Restarts = max(restarts[in.ID], in.Restarts)
		if since := cmp.Or(changed[in.ID], start); in.Since.Sub(p.stretches[0].from) < 2*time.Minute && since.Before(p.stretches[0].from) {
			in.Since = since
		}
	}
	backdate(&snap, p.source.Episodes(), p.stretches[0].detailFrom)
	return snap
}

// Chart answers a question about a range.
func (p *Player) Chart(q model.ChartQuestion) model.Chart {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.storeFor(q.Question, "").Chart(q)
}

// Heatmap answers a question about a distribution over a range.
func (p *Player) Heatmap(q model.ChartQuestion) model.Heatmap {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.storeFor(q.Question, "").Heatmap(q)
}

// Page returns an instance's raw series at a time.
func (p *Player) Page(id string, at time.Time) model.Page {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.storeFor(model.Question{At: at}, p.targetOf(id)).Page(id, at)
}

// SeriesChart answers a question about one raw series.
func (p *Player) SeriesChart(q model.ChartQuestion, series model.Series) model.Chart {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.storeFor(q.Question, p.targetOf(strings.Join(q.Scope, ""))).SeriesChart(q, series)
}

func (p *Player) targetOf(id string) string {
	for _, t := range p.source.Targets() {
		if isOf(id, t.ID) {
			return t.ID
		}
	}
	return ""
}

// Now is the clock's time, which has nothing to do with the recording's.
func (p *Player) Now() time.Time { return time.Now() }

// Interval is the time between frames: at first, that between the recording's scrapes.
func (p *Player) Interval() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.interval, p.source.Interval(), time.Second)
}

// FirstRates is how long after the recording's start every target that answers has two samples.
func (p *Player) FirstRates() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	interval := p.source.Interval()
	first, _ := p.source.Span()
	store, wait := model.NewStore(p.catalog, p.budget), interval
	store.Expect(p.source.Targets())
	for sample := range p.source.Samples(first.Add(-time.Millisecond), first.Add(3*interval), false) {
		if store.Add(sample); store.Settled() {
			wait = sample.End.Sub(first)
			break
		}
	}
	return wait + min(interval/4, 100*time.Millisecond)
}

// SetInterval changes the time between frames.
func (p *Player) SetInterval(interval time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.interval = interval
}

// Span returns the times of the first and the last sample. It grows while the recording is being written.
func (p *Player) Span() (from, to time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.refreshed) > time.Second/2 {
		if p.refreshed = time.Now(); p.source.Refresh() {
			p.allEvents = nil
			for _, s := range p.stretches {
				s.stop() // so that it reads on into what is new
			}
		}
	}
	return p.source.Span()
}

// Events returns all that happened, oldest first.
func (p *Player) Events() []model.Event {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.events())
}

// Problems says what is known to be missing or damaged.
func (p *Player) Problems() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Concat(p.notes, p.source.Problems())
}

// Activity returns the requests running, at so many times spread evenly over Span.
func (p *Player) Activity(points int) []float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	from, to := p.source.Span()
	span := max(to.Sub(from), time.Second)
	if known := p.activity; points < 1 || len(known.points) == points && to.Sub(known.to) < max(span/time.Duration(points), 5*time.Second) {
		return known.points
	}
	activity := slices.Repeat([]float64{math.NaN()}, points)
	if span < p.quickSpan() { // the summaries, one a minute, would be too few
		whole := p.newStretch(from, from, "")
		defer whole.stop()
		whole.advance(to)
		activity = whole.store.Activity(from, to, points)
	} else {
		point := func(at time.Time) int {
			return min(int(float64(points)*at.Sub(from).Seconds()/span.Seconds()), points-1)
		}
		for _, a := range p.source.Activity() {
			for i := max(point(a.From), 0); i <= point(a.To); i++ {
				if math.IsNaN(activity[i]) || a.Running > activity[i] {
					activity[i] = a.Running
				}
			}
		}
	}
	p.activity.to, p.activity.points = to, activity
	return activity
}

// SaveClip writes the samples of a range to a new recording.
func (p *Player) SaveClip(path string, from, to time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return record.WriteFile(path, p.catalog, p.source.Samples(from.Add(-time.Millisecond), to, false))
}

// NextSample returns the time of the first sample after the latest question's. It is zero if there is none.
func (p *Player) NextSample() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.stretches) == 0 || p.stretches[0].ahead == nil {
		return time.Time{}
	}
	return p.stretches[0].ahead.End
}

// Load returns a store with all of a range, which grows coarser with age as live history does.
// A range that would take long to read is read from its thinned samples, as is one whose detail is gone.
// Progress is told the share that is done.
func (p *Player) Load(ctx context.Context, from, to time.Time, progress func(done float64)) (store *model.Store, thinned bool) {
	const mostQuickSpans = 20
	p.mu.Lock()
	defer p.mu.Unlock()
	long := to.Sub(from) > mostQuickSpans*p.quickSpan()
	store = model.NewStore(p.catalog, p.budget)
	store.Expect(p.source.Targets())
	p.recall(store, from)
	// Of what came before, only each target's last sample is wanted: the first increase is taken from it.
	before, last := from.Add(-p.sampleGap()), map[string]time.Time{}
	for sample := range p.source.Samples(before, from, long) {
		last[sample.Target.ID] = sample.End
	}
	thinned = long
	// A thinned sample that ends after the range can stand for some of it.
	for sample := range p.source.Samples(before, to.Add(time.Minute), long) {
		thinned = thinned || sample.Scrapes > 1 && sample.End.After(from) && sample.Start.Before(to)
		if sample.End.Before(last[sample.Target.ID]) || sample.End.After(to) {
			continue
		}
		store.Add(sample)
		if progress(max(sample.End.Sub(from).Seconds()/to.Sub(from).Seconds(), 0)); ctx.Err() != nil {
			break
		}
	}
	return store, thinned
}
