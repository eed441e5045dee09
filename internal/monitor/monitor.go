// Package monitor runs sources into the model, and answers questions about it from any goroutine.
package monitor

import (
	"context"
	"sync"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// Monitor watches a list of targets.
type Monitor struct {
	*scrape.Pool
	clock *clock

	mu    sync.Mutex
	store *model.Store
}

// New prepares to watch targets, with a history of at most historyBytes. It sets the options' clock.
func New(targets []scrape.Target, options scrape.Options, historyBytes int) *Monitor {
	m := &Monitor{clock: newClock(), store: model.NewStore(options.Catalog, historyBytes)}
	options.Now = m.Now
	m.Pool = scrape.NewPool(targets, options)
	return m
}

// Start lists the targets as starting, unless they have a past already, and scrapes them until ctx ends.
func (m *Monitor) Start(ctx context.Context) {
	if len(m.Snapshot(model.Question{At: m.Now(), Columns: []model.Column{}}).Targets) == 0 {
		m.Announce(m.Add)
	}
	go m.Run(ctx, m.Add)
}

// Add takes in a sample.
func (m *Monitor) Add(sample model.Sample) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.store.Add(sample)
}

// Now is the time by the clock that dates the samples.
func (m *Monitor) Now() time.Time { return m.clock.now() }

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
