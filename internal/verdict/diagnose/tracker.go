package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// sign is a finding as one examination sees it. It fires only once it has lasted.
type sign struct {
	model.Finding
	rule *rule
	seen time.Time // of the sample that shows it, so that one sample cannot last by itself

	// held is how long that one sample shows it to have lasted, as one does where scrapes are far apart.
	held time.Duration
}

// key tells findings apart. Information that turns into a warning is a new one, so that it is sent as an alert.
type key struct {
	id, instance, gpu string
	isInfo            bool
}

func keyOf(f model.Finding) key {
	return key{id: f.ID, instance: f.Instance, gpu: f.GPU, isInfo: f.Severity == model.SeverityInfo}
}

// watch follows a sign from when it is first seen until it has cleared.
type watch struct {
	key
	sign                  // the latest, with the Since of the first
	first, last time.Time // when it was seen
	course      *course   // nil until it fires
	stood       bool      // it would have fired, had its samples come in time
}

// tracker turns signs into episodes that neither flicker nor repeat one another.
type tracker struct {
	watches map[key]*watch
	archive
}

func (t *tracker) isOpen(k key) bool {
	w := t.watches[k]
	return w != nil && (w.course != nil || w.stood)
}

// update takes the signs of one examination, and returns what fired, grew more severe or cleared.
func (t *tracker) update(signs []sign, at time.Time) (changes []Change) {
	for _, s := range signs {
		t.see(s, at)
	}
	watches := t.sorted()
	replaced := replacedAmong(watches, at)
	for _, w := range watches {
		stands := w.stands(at) && !replaced[w.key]
		isSeen := w.last.Equal(at)
		switch {
		case stands && isSeen:
			if w.note(at, mostVersions/len(watches)) {
				changes = append(changes, Change{Finding: w.Finding, Firing: true, At: at, Episode: w.course.Episode})
			}
		case stands: // it is waiting to clear
		case w.course != nil:
			changes = append(changes, t.close(w, at))
		case replaced[w.key] || !isSeen:
			delete(t.watches, w.key)
		}
	}
	return changes
}

func (t *tracker) see(s sign, at time.Time) {
	k := keyOf(s.Finding)
	w := t.watches[k]
	// Ticks can all fall on the failed scrapes of a server that answers in between.
	hasAnswered := w != nil && w.course == nil && s.ID == findingid.Down && s.Since.After(w.last)
	if w == nil || hasAnswered {
		s.Since = cmp.Or(s.Since, at)
		t.watches[k] = &watch{key: k, sign: s, first: s.seen, last: at}
		return
	}
	s.Since = w.Since
	w.sign, w.last = s, at
}

// replacedAmong returns the findings that another one explains.
func replacedAmong(watches []*watch, at time.Time) map[key]bool {
	replaced := map[key]bool{}
	for _, w := range watches {
		if w.stands(at) {
			for _, id := range w.rule.replaces {
				replaced[key{id: id, instance: w.instance}] = true
			}
		}
	}
	return replaced
}

// stands reports whether a finding is due to fire, or has fired and is not due to clear.
func (w *watch) stands(at time.Time) bool {
	const jitter = Tick / 4
	isSeen := w.last.Equal(at)
	if w.course != nil {
		return isSeen || at.Sub(w.last) < w.rule.clearsAfter-jitter
	}
	return isSeen && w.held+w.seen.Sub(w.first) >= w.rule.firesAfter-jitter
}

// note adds the latest reading to the episode. It is news if the finding has just fired, or is more severe than ever.
func (w *watch) note(at time.Time, mostVersions int) (isNews bool) {
	if w.course == nil {
		w.course = &course{Episode: model.Episode{Fired: at}}
	}
	worst := &w.course.Finding
	isNews = w.Severity.Rank() > worst.Severity.Rank()
	if w.rule.isWorse(w.Finding, *worst) {
		*worst = w.Finding
	} else if isSilence(worst) {
		worst.Evidence = withLatestTally(worst.Evidence, w.Evidence)
	}
	w.course.add(version{at: at, Finding: w.Finding}, mostVersions)
	return isNews
}

func (t *tracker) sorted() []*watch {
	return slices.SortedFunc(maps.Values(t.watches), func(a, b *watch) int {
		return cmp.Or(
			cmp.Compare(a.instance, b.instance),
			cmp.Compare(a.id, b.id),
			cmp.Compare(a.gpu, b.gpu),
			cmp.Compare(a.Severity, b.Severity),
		)
	})
}

func (t *tracker) close(w *watch, at time.Time) Change {
	delete(t.watches, w.key)
	w.course.Until = at
	t.keep(w.course)
	return Change{Finding: w.Finding, At: at, Episode: w.course.Episode}
}

// closeAll ends findings at once, without waiting for their signs to be gone.
func (t *tracker) closeAll(at time.Time) []Change {
	return t.closeWhere(at, func(key) bool { return true })
}

func (t *tracker) closeWhere(at time.Time, ends func(key) bool) (changes []Change) {
	for _, w := range t.sorted() {
		if !ends(w.key) {
			continue
		}
		delete(t.watches, w.key)
		if w.course != nil {
			changes = append(changes, t.close(w, at))
		}
	}
	return changes
}

func closedBy(changes []Change) (closed []model.Episode) {
	for _, c := range changes {
		if !c.Firing {
			closed = append(closed, c.Episode)
		}
	}
	return closed
}

func (t *tracker) openEpisodes() (open []model.Episode) {
	for _, w := range t.sorted() {
		if w.course != nil {
			open = append(open, w.course.Episode)
		}
	}
	return open
}

// findingsAt returns the findings that were open at a time, as they read then.
func (t *tracker) findingsAt(at time.Time) (findings []model.Finding) {
	for _, w := range t.watches {
		if w.course != nil {
			findings = w.course.appendReading(findings, at)
		}
	}
	for i := len(t.closed) - 1; i >= 0 && t.closed[i].Until.After(at); i-- {
		findings = t.closed[i].appendReading(findings, at)
	}
	return findings
}
