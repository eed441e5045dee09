package record

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

const (
	// The model takes no increases across a silence longer than this, or than a few intervals.
	longestBridge      = 30 * time.Second
	intervalsUntilSlow = 3
	// For this many pages after a restart, the model looks for signs of a load balancer.
	// It must see the same pages in thinned samples to come to the same verdict.
	pagesWatched = 30
)

// thinner reduces each target's samples in a chunk to one, but for those around which something changed.
type thinner struct {
	runs    []*run          // of this chunk, in the order of their first samples
	byID    map[string]*run // also of the chunk before
	speller speller         // of this chunk
}

// run is one target's place in the thinning.
type run struct {
	kept    []spelled // of this chunk
	last    model.Sample
	lastUp  time.Time
	counts  []bool // for each series of last
	watched int    // pages still to be kept one by one

	// The open span, which ends with last.
	samples, scrapes      int
	start                 time.Time
	means, weights, peaks []float64
}

// add takes a target's next sample, with the events that it caused. It reports whether the sample is kept as it is.
func (t *thinner) add(s model.Sample, events []model.Event) (alone bool) {
	r := t.byID[s.Target.ID]
	if r == nil {
		r = &run{}
		t.byID[s.Target.ID] = r
	}
	if r.isIdle() {
		t.runs = append(t.runs, r)
	}
	alone = r.watched > 0 || len(events) > 0 || r.breaksAt(s)
	r.watched = max(r.watched-1, 0)
	if slices.ContainsFunc(events, func(e model.Event) bool { return e.Kind == model.Restart }) {
		r.watched = pagesWatched
	}
	if alone {
		r.kept, r.samples = r.thinned(t.speller), 0
		endsGap := s.State == model.Up && !r.lastUp.IsZero() && r.unbridged(r.lastUp, s)
		if n := len(r.kept); n > 0 && endsGap {
			r.kept[n-1].Interval = r.last.Interval // a longer one would have the model bridge the gap
		}
		kept := Clone(s)
		kept.Interval = max(s.Interval, time.Minute)
		r.kept = append(r.kept, t.speller.spell(kept))
	} else {
		r.extend(s)
	}
	if s.Layout != r.last.Layout && s.Layout != nil {
		r.counts = r.counts[:0]
		for _, series := range s.Layout.Series() {
			r.counts = append(r.counts, series.Counts())
		}
	}
	r.last = copyInto(r.last, s)
	if s.State == model.Up {
		r.lastUp = s.End
	}
	return alone
}

func (r *run) isIdle() bool { return len(r.kept) == 0 && r.samples == 0 }

func (r *run) unbridged(since time.Time, s model.Sample) bool {
	return s.Start.Sub(since) > max(longestBridge, intervalsUntilSlow*r.last.Interval)
}

func (r *run) silentUntil(t time.Time) bool {
	return t.Sub(r.last.End) > intervalsUntilSlow*max(r.last.Interval, time.Second)
}

// breaksAt reports whether a sample differs from the last in a way that one thinned sample could not tell.
func (r *run) breaksAt(s model.Sample) bool {
	last := &r.last
	sameState := s.Target == last.Target && s.State == last.State && s.Cause == last.Cause
	samePage := s.Layout == last.Layout && len(s.Values) == len(last.Values) && s.Skipped == last.Skipped
	followsOn := !s.Saved && s.End.After(last.End) && !r.silentUntil(s.Start)
	if !sameState || !samePage || !followsOn {
		return true
	}
	for i, now := range s.Values {
		if was := last.Values[i]; now != was && r.counts[i] && counterBreaks(was, now) {
			return true
		}
	}
	return false
}

func counterBreaks(was, now float64) bool {
	const rounding = 1e-9 // several processes' shares are added up in no fixed order
	fell := was-now > rounding*math.Abs(now)
	return fell || isFinite(was) != isFinite(now)
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func (r *run) extend(s model.Sample) {
	if r.samples == 0 {
		n := len(s.Values)
		r.start, r.scrapes = r.last.End, 0
		r.means, r.weights, r.peaks = make([]float64, n), make([]float64, n), make([]float64, n)
	}
	scrapes, means, peaks := 1, s.Values, s.Values
	if s.Scrapes > 1 {
		scrapes = s.Scrapes
		if s.State == model.Up {
			means, peaks = s.Means, s.Peaks
		}
	}
	r.samples, r.scrapes = r.samples+1, r.scrapes+scrapes
	for i := range s.Values {
		if r.counts[i] || !isFinite(means[i]) {
			continue
		}
		if r.weights[i] == 0 {
			r.peaks[i] = peaks[i]
		}
		// A running mean, so that a constant stays exactly itself.
		r.weights[i] += float64(scrapes)
		r.means[i] += (means[i] - r.means[i]) * (float64(scrapes) / r.weights[i])
		r.peaks[i] = max(r.peaks[i], peaks[i])
	}
}

// thinned returns the samples kept so far, and one for the open span.
func (r *run) thinned(known speller) []spelled {
	if r.samples == 0 {
		return r.kept
	}
	s := Clone(r.last)
	s.Interval = max(s.Interval, time.Minute)
	if r.samples > 1 {
		s.Start, s.Scrapes = r.start, r.scrapes
		s.Means, s.Peaks = slices.Clone(s.Values), slices.Clone(s.Values)
		for i, weight := range r.weights {
			if weight > 0 {
				s.Means[i], s.Peaks[i] = r.means[i], r.peaks[i]
			}
		}
	}
	return append(r.kept, known.spell(s))
}

// samples returns the chunk's thinned samples so far, in order. Until is when the next sample of any target ends.
func (t *thinner) samples(until time.Time) (all []spelled) {
	for _, r := range t.runs {
		all = append(all, r.thinned(t.speller)...)
		if r.silentUntil(until) {
			all[len(all)-1].Interval = r.last.Interval // a silence has begun, and may be too long to bridge
		}
	}
	slices.SortStableFunc(all, func(a, b spelled) int { return byEnd(a.Sample, b.Sample) })
	return all
}

// nextChunk forgets the samples kept, and the targets that gave none.
func (t *thinner) nextChunk(until time.Time) {
	maps.DeleteFunc(t.byID, func(_ string, r *run) bool { return r.isIdle() })
	for _, r := range t.runs {
		r.kept, r.samples = nil, 0
		if r.silentUntil(until) {
			r.watched = max(r.watched, 1)
		}
	}
	t.runs = nil
	t.speller = speller{}
}
