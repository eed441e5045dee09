// Package scrape turns targets into samples: one loop for each target, HTTP, and the readers of pages.
package scrape

import (
	"context"
	"crypto/tls"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/llmtop/llmtop/model"
)

// Options say how a pool scrapes. The first four must be set.
type Options struct {
	Catalog  *model.Catalog
	Interval time.Duration
	Timeout  time.Duration    // for one scrape
	Now      func() time.Time // dates the samples

	Token     func() string // gives the bearer token for each request
	Header    http.Header
	TLS       *tls.Config
	Transport http.RoundTripper // stands in for the network

	Extend func(Endpoint) Extender // if set, it is called once for each target that has an endpoint
}

// Pool scrapes a list of targets.
type Pool struct {
	options    Options
	fetcher    *fetcher
	finders    []*finder
	feeds      []Feed
	amend      func(model.Target) model.Target
	localPorts atomic.Pointer[[]int]
	scrapers   []*scraper
	pace       atomic.Pointer[pace]
	strain     strain
	rooms      *rooms
	fileLimit  int64
	keepers    chan struct{} // holds a token for each loop that keeps its connection open
}

// pace is an interval, for as long as it is in force.
type pace struct {
	asked    time.Duration
	interval time.Duration // longer, while this machine cannot keep up
	changed  chan struct{}
}

func newPace(asked, interval time.Duration) *pace {
	return &pace{asked: asked, interval: interval, changed: make(chan struct{})}
}

// NewPool prepares to scrape targets.
func NewPool(targets []Target, o Options) *Pool {
	p := &Pool{options: o, fetcher: newFetcher(o), rooms: newRooms(allowedMemory()), fileLimit: openFileLimit()}
	p.keepers = make(chan struct{}, mostKept(p.fileLimit))
	p.pace.Store(newPace(o.Interval, o.Interval))
	for _, t := range targets {
		p.scrapers = append(p.scrapers, p.newScraper(t))
	}
	p.noteLocalPorts(nil)
	return p
}

func (p *Pool) newScraper(t Target) *scraper {
	s := &scraper{fetcher: *p.fetcherFor(t), pool: p, target: t, place: place{rooms: p.rooms}}
	if p.options.Extend != nil && t.HasEndpoint() {
		s.extend = p.options.Extend(Endpoint{fetcher: new(s.fetcher), metrics: t.url})
	}
	return s
}

// stateSample gives a target's state and nothing else.
func (p *Pool) stateSample(about model.Target, state model.State) model.Sample {
	now := p.options.Now()
	return model.Sample{Target: about, Start: now, End: now, Interval: p.Interval(), State: state}
}

// Interval is the time between two scrapes of a target. It is longer than was asked for while this machine cannot keep up.
func (p *Pool) Interval() time.Duration { return p.pace.Load().interval }

// SetInterval changes the interval. A shorter one applies at once, a longer one after the next scrape.
func (p *Pool) SetInterval(interval time.Duration) {
	before := p.pace.Swap(newPace(interval, interval))
	close(before.changed)
}

// Announce delivers, in order, a sample for each target that says that its first scrape is under way.
func (p *Pool) Announce(deliver func(model.Sample)) {
	for _, s := range p.scrapers {
		deliver(p.stateSample(s.target.about, model.Starting))
	}
	for _, f := range p.finders {
		if f.name != "" {
			deliver(p.status(f, model.Starting, ""))
		}
	}
}

// ScrapeEach scrapes every target once, in order.
func (p *Pool) ScrapeEach(ctx context.Context, deliver func(model.Sample)) {
	for _, s := range p.scrapers {
		sample, _ := s.scrape(ctx)
		deliver(sample)
	}
}

// Amend has Run pass each sample's target through a function, which many goroutines call. It must come before Run.
func (p *Pool) Amend(amend func(model.Target) model.Target) { p.amend = amend }

func (p *Pool) amending(deliver func(model.Sample)) func(model.Sample) {
	if p.amend == nil {
		return deliver
	}
	return func(sample model.Sample) {
		sample.Target = p.amend(sample.Target)
		deliver(sample)
	}
}

// Run scrapes until ctx ends. It calls deliver from many goroutines, and a sample's Values hold only during the call.
func (p *Pool) Run(ctx context.Context, deliver func(model.Sample)) {
	deliver = p.amending(deliver)
	count := len(p.scrapers)
	r := &roster{pool: p, deliver: deliver, began: time.Now(), running: map[string]*entry{}}
	for i, s := range p.scrapers {
		l := &loop{scraper: s, began: r.began, phase: float64(i) / float64(count)}
		due := r.began.Add(p.firstDelay(i, count))
		r.loops.Go(func() { l.run(ctx, due, deliver) })
	}
	for _, f := range p.finders {
		update := func(targets []Target, err error) { r.update(ctx, f, targets, err) }
		r.loops.Go(func() { f.find(ctx, update) })
	}
	for _, feed := range p.feeds {
		r.loops.Go(func() { feed(ctx, p.Interval, deliver) })
	}
	governing, stop := context.WithCancel(ctx)
	defer stop()
	go p.govern(governing)
	r.loops.Wait()
	p.fetcher.client.CloseIdleConnections()
}

// firstDelay is how long the i-th of some targets waits for its first scrape.
// First scrapes follow one another closely, so that the first figures come soon.
func (p *Pool) firstDelay(i, count int) time.Duration {
	spacing := min(time.Millisecond, p.Interval()/time.Duration(count))
	return time.Duration(i) * spacing
}
