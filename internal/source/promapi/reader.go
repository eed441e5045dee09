package promapi

import (
	"context"
	"maps"
	"slices"

	"github.com/llmtop/llmtop/model"
)

const (
	pointsASlice   = 1 << 20 // some 25 MB of JSON
	mostSliceSteps = 2000    // Prometheus allows 11,000
	narrowestSlice = 1e3
)

// reader goes through the server's data in slices of time.
type reader struct {
	client
	start    int64
	covered  int64 // it has read up to this time
	step     int64 // 0 to read every scrape
	patience int64 // how long a page that may be partial is held back, at most
	width    int64 // of the next slice
	widest   int64 // that a slice may be; it shrinks when one is refused

	groups     map[string]*group  // by engine
	targets    map[string]*target // by the key of their up series
	holders    map[string]*target // by ID: the latest to have had a sample
	delivered  bool               // any sample
	closeLooks int                // so far, of mostCloseLooks
}

func (s *Server) newReader(start, step, patience int64) *reader {
	return &reader{
		client:   client{Server: s},
		start:    start,
		covered:  start,
		step:     step,
		patience: patience,
		widest:   mostSliceSteps * max(step, narrowestSlice),
		groups:   map[string]*group{},
		targets:  map[string]*target{},
		holders:  map[string]*target{},
	}
}

// next reads the next slice, which ends at a time or before. A slice that is refused is halved.
func (r *reader) next(ctx context.Context, until int64) ([]model.Sample, error) {
	const mostTimeouts = 3
	unit := max(r.step, narrowestSlice)
	if r.width == 0 {
		r.width = unit * int64(max(pointsASlice/max(r.seriesCount(), 1), 1))
	}
	timeouts := 0
	for {
		from := r.covered
		to := min(from+min(r.width, r.widest), until)
		r.points = 0
		found, err := r.read(ctx, from, to)
		if err == nil {
			wasFullWidth := to-from >= r.width
			if wasFullWidth || r.points > pointsASlice {
				fitting := (to - from) * pointsASlice / int64(r.points+1)
				r.width = max(min(2*r.width, fitting), unit)
			}
			r.covered = to
			return r.take(found, from, to), nil
		}
		f := explain(err)
		if f.timedOut {
			timeouts++
		}
		if !f.tooMuch || to-from <= unit || timeouts == mostTimeouts {
			return nil, err
		}
		r.width = max((to-from)/2, unit)
		if !f.timedOut { // a limit stays, and a busy spell passes
			r.widest = r.width
		}
	}
}

func (r *reader) read(ctx context.Context, from, to int64) (all []*scraped, err error) {
	for _, engine := range slices.Sorted(maps.Keys(r.groups)) {
		var found []*scraped
		g := r.groups[engine]
		if r.step > 0 {
			found, err = r.readSteps(ctx, g, from, to)
		} else {
			found, err = r.readScrapes(ctx, g, oneOf("job", g.jobs), from, to, r.doneWith)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (r *reader) doneWith(key string) int64 {
	if t := r.targets[key]; t != nil {
		return t.done
	}
	return r.start - 1
}

func (r *reader) seriesCount() (count int) {
	for _, g := range r.groups {
		count += g.series
	}
	return count
}

// nothingFound says why there has been no sample, unless there has, or one is about to come.
func (r *reader) nothingFound() error {
	if r.delivered {
		return nil
	}
	for _, t := range r.targets {
		if t.known {
			return nil
		}
	}
	f := &failure{state: model.NoMetrics}
	switch {
	case len(r.groups) > 0:
		f.cause = "it has known series, but no scrapes of them; llmtop needs each target's up series too, with the same job and instance"
	case len(r.matchers) > 0:
		f.cause = "nothing that llmtop knows matches " + model.Printable(selector(r.matchers...)) + " in this time; " +
			"check the labels on the server's Targets page, or drop match"
	default:
		f.cause = "it has no series of an engine or exporter that llmtop knows in this time; check that it scrapes them, on its Targets page"
	}
	return f
}
