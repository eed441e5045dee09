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
	localPorts atomic.Pointer[[]int]
	scrapers   []*scraper
	pace       atomic.Pointer[pace]
	strain     strain
	fileLimit  int64
	spare      atomic.Int64 // how many more connections may be kept open
}

// pace is an interval, for as long as it is in force.
type pace struct {
	asked    time.Duration
	interval time.Duration // longer, while this machine cannot keep up
	changed  chan struct{}
}

// NewPool prepares to scrape targets.
func NewPool(targets []Target, o Options) *Pool {
	p := &Pool{options: o, fetcher: &fetcher{o, newClient(o)}, fileLimit: openFileLimit()}
	p.spare.Store(mostKept(p.fileLimit))
	p.pace.Store(&pace{o.Interval, o.Interval, make(chan struct{})})
	for _, t := range targets {
		p.scrapers = append(p.scrapers, p.newScraper(t))
	}
	p.noteLocalPorts(nil)
	return p
}

func (p *Pool) newScraper(t Target) *scraper {
	s := &scraper{general: p.fetcherFor(t), pool: p, target: t}
	s.fetcher = s.general.direct(&p.spare)
	if p.options.Extend != nil && t.HasEndpoint() {
		s.extend = p.options.Extend(Endpoint{s.general, t.url})
	}
	return s
}

// bare is a sample that gives a target's state and nothing else.
func (p *Pool) bare(t Target, state model.State) model.Sample {
	now := p.options.Now()
	return model.Sample{Target: t.about, Start: now, End: now, Interval: p.Interval(), State: state}
}

// Interval is the time between two scrapes of a target. It is longer than was asked for while this machine cannot keep up.
func (p *Pool) Interval() time.Duration { return p.pace.Load().interval }

// SetInterval changes the interval. A shorter one applies at once, a longer one after the next scrape.
func (p *Pool) SetInterval(interval time.Duration) {
	close(p.pace.Swap(&pace{interval, interval, make(chan struct{})}).changed)
}

// Announce delivers, in order, a sample for each target that says that its first scrape is under way.
func (p *Pool) Announce(deliver func(model.Sample)) {
	for _, s := range p.scrapers {
		deliver(p.bare(s.target, model.Starting))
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

// Run scrapes until ctx ends. It calls deliver from many goroutines, and a sample's Values hold only during the call.
func (p *Pool) Run(ctx context.Context, deliver func(model.Sample)) {
	count := time.Duration(max(len(p.scrapers), 1))
	r := &roster{pool: p, deliver: deliver, began: time.Now(), running: map[string]*entry{}}
	for i, s := range p.scrapers {
		l := &loop{scraper: s, began: r.began, phase: float64(i) / float64(count)}
		r.loops.Go(func() { l.run(ctx, r.began.Add(time.Duration(i)*min(firstSpacing, p.Interval()/count)), deliver) })
	}
	for _, f := range p.finders {
		r.loops.Go(func() { f.find(ctx, func(targets []Target, err error) { r.update(ctx, f, targets, err) }) })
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

const (
	// First scrapes follow one another closely, so that the first figures come soon.
	firstSpacing = time.Millisecond
	// Later ones go in groups, which wakes the process less often and keeps the processor's caches warm.
	turnSpacing = 50 * time.Millisecond
)

// loop times the scrapes of one target.
type loop struct {
	*scraper
	began     time.Time
	phase     float64 // where in the interval its turn comes
	scrapes   int
	refusals  int // answers of 429 in a row
	lastStart time.Time
	restUntil time.Time
}

func (l *loop) run(ctx context.Context, due time.Time, deliver func(model.Sample)) {
	timer := time.NewTimer(time.Until(due))
	defer timer.Stop()
	defer l.disconnect()
	l.pool.strain.loops.Add(1)
	defer l.pool.strain.loops.Add(-1)
	pace := l.pool.pace.Load()
	for {
		select {
		case <-ctx.Done():
			return
		case <-pace.changed:
			pace = l.pool.pace.Load()
			if sooner := l.next(pace.interval); l.scrapes > 0 && sooner.Before(due) {
				due = sooner
			}
		case <-timer.C:
			l.lastStart = time.Now()
			sample, rest := l.scrape(ctx)
			if ctx.Err() != nil {
				return
			}
			l.backOff(sample, rest)
			scraped := time.Now()
			if deliver(sample); l.target.Saved() {
				return
			}
			l.pool.strain.note(l.lastStart.Sub(due) + time.Since(scraped))
			l.scrapes++
			due = l.next(sample.Interval)
		}
		timer.Reset(time.Until(due))
	}
}

// backOff leaves a slow server some time to itself, and one that refuses more each time.
func (l *loop) backOff(sample model.Sample, rest time.Duration) {
	const mostDoublings, longestBackOff = 5, 30 * time.Second
	took := time.Since(l.lastStart)
	if sample.State == model.Slow && took < l.pool.options.Timeout {
		l.refusals = min(l.refusals+1, mostDoublings)
		rest = max(rest, min(sample.Interval<<l.refusals, longestBackOff))
	} else {
		l.refusals = 0
	}
	if took > sample.Interval {
		rest = max(rest, min(took/4, 2*sample.Interval))
	}
	l.restUntil = time.Now().Add(rest)
}

// next is when the next scrape is due: one interval after the first, and from then on at the target's turn.
func (l *loop) next(interval time.Duration) time.Time {
	earliest := l.lastStart.Add(interval / 2)
	if l.scrapes == 1 {
		earliest = l.lastStart.Add(interval)
	}
	if l.restUntil.After(earliest) {
		earliest = l.restUntil
	}
	if l.scrapes == 1 {
		return earliest
	}
	turn := l.began.Add(time.Duration(l.phase * float64(interval)).Truncate(min(turnSpacing, interval/10)))
	return turn.Add((earliest.Sub(turn) + interval - 1) / interval * interval)
}
