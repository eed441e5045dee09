// Package diagnose names the causes of trouble. Its rules look only at snapshots, on a tick and over
// windows of their own, so they find the same live, in a replay and in a report.
package diagnose

import (
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

const (
	// Tick is the time between examinations. Each is set off by a sample, so no clock is needed.
	Tick = 2 * time.Second
	// window is the span of the figures that the built-in rules see.
	window = 10 * time.Second
	// After a longer silence nobody was looking, and what was known no longer holds.
	longestSilence = 3 * time.Minute
)

// Options add the user's own checks to the built-in ones.
type Options struct {
	Objectives []model.Objective
	Alerts     []Alert
	// OnChange is told of each finding as it fires and clears, from within Add. It may be nil.
	OnChange func(Change)
}

// Change is a finding that has fired, grown worse or cleared.
type Change struct {
	model.Finding
	Firing    bool
	At        time.Time
	Of        model.Instance // as last seen; zero if the finding is not an instance's
	Simulated bool
}

// Store is a model.Store whose snapshots and events have findings.
type Store struct {
	*model.Store
	options  Options
	catalog  *model.Catalog
	columns  columns
	examined time.Time
	patients map[string]*patient
	tracker  tracker
}

// New examines the samples that a store is given from now on, through the Store that is returned.
func New(store *model.Store, catalog *model.Catalog, o Options) *Store {
	return &Store{Store: store, options: o, catalog: catalog, columns: newColumns(catalog), patients: map[string]*patient{}, tracker: tracker{watches: map[key]*watch{}}}
}

// Add takes in a sample. The first of each tick sets off an examination.
func (s *Store) Add(sample model.Sample) {
	s.Store.Add(sample)
	at := time.UnixMilli(sample.End.UnixMilli())
	if sample.Saved || !at.Truncate(Tick).After(s.examined) {
		return
	}
	if at.Sub(s.examined) > max(longestSilence, 3*sample.Interval) {
		s.announce(s.tracker.closeAll(s.examined.Add(time.Millisecond)), false)
		clear(s.patients)
	}
	s.examined = at
	s.examine(at)
}

// Snapshot answers a question, with the findings of that time.
func (s *Store) Snapshot(q model.Question) model.Snapshot {
	snap := s.Store.Snapshot(q)
	if q.From.IsZero() && q.At.Sub(s.examined) < longestSilence {
		snap.SetFindings(s.tracker.findingsAt(q.At), len(q.Scope) == 0)
	}
	return snap
}

func (s *Store) examine(at time.Time) {
	snap := s.Store.Snapshot(model.Question{At: at, Window: window, RateWindow: window, Columns: s.columns.all})
	patients := s.admit(&snap)
	var signs []sign
	for _, p := range patients {
		signs = append(signs, p.signs(&s.tracker)...)
	}
	signs = append(signs, exporterSigns(&snap, s.patients)...)
	signs = append(signs, s.gpuSigns(&snap)...)
	signs = append(signs, s.ownSigns(at)...)
	s.announce(s.tracker.update(signs, at), snap.Simulated)
	for _, p := range patients {
		p.remember()
	}
	for id, p := range s.patients {
		if !p.at.Equal(at) {
			delete(s.patients, id)
		}
	}
}

// The store has events of its own for these.
var toldByTheStore = []string{"down", "unreadable", "restarted"}

func (s *Store) announce(changes []Change, simulated bool) {
	for _, c := range changes {
		e := model.Event{Time: c.At, Kind: model.Found, Instance: c.Instance, Cause: c.Summary(), Lasted: c.At.Sub(c.Since), Finding: c.ID, Severity: c.Severity, Advice: c.Advice}
		if !c.Firing {
			e.Kind, e.Cause, e.Advice = model.Cleared, c.Title, ""
		}
		if !slices.Contains(toldByTheStore, c.ID) {
			s.Note(e)
		}
		if p := s.patients[c.Instance]; p != nil {
			c.Of = *p.Instance
		}
		if c.Simulated = simulated; s.options.OnChange != nil {
			s.options.OnChange(c)
		}
	}
}
