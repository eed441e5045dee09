package scrape

import (
	"cmp"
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

// Failure is an error with which a finder, a source or a transport sets a target's state and the words that go with it.
func Failure(state model.State, cause string) error { return &failure{state: state, cause: cause} }

// Feed gives samples of targets that something else scrapes, until ctx ends.
type Feed func(ctx context.Context, interval func() time.Duration, deliver func(model.Sample))

type finder struct {
	name  string
	find  Finder
	found []Target
	shown failure // what was last said of it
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
	now := p.options.Now()
	return model.Sample{Target: model.Target{ID: f.name, URL: f.name, DevicesOnly: true}, Start: now, End: now, Interval: p.Interval(), State: state, Cause: cause}
}

// roster keeps one loop running for each target that the pool was given or has found.
type roster struct {
	pool    *Pool
	deliver func(model.Sample)
	began   time.Time
	loops   sync.WaitGroup

	mu      sync.Mutex
	running map[string]*entry // those that were found, by id
	started int
}

type entry struct {
	target Target
	stop   func() // returns once its loop has ended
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
	said, isFailure := errors.AsType[*failure](err)
	if err == nil || isFailure && said.state == model.Pending {
		f.found = targets
		r.reconcile(ctx)
	}
	switch {
	case isFailure:
	case errors.Is(err, ErrDenied):
		said = &failure{state: model.Denied, cause: err.Error()}
	case err != nil:
		said = &failure{state: model.Down, cause: err.Error()}
	case len(targets) == 0:
		said = &failure{state: model.Pending, cause: "it finds no server yet, and keeps looking"}
	default:
		said = &failure{state: model.Removed}
	}
	if f.name != "" && *said != f.shown {
		f.shown = *said
		r.deliver(r.pool.status(f, said.state, said.cause))
	}
}

// reconcile starts and stops loops. A target that is named twice, by id or by address, counts once.
func (r *roster) reconcile(ctx context.Context) {
	taken := map[string]bool{}
	take := func(t Target) (free bool) {
		free = !taken["id "+t.ID()] && !taken[t.address()]
		if free {
			taken["id "+t.ID()], taken[t.address()] = true, true
		}
		return free
	}
	for _, s := range r.pool.scrapers {
		take(s.target)
	}
	var wanted []Target
	ids := map[string]bool{}
	for _, f := range r.pool.finders {
		for _, t := range f.found {
			if take(t) {
				wanted, ids[t.ID()] = append(wanted, t), true
			}
		}
	}
	for id, e := range r.running {
		if !ids[id] {
			e.stop()
			delete(r.running, id)
			r.deliver(r.pool.bare(e.target, model.Removed))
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
		if t.pending == "" && (e == nil || e.target.pending != "") {
			r.deliver(r.pool.bare(t, model.Starting))
		}
		r.start(ctx, t, time.Duration(i)*min(firstSpacing, r.pool.Interval()/time.Duration(len(wanted))))
	}
	r.pool.noteLocalPorts(wanted)
}

func (r *roster) start(ctx context.Context, t Target, delay time.Duration) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	r.started++
	// Multiples of the golden ratio spread over the interval however many there will be.
	l := &loop{scraper: r.pool.newScraper(t), began: r.began, phase: math.Mod(float64(r.started)*math.Phi, 1)}
	r.running[t.ID()] = &entry{t, func() { cancel(); <-ended }}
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
	slices.SortFunc(ports, cmp.Compare)
	p.localPorts.Store(new(slices.Compact(ports)))
}

// LocalPorts lists the ports of the targets that are now on this machine.
func (p *Pool) LocalPorts() []int { return *p.localPorts.Load() }
