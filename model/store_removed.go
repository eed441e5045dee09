package model

import "slices"

// The past of targets that have gone is kept for the latest so many, and beyond those within one part in so many of the budget.
const (
	fewestRemovedKept = 1000
	removedShare      = 2
)

// setRemoved notes that a target has gone or has come back.
func (s *Store) setRemoved(t *target, removed bool) {
	if t.removed == removed {
		return
	}
	t.removed = removed
	s.names = nil
	if !removed {
		s.removed = without(s.removed, t)
		s.removedBytes -= t.removedBytes
		t.removedBytes = 0
		s.removedPages.delete(t)
		return
	}
	if t != s.opened {
		t.raw = rawHistory{}
	}
	s.weighRemoved(t)
	s.removed = append(s.removed, t)
	if s.ageing.keepsAll {
		return
	}
	s.removedPages.add(t)
	for s.removedPages.bytes > s.roomFor(removedPageShare) {
		s.dropPage(s.removedPages.targets[0])
	}
	for len(s.removed) > fewestRemovedKept && s.removedBytes > s.budget/removedShare {
		s.forget(s.removed[0])
		s.removed = slices.Delete(s.removed, 0, 1)
	}
}

func (s *Store) weighRemoved(t *target) {
	s.removedBytes -= t.removedBytes
	t.removedBytes = t.size()
	s.removedBytes += t.removedBytes
}

// removedPages are the last pages of removed targets. One that comes back takes its increases from there.
type removedPages struct {
	targets []*target // the longest gone first
	users   map[*Layout]int
	sizes   map[*Layout]int
	bytes   int
}

func (p *removedPages) add(t *target) {
	if t.plan == nil {
		return
	}
	if p.users == nil {
		p.users = map[*Layout]int{}
		p.sizes = map[*Layout]int{}
	}
	p.targets = append(p.targets, t)
	l := t.counters.layout
	t.removedPage = l
	p.users[l]++
	if p.users[l] == 1 {
		p.sizes[l] = l.Size() + t.pageBytes
		p.bytes += p.sizes[l]
	}
}

func (p *removedPages) delete(t *target) {
	l := t.removedPage
	if l == nil {
		return
	}
	p.targets = without(p.targets, t)
	t.removedPage = nil
	p.users[l]--
	if p.users[l] == 0 {
		p.bytes -= p.sizes[l]
		delete(p.users, l)
		delete(p.sizes, l)
	}
}

// dropPage leaves a removed target only its history. If it comes back, its next page counts as its first.
func (s *Store) dropPage(t *target) {
	s.removedPages.delete(t)
	t.plan = nil
	t.counters = counters{}
	t.refresher = refresher{}
	t.raw = rawHistory{}
	for _, e := range t.entities {
		e.dropSeries()
	}
	s.weighRemoved(t)
}

func (s *Store) forget(t *target) {
	s.removedBytes -= t.removedBytes
	if t.pages > 0 {
		s.forgottenUntil = t.newest
	}
	s.removedPages.delete(t)
	s.targets = without(s.targets, t)
	delete(s.targetByID, t.ID)
	for _, e := range t.entities {
		s.forgetEntity(e)
	}
}

func without(targets []*target, t *target) []*target {
	return slices.DeleteFunc(targets, func(other *target) bool { return other == t })
}
