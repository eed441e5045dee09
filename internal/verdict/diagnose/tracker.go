package diagnose

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/llmtop/llmtop/model"
)

// sign is a finding as one examination sees it. It fires only once it has held.
type sign struct {
	model.Finding
	timing
	seen     time.Time // of the sample that shows it, so that one sample cannot hold by itself
	replaces []string  // the findings of its instance that it explains
}

// timing is how long a sign must last before it fires, and be gone before it clears.
type timing struct{ hold, clear time.Duration }

// key tells findings apart. Information that turns into a warning is a new one, so that it is sent as an alert.
type key struct {
	id, instance, gpu string
	isInfo            bool
}

// watch follows a sign from when it is first seen until it has cleared.
type watch struct {
	key
	sign
	first, last time.Time
	since       time.Time
	worst       model.Severity // that has been told
	episode     *episode       // nil until it fires
}

// episode is a finding from when it fired until it cleared, as it read at each time.
type episode struct {
	closed   time.Time
	versions []version
}

type version struct {
	at time.Time
	model.Finding
}

// Of the versions, so many are kept for the open episodes, and as many for the closed.
const mostVersions = 10_000

// tracker turns signs into findings that neither flicker nor repeat one another.
type tracker struct {
	watches        map[key]*watch
	closed         []*episode // in the order in which they closed
	closedVersions int
}

func (t *tracker) isOpen(k key) bool {
	w := t.watches[k]
	return w != nil && w.episode != nil
}

func (t *tracker) update(signs []sign, at time.Time) (changes []Change) {
	for _, s := range signs {
		k := key{s.ID, s.Instance, s.GPU, s.Severity == model.SeverityInfo}
		w := t.watches[k]
		if w == nil {
			w = &watch{key: k, first: s.seen, since: cmp.Or(s.Since, at)}
			t.watches[k] = w
		}
		w.sign, w.last = s, at
		w.Since = w.since
	}
	watches, replaced := t.sorted(), map[key]bool{}
	for _, w := range watches {
		if w.stands(at) {
			for _, id := range w.replaces {
				replaced[key{id: id, instance: w.instance}] = true
			}
		}
	}
	for _, w := range watches {
		stands, current := w.stands(at) && !replaced[w.key], w.last.Equal(at)
		switch {
		case !stands && w.episode != nil:
			changes = append(changes, t.close(w, at))
		case replaced[w.key], !stands && !current:
			delete(t.watches, w.key)
		case stands && current:
			if w.Severity.Rank() > w.worst.Rank() {
				w.worst, changes = w.Severity, append(changes, Change{Finding: w.Finding, Firing: true, At: at})
			}
			w.episode = cmp.Or(w.episode, &episode{})
			w.episode.add(version{at, w.Finding}, mostVersions/len(watches))
		}
	}
	return changes
}

// stands reports whether a finding is due to fire, or has fired and is not due to clear.
func (w *watch) stands(at time.Time) bool {
	const jitter = Tick / 4
	if w.episode != nil {
		return w.last.Equal(at) || at.Sub(w.last) < w.clear-jitter
	}
	return w.last.Equal(at) && w.seen.Sub(w.first) >= w.hold-jitter
}

func (t *tracker) sorted() []*watch {
	watches := make([]*watch, 0, len(t.watches))
	for _, w := range t.watches {
		watches = append(watches, w)
	}
	slices.SortFunc(watches, func(a, b *watch) int {
		return cmp.Or(cmp.Compare(a.instance, b.instance), cmp.Compare(a.id, b.id), cmp.Compare(a.gpu, b.gpu), cmp.Compare(a.Severity, b.Severity))
	})
	return watches
}

func (t *tracker) close(w *watch, at time.Time) Change {
	delete(t.watches, w.key)
	w.episode.closed = at
	t.closed, t.closedVersions = append(t.closed, w.episode), t.closedVersions+len(w.episode.versions)
	for t.closedVersions > mostVersions && len(t.closed) > 1 {
		t.closedVersions -= len(t.closed[0].versions)
		t.closed[0], t.closed = nil, t.closed[1:]
	}
	return Change{Finding: w.Finding, At: at}
}

func (t *tracker) closeAll(at time.Time) (changes []Change) {
	for _, w := range t.sorted() {
		if w.episode != nil {
			changes = append(changes, t.close(w, at))
		}
	}
	clear(t.watches)
	return changes
}

// add drops every second of the older versions once there are too many.
func (e *episode) add(v version, most int) {
	if e.versions = append(e.versions, v); len(e.versions) <= min(max(most, 8), 600) {
		return
	}
	kept, half := e.versions[:0], len(e.versions)/2
	for i, v := range e.versions {
		if i >= half || i%2 == 0 {
			kept = append(kept, v)
		}
	}
	clear(e.versions[len(kept):])
	e.versions = kept
}

func (t *tracker) findingsAt(at time.Time) (findings []model.Finding) {
	add := func(e *episode) {
		if n := sort.Search(len(e.versions), func(i int) bool { return e.versions[i].at.After(at) }); n > 0 {
			findings = append(findings, e.versions[n-1].Finding)
		}
	}
	for _, w := range t.watches {
		if w.episode != nil {
			add(w.episode)
		}
	}
	for i := len(t.closed) - 1; i >= 0 && t.closed[i].closed.After(at); i-- {
		add(t.closed[i])
	}
	return findings
}
