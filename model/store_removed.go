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
		return
	}
	if t != s.opened {
		t.raw = rawHistory{}
	}
	t.removedBytes = t.size()
	s.removedBytes += t.removedBytes
	s.removed = append(s.removed, t)
	for !s.ageing.keepsAll && len(s.removed) > fewestRemovedKept && s.removedBytes > s.budget/removedShare {
		s.forget(s.removed[0])
		s.removed = s.removed[1:]
	}
}

// size is about how much memory a target takes, in bytes.
func (t *target) size() int {
	const bytesPerEntity, bytesPerCounter = 1 << 10, 8
	size := bytesPerCounter * len(t.counters.last)
	for _, e := range t.entities {
		size += bytesPerEntity
		for _, bytes := range e.history.bytes {
			size += bytes
		}
	}
	return size
}

func (s *Store) forget(t *target) {
	s.removedBytes -= t.removedBytes
	if t.pages > 0 {
		s.forgottenUntil = t.newest
	}
	s.targets = without(s.targets, t)
	delete(s.targetByID, t.ID)
	for _, e := range t.entities {
		delete(s.entityByID, e.id)
	}
}

func without(targets []*target, t *target) []*target {
	return slices.DeleteFunc(targets, func(other *target) bool { return other == t })
}
