// Package promapi reads samples from Prometheus, or from anything with its query API.
//
// A survey finds the jobs worth reading. Their series are then read in slices of time,
// and put together again into the pages that were scraped, one for each point of up.
package promapi

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// Server is a query API, and the part of its data that a target selects.
type Server struct {
	address
	about   model.Target
	options scrape.Options
	known   []string // every series name that an engine file uses
	http    *http.Client
	now     func() time.Time
	sleep   func(context.Context, time.Duration) (completed bool)

	mu       sync.Mutex
	err      error
	warnings []string
}

// New checks a target such as prom+http://host:9090/prefix?match={job="vllm"}. It asks the server nothing.
func New(text string, o scrape.Options) (*Server, error) {
	a, err := parseAddress(text)
	if err != nil {
		return nil, err
	}
	o.Timeout = cmp.Or(o.Timeout, 10*time.Second)
	if o.Now == nil {
		o.Now = time.Now
	}
	return &Server{
		address: a,
		about:   a.target(),
		options: o,
		known:   o.Catalog.SeriesNames(),
		http:    newHTTPClient(o),
		now:     o.Now,
		sleep:   sleep,
	}, nil
}

// Range yields the samples of a past range in order of End, and tells progress, if not nil, the share done.
// A range of more than an hour comes at a coarser step. The server's own target is not among the samples.
func (s *Server) Range(ctx context.Context, from, to time.Time, progress func(float64)) iter.Seq[model.Sample] {
	return func(yield func(model.Sample) bool) {
		defer s.http.CloseIdleConnections()
		start := from.UnixMilli()
		end := min(to.UnixMilli(), s.now().UnixMilli())
		r := s.newReader(start, stepFor(end-start), settlingTime)
		err := r.yieldUntil(ctx, end, progress, yield)
		if err != nil {
			err = fmt.Errorf("%s: %w", s.about.URL, cmp.Or(ctx.Err(), err))
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.err = err
		s.warnings = r.warned
	}
}

// stepFor gives a range a couple of thousand samples a target, or every scrape if it is short.
func stepFor(span int64) int64 {
	const (
		longestInFull = 3600e3 + 5*60e3 // an hour, and a run-up to it
		mostSteps     = 2000
		finest        = 15e3
	)
	if span <= longestInFull {
		return 0
	}
	return (span/mostSteps/finest + 1) * finest
}

func (r *reader) yieldUntil(ctx context.Context, end int64, progress func(float64), yield func(model.Sample) bool) error {
	if err := r.survey(ctx, min(r.start, end), end); err != nil {
		return err
	}
	var latest time.Time
	for r.covered < end && len(r.groups) > 0 {
		samples, err := r.next(ctx, end)
		if err != nil {
			return err
		}
		for _, sample := range samples {
			if sample.End.Before(latest) {
				continue // it reached the store late; its counts are in its target's next
			}
			latest = sample.End
			if !yield(sample) {
				return nil
			}
		}
		if progress != nil {
			progress(float64(r.covered-r.start) / float64(end-r.start))
		}
	}
	return r.nothingFound()
}

// Err says why the last Range ended early or found nothing.
func (s *Server) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Warnings lists what the server warned of during the last Range.
func (s *Server) Warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.warnings)
}

func sleep(ctx context.Context, d time.Duration) (completed bool) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
