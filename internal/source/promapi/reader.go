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
	start, covered int64 // it has read from the one to the other
	step           int64 // 0 to read every scrape
	patience       int64 // how long a page that may be partial is held back, at most
	width, widest  int64 // of the next slice, and of any since one was refused

	groups     map[string]*group  // by engine
	targets    map[string]*target // by the key of their up series
	holders    map[string]*target // by ID: the latest to have had a sample
	delivered  bool
	closeLooks int
}

func (s *Server) newReader(start, step, patience int64) *reader {
	return &reader{
		client: client{Server: s}, start: start, covered: start, step: step, patience: patience,
		widest: mostSliceSteps * max(step, narrowestSlice),
		groups: map[string]*group{}, targets: map[string]*target{}, holders: map[string]*target{},
	}
}

// next reads the next slice, which ends at a time or before. A slice that is refused is halved.
func (r *reader) next(ctx context.Context, until int64) ([]model.Sample, error) {
	const mostTimeouts = 3
	unit := max(r.step, narrowestSlice)
	if r.width == 0 {
		r.width = unit * int64(max(pointsASlice/max(r.seriesCount(), 1), 1))
	}
	for timeouts := 0; ; {
		from, to := r.covered, min(r.covered+min(r.width, r.widest), until)
		r.points = 0
		found, err := r.read(ctx, from, to)
		if err == nil {
			if to-from >= r.width || r.points > pointsASlice {
				r.width = max(min(2*r.width, (to-from)*pointsASlice/int64(r.points+1)), unit)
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
		if r.width = max((to-from)/2, unit); !f.timedOut { // a limit stays, and a busy spell passes
			r.widest = r.width
		}
	}
}

func (r *reader) read(ctx context.Context, from, to int64) (all []*scraped, err error) {
	for _, engine := range slices.Sorted(maps.Keys(r.groups)) {
		var found []*scraped
		if g := r.groups[engine]; r.step > 0 {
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
	if r.delivered || slices.ContainsFunc(slices.Collect(maps.Values(r.targets)), func(t *target) bool { return t.known }) {
		return nil
	}
	f := &failure{state: model.NoMetrics}
	switch {
	case len(r.groups) > 0:
		f.cause = "it has known series, but no scrapes of them; llmtop needs each target's up series too, with the same job and instance"
	case len(r.matchers) > 0:
		f.cause = "nothing that llmtop knows matches " + model.Printable(selector(r.matchers...)) + " in this time; check the labels on the server's Targets page, or drop match"
	default:
		f.cause = "it has no series of an engine or exporter that llmtop knows in this time; check that it scrapes them, on its Targets page"
	}
	return f
}
