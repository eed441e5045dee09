package scrape

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/llmtop/llmtop/internal/text/secret"
	"github.com/llmtop/llmtop/model"
)

// Finder finds targets until ctx ends. Each update gives the whole list. With an error
// the last list stays, and the error is shown: as down, unless it is a Failure or wraps ErrDenied.
type Finder func(ctx context.Context, update func(targets []Target, err error))

// ErrDenied marks a finder's error as a missing permission.
var ErrDenied = errors.New("denied")

// Failure is an error with which a finder, a source or a transport sets a target's state and cause.
func Failure(state model.State, cause string) error { return &failure{state: state, cause: cause} }

// Despite marks a finder's error as one in spite of which the update's list holds. It returns nil for nil.
func Despite(err error) error {
	if err == nil {
		return nil
	}
	return despite{err}
}

type despite struct{ error }

func (d despite) Unwrap() error { return d.error }

// Feed gives samples of targets that something else scrapes, until ctx ends.
type Feed func(ctx context.Context, interval func() time.Duration, deliver func(model.Sample))

type finder struct {
	name  string
	find  Finder
	found []Target
	shown failure // its last status
}

// Find adds a finder, before Announce and Run. Its troubles show as a target of that name, unless the name is empty.
func (p *Pool) Find(name string, find Finder) {
	shown := secret.Text(name, secret.Known{Addresses: []string{name}})
	p.finders = append(p.finders, &finder{name: model.Printable(shown), find: find})
}

// Follow adds a feed, before Run.
func (p *Pool) Follow(feed Feed) { p.feeds = append(p.feeds, feed) }

// status is a sample that tells how a finder is doing. It holds until the next.
func (p *Pool) status(f *finder, state model.State, cause string) model.Sample {
	sample := p.stateSample(model.Target{ID: f.name, URL: f.name, DevicesOnly: true}, state)
	sample.Cause = cause
	return sample
}

// roster keeps one loop running for each target that the pool was given or has found.
type roster struct {
	pool    *Pool
	deliver func(model.Sample)
	began   time.Time
	loops   sync.WaitGroup

	mu      sync.Mutex
	running map[string]*entry // those that were found, by id
	started int               // loops so far
}

type entry struct {
	target Target
	stop   func() // returns once its loop has ended, and gives back the room of its page
}

func (r *roster) update(ctx context.Context, f *finder, targets []Target, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	if len(targets) > MostTargets {
		err = fmt.Errorf("it finds %d targets, which is over the limit of 20,000; narrow it", len(targets))
	}
	status := finderStatus(targets, err)
	_, listHolds := errors.AsType[despite](err)
	if err == nil || listHolds || status.state == model.Pending { // a finder that is pending has found nothing, and has not failed
		f.found = targets
		r.reconcile(ctx)
	}
	if f.name != "" && status != f.shown {
		f.shown = status
		r.deliver(r.pool.status(f, status.state, status.cause))
	}
}

func finderStatus(targets []Target, err error) failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return *known
	}
	switch {
	case errors.Is(err, ErrDenied):
		return failure{state: model.Denied, cause: err.Error()}
	case err != nil:
		return failure{state: model.Down, cause: err.Error()}
	case len(targets) == 0:
		return failure{state: model.Pending, cause: "it finds no server yet, and keeps looking"}
	}
	return failure{state: model.Removed} // a finder that works has no row
}

// foundTargets lists what the finders have found. A target that is also given, or found twice by id or by address, counts once.
func (p *Pool) foundTargets() []Target {
	ids := map[string]bool{}
	addresses := map[string]bool{}
	take := func(t Target) (isNew bool) {
		if ids[t.ID()] || addresses[t.address()] {
			return false
		}
		ids[t.ID()] = true
		addresses[t.address()] = true
		return true
	}
	for _, s := range p.scrapers {
		take(s.target)
	}
	var found []Target
	for _, f := range p.finders {
		for _, t := range f.found {
			if take(t) {
				found = append(found, t)
			}
		}
	}
	return found
}

// reconcile stops the loops of the targets that have gone, and starts those of the new and the changed.
func (r *roster) reconcile(ctx context.Context) {
	wanted := r.pool.foundTargets()
	ids := map[string]bool{}
	for _, t := range wanted {
		ids[t.ID()] = true
	}
	for id, e := range r.running {
		if !ids[id] {
			e.stop()
			delete(r.running, id)
			r.deliver(r.pool.stateSample(e.target.about, model.Removed))
		}
	}
	for i, t := range wanted {
		e := r.running[t.ID()]
		if e != nil && e.target.same(t) {
			continue
		}
		if e != nil {
			e.stop()
		}
		wasScraped := e != nil && e.target.pending == ""
		if t.pending == "" && !wasScraped {
			r.deliver(r.pool.stateSample(t.about, model.Starting))
		}
		r.start(ctx, t, r.pool.firstDelay(i, len(wanted)))
	}
	r.pool.noteLocalPorts(wanted)
}

func (r *roster) start(ctx context.Context, t Target, delay time.Duration) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	r.started++
	// Multiples of the golden ratio spread over the interval however many there will be.
	phase := math.Mod(float64(r.started)*math.Phi, 1)
	l := &loop{scraper: r.pool.newScraper(t), began: r.began, phase: phase}
	stop := func() {
		cancel()
		<-ended
		l.place.leave()
	}
	r.running[t.ID()] = &entry{target: t, stop: stop}
	r.loops.Go(func() {
		defer close(ended)
		l.run(ctx, time.Now().Add(delay), r.deliver)
	})
}

func (p *Pool) noteLocalPorts(found []Target) {
	var ports []int
	for _, s := range p.scrapers {
		found = append(found, s.target)
	}
	for _, t := range found {
		if t.about.Local && t.url != nil {
			ports = append(ports, t.about.Port)
		}
	}
	slices.Sort(ports)
	p.localPorts.Store(new(slices.Compact(ports)))
}

// LocalPorts lists the ports of the targets that are now on this machine.
func (p *Pool) LocalPorts() []int { return *p.localPorts.Load() }
