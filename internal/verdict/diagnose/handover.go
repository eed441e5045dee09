package diagnose

import (
	"slices"

	"github.com/llmtop/llmtop/model"
)

// This file is for a store that is given a recorder's past, and then takes the place of a live one.

// NewHeir is New for a store that tells of no finding until it has called Succeed.
func NewHeir(store *model.Store, catalog *model.Catalog, checks Checks) *Store {
	s := New(store, catalog, Options{Checks: checks})
	s.isHeir = true
	return s
}

// Adopt takes in episodes that began before the rules could judge. They replace what the rules made of the same trouble.
// One that is still open goes on if the rules see it too, and otherwise ends at the latest examination.
func (s *Store) Adopt(recorded []model.Episode) {
	courses := s.tracker.closed
	for _, e := range recorded {
		isTwin := func(c *course) bool {
			overlaps := (e.Until.IsZero() || c.Fired.Before(e.Until)) && (c.Until.IsZero() || e.Fired.Before(c.Until))
			return overlaps && SameSubject(e.Finding, c.Finding)
		}
		w := s.tracker.watches[keyOf(e.Finding)]
		if w != nil && w.course != nil && isTwin(w.course) {
			courses = slices.DeleteFunc(courses, isTwin)
			w.backdate(e)
			continue
		}
		if i := slices.IndexFunc(courses, isTwin); i >= 0 && e.Until.IsZero() {
			e.Until = courses[i].Until
		}
		if e.Until.IsZero() {
			e.Until, e.CutShort = s.examined, true
		}
		courses = append(slices.DeleteFunc(courses, isTwin), &course{Episode: e, versions: []version{{at: e.Fired, Finding: e.Finding}}})
	}
	slices.SortStableFunc(courses, func(a, b *course) int { return a.Until.Compare(b.Until) })
	s.tracker.archive = archive{}
	for _, c := range courses {
		s.tracker.keep(c)
	}
}

// backdate gives an open finding the start that the recorder saw.
func (w *watch) backdate(recorded model.Episode) {
	if !recorded.Fired.Before(w.course.Fired) {
		return
	}
	c := w.course
	w.Finding = Redate(w.Finding, recorded.Since)
	c.Finding, c.Fired = Redate(c.Finding, recorded.Since), recorded.Fired
	if isSilence(&c.Finding) || w.rule.isWorse(recorded.Finding, c.Finding) {
		c.Finding = recorded.Finding
	}
	for i := range c.versions {
		c.versions[i].Finding = Redate(c.versions[i].Finding, recorded.Since)
	}
	c.versions = slices.Insert(c.versions, 0, version{at: recorded.Fired, Finding: recorded.Finding})
}

// Succeed has an heir go on in the place of a store that was given the same latest samples.
// Its past becomes events. Of its findings, only the difference from that store's is told.
func (s *Store) Succeed(live *Store) {
	for _, c := range s.tracker.courses() {
		s.noteEvent(Change{Finding: c.versions[0].Finding, Firing: true, At: c.Fired})
		if !c.Until.IsZero() {
			s.noteEvent(Change{Finding: c.Finding, At: c.Until})
		}
	}
	_, s.nextEvent = s.Events(0)
	s.isHeir, s.options.OnChange, s.told = false, live.options.OnChange, live.told
	for _, w := range live.tracker.sorted() {
		if w.course != nil && !s.tracker.hasFired(w.key) {
			s.tell(live.tracker.close(w, s.examined))
		}
	}
	for _, w := range s.tracker.sorted() {
		if w.course != nil && !live.tracker.hasFired(w.key) {
			s.tell(Change{Finding: w.Finding, Firing: true, At: s.examined, Episode: w.course.Episode})
		}
	}
}

func (t *tracker) hasFired(k key) bool { return t.watches[k] != nil && t.watches[k].course != nil }

// courses returns the closed ones that are kept, and then the open ones.
func (t *tracker) courses() []*course {
	all := slices.Clone(t.closed)
	for _, w := range t.sorted() {
		if w.course != nil {
			all = append(all, w.course)
		}
	}
	return all
}

// Episodes returns those that are open, and the latest that have closed.
func (s *Store) Episodes() (all []model.Episode) {
	for _, c := range s.tracker.courses() {
		all = append(all, c.Episode)
	}
	return all
}
