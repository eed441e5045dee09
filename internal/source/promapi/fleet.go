package promapi

import (
	"cmp"
	"maps"
	"slices"

	"github.com/llmtop/llmtop/model"
)

const (
	// The series of one scrape reach a store within this time of one another.
	settlingTime = 10e3
	// All of them reach it within this time of the scrape.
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
		t := r.note(s)
		horizon = max(horizon, t.newest-settlingTime)
	}
	horizon = min(horizon, to)
	byInstance := map[string][]*target{}
	for _, t := range r.targets {
		byInstance[t.labels["instance"]] = append(byInstance[t.labels["instance"]], t)
	}
	// Of two that follow one another under one ID, the earlier goes first.
	slices.SortStableFunc(found, func(a, b *scraped) int { return cmp.Compare(r.targets[a.up.key].first, r.targets[b.up.key].first) })
	for _, s := range found {
		t := r.targets[s.up.key]
		samples = append(samples, r.takePages(t, s.pages, byInstance[t.labels["instance"]], from, settled)...)
		if t.done >= t.newest && r.isStale(t, horizon) {
			samples = append(samples, t.remove(from, r.intervalOf(t)))
		}
	}
	samples = append(samples, r.sweep(from, horizon)...)
	slices.SortStableFunc(samples, func(a, b model.Sample) int { return a.End.Compare(b.End) })
	return samples
}

// note updates what is known of a target from its scrapes in a slice.
func (r *reader) note(s *scraped) *target {
	t := r.targets[s.up.key]
	if t == nil {
		t = &target{labels: s.up.Labels, done: r.start - 1}
		r.targets[s.up.key] = t
	}
	t.noteScrapes(s.up.Points)
	if !t.known && len(s.series) > 0 {
		t.known = r.recognise(s.series, t.labels) != nil
	}
	if !t.known {
		t.done = max(t.done, t.newest) // its pages give no samples
	}
	return t
}

// takePages turns a target's new pages into samples, up to the first that may still be partial.
func (r *reader) takePages(t *target, pages []page, sameInstance []*target, from, settled int64) (samples []model.Sample) {
	for i, p := range pages {
		if p.at <= t.done {
			continue
		}
		if t.mayBePartial(pages[i:], settled) {
			break
		}
		if t.about.ID == "" {
			t.identify(sameInstance, r.about)
		}
		wasAway := r.isStale(t, p.at-settlingTime) && p.at > from
		if wasAway {
			samples = append(samples, t.remove(from, r.intervalOf(t)))
		}
		r.holders[t.about.ID] = t
		r.delivered = true
		samples = append(samples, t.sample(p, r.intervalOf(t)))
	}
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
		holdsItsID := r.holders[t.about.ID] == t
		isShown := t.listed && holdsItsID
		if isShown || t.newest >= from-forgetAfter-r.step {
			continue
		}
		delete(r.targets, key)
		if holdsItsID {
			delete(r.holders, t.about.ID)
		}
	}
	return samples
}

// Longer than the lookback of a query, in which a target's last scrape can show up again.
const forgetAfter = 15 * 60e3

func (r *reader) isStale(t *target, at int64) bool {
	isShown := t.listed && r.holders[t.about.ID] == t
	return isShown && at-t.done > intervalsUntilStale*r.intervalOf(t)
}

func (r *reader) intervalOf(t *target) int64 { return max(cmp.Or(t.interval, defaultInterval), r.step) }
