package promapi

import (
	"cmp"
	"maps"
	"slices"

	"github.com/llmtop/llmtop/model"
)

const (
	// The pieces of a scrape reach a store within this time of one another.
	settlingTime = 10e3
	// And all of it within this time of the scrape.
	longestLag = 60e3

	defaultInterval     = 60e3 // Prometheus's
	intervalsUntilStale = 3
)

// take turns the scrapes of a slice into samples, in order of End.
func (r *reader) take(found []*scraped, from, to int64) (samples []model.Sample) {
	settled := r.now().UnixMilli() - r.patience
	// A target is stale only once others have gone on without it: the whole store may be running late.
	horizon := r.now().UnixMilli() - longestLag
	for _, s := range found {
		t := cmp.Or(r.targets[s.up.key], &target{labels: s.up.Labels, done: r.start - 1})
		t.noteScrapes(s.up.Points)
		t.known = t.known || len(s.series) > 0 && r.recognise(s.series, t.labels) != nil
		r.targets[s.up.key], horizon = t, max(horizon, t.newest-settlingTime)
	}
	byInstance := map[string][]*target{}
	for _, t := range r.targets {
		byInstance[t.labels["instance"]] = append(byInstance[t.labels["instance"]], t)
	}
	// Of two that follow one another under one ID, the earlier goes first.
	slices.SortStableFunc(found, func(a, b *scraped) int { return cmp.Compare(r.targets[a.up.key].first, r.targets[b.up.key].first) })
	for _, s := range found {
		t := r.targets[s.up.key]
		if !t.known {
			t.done = max(t.done, t.newest)
		}
		for i, p := range s.pages {
			if p.at <= t.done {
				continue
			}
			if t.mayBePartial(s.pages[i:], settled) {
				break
			}
			if t.about.ID == "" {
				t.identify(byInstance[t.labels["instance"]], r.about)
			}
			if r.isStale(t, p.at-settlingTime) && p.at > from {
				samples = append(samples, t.remove(from, r.intervalOf(t)))
			}
			r.holders[t.about.ID], r.delivered = t, true
			samples = append(samples, t.sample(p, r.intervalOf(t)))
		}
		if t.done >= t.newest && r.isStale(t, min(horizon, to)) {
			samples = append(samples, t.remove(from, r.intervalOf(t)))
		}
	}
	samples = append(samples, r.sweep(from, min(horizon, to))...)
	slices.SortStableFunc(samples, func(a, b model.Sample) int { return a.End.Compare(b.End) })
	return samples
}

// sweep removes the stale targets that the slice did not mention, and forgets those that no query can mention again.
func (r *reader) sweep(from, horizon int64) (samples []model.Sample) {
	for _, key := range slices.Sorted(maps.Keys(r.targets)) {
		t := r.targets[key]
		if t.newest >= from-longestLag {
			continue
		}
		if r.isStale(t, horizon) {
			samples = append(samples, t.remove(from, r.intervalOf(t)))
		}
		if holds := r.holders[t.about.ID] == t; t.newest < from-forgetAfter-r.step && (!t.listed || !holds) {
			if delete(r.targets, key); holds {
				delete(r.holders, t.about.ID)
			}
		}
	}
	return samples
}

// Longer than the lookback of a query, in which a target's last scrape can show up again.
const forgetAfter = 15 * 60e3

func (r *reader) isStale(t *target, at int64) bool {
	return t.listed && r.holders[t.about.ID] == t && at-t.done > intervalsUntilStale*r.intervalOf(t)
}

func (r *reader) intervalOf(t *target) int64 { return max(cmp.Or(t.interval, defaultInterval), r.step) }
