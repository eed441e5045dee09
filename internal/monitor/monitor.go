// Package monitor runs sources into the model, and answers questions about it from any goroutine.
package monitor

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// Monitor watches a list of targets.
type Monitor struct {
	*scrape.Pool
	Recording *Recording
	catalog   *model.Catalog
	now       func() time.Time

	mu    sync.Mutex
	store *diagnose.Store
}

// New prepares to watch targets, with a history of at most historyBytes. It sets the options' clock.
func New(targets []scrape.Target, options scrape.Options, historyBytes int, checks diagnose.Options) *Monitor {
	m := &Monitor{
		Recording: &Recording{options: record.Options{Catalog: options.Catalog, Objectives: checks.Objectives, Alerts: checks.Alerts}},
		catalog:   options.Catalog, now: SteadyClock(), store: diagnose.New(model.NewStore(options.Catalog, historyBytes), options.Catalog, checks),
	}
	options.Now = m.Now
	m.Pool = scrape.NewPool(targets, options)
	return m
}

// Start lists the targets as starting, unless they have a past already, and scrapes them until ctx ends.
// The channel is closed once every loop and finder has ended.
func (m *Monitor) Start(ctx context.Context) (ended <-chan struct{}) {
	if len(m.Snapshot(model.Question{At: m.Now(), Columns: []model.Column{}}).Targets) == 0 {
		m.Announce(m.Add)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		m.Run(ctx, m.Add)
	}()
	return done
}

// Add takes in a sample.
func (m *Monitor) Add(sample model.Sample) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.store.Add(sample)
	m.Recording.add(sample)
}

// Span is how far back the history reaches, and now.
func (m *Monitor) Span() (from, to time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return cmp.Or(m.store.Oldest(), m.Now()), m.Now()
}

// Events returns what has happened so far.
func (m *Monitor) Events() []model.Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	events, _ := m.store.Events(0)
	return events
}

// Activity returns the requests running, at so many times spread evenly over Span.
func (m *Monitor) Activity(points int) []float64 {
	from, to := m.Span()
	m.mu.Lock()
	defer m.mu.Unlock()
	return Activity(m.store.Store, m.catalog, from, to, points)
}

// Activity returns the requests running in a store, at so many times spread evenly over a span.
func Activity(store *model.Store, catalog *model.Catalog, from, to time.Time, points int) []float64 {
	span := max(to.Sub(from), time.Second)
	question := model.Question{At: to, Range: span, Columns: []model.Column{catalog.MustColumn("running")}}
	chart := store.Chart(model.ChartQuestion{Question: question, Points: points})
	line, activity := chart.Lines[0].Points, make([]float64, points)
	for i := range activity {
		at := from.Add(span / time.Duration(points) * time.Duration(i+1))
		activity[i] = line[min(max(int((at.Sub(chart.From)+chart.Step-1)/chart.Step), 0), len(line)-1)]
	}
	return activity
}

// Now is the time by the clock that dates the samples.
func (m *Monitor) Now() time.Time { return m.now() }

// Snapshot answers a question.
func (m *Monitor) Snapshot(q model.Question) model.Snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.store.Snapshot(q)
}

// Chart answers a question about a range.
func (m *Monitor) Chart(q model.ChartQuestion) model.Chart {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.store.Chart(q)
}

// Heatmap answers a question about a distribution over a range.
func (m *Monitor) Heatmap(q model.ChartQuestion) model.Heatmap {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.store.Heatmap(q)
}

// Page returns an instance's raw series at a time.
func (m *Monitor) Page(id string, at time.Time) model.Page {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.store.Page(id, at)
}

// SeriesChart answers a question about one raw series.
func (m *Monitor) SeriesChart(q model.ChartQuestion, series model.Series) model.Chart {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.store.SeriesChart(q, series)
}

// Settled reports whether every target has two samples or has failed.
func (m *Monitor) Settled() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.store.Settled()
}
