package model

import (
	"cmp"
	"iter"
	"slices"
)

// A sweep frees the channels of parts, rows and buckets that have left their pages, so that labels
// that keep changing neither fill memory nor leave other servers without keys.
type sweep struct {
	table *channelTable
	kept  []bool // by key
}

// sweepIfDue keeps every channel that a page still has, and shares some room among those that only history has.
// A target that needs more than its share loses the oldest of its own.
func (s *Store) sweepIfDue() {
	room := s.roomFor(channelShare)
	if s.channels.bytes-s.channels.afterSweep < max(room, s.channels.afterSweep/2) {
		return
	}
	sw := sweep{table: s.channels, kept: make([]bool, len(s.channels.list))}
	for key, ch := range s.channels.list {
		sw.kept[key] = ch.field != nil && !ch.isNamedByPage()
	}
	for _, t := range s.targets {
		sw.keepPlan(t.plan)
	}
	claimants := sw.claimants(s.targets)
	for i, t := range claimants {
		room -= sw.keepHistory(t, room/(len(claimants)-i))
	}
	s.channels.keepOnly(sw.kept)
}

// keepPlan keeps the channels of a plan, which may be nil, and so lets it outlive the sweep.
func (sw sweep) keepPlan(p *plan) {
	if p == nil || p.sweeps > sw.table.sweeps { // targets share plans
		return
	}
	p.sweeps = sw.table.sweeps + 1
	for _, e := range p.entities {
		for _, b := range e.bindings {
			sw.kept[b.key] = true
			for _, h := range b.histograms {
				for _, bucket := range h.buckets {
					sw.kept[bucket.key] = true
				}
			}
		}
	}
}

// claimants lists the targets whose history has channels that are not kept yet, those with the fewest first.
func (sw sweep) claimants(targets []*target) (found []*target) {
	claims := map[*target]int{}
	claimedBy := make([]*target, len(sw.kept))
	for _, t := range targets {
		for seg := range t.newestFirst() {
			for key := range seg.keys() {
				if !sw.kept[key] && claimedBy[key] != t {
					claimedBy[key] = t
					claims[t]++
				}
			}
		}
		if claims[t] > 0 {
			found = append(found, t)
		}
	}
	slices.SortStableFunc(found, func(a, b *target) int { return cmp.Compare(claims[a], claims[b]) })
	return found
}

// keepHistory keeps the channels of a target's newest cells while there is room, and deletes the cells of the others.
func (sw sweep) keepHistory(t *target, room int) (used int) {
	for seg := range t.newestFirst() {
		for key := range seg.keys() {
			if !sw.kept[key] && used < room {
				sw.kept[key] = true
				used += sw.table.list[key].size()
			}
		}
	}
	if used >= room {
		for _, e := range t.entities {
			e.history.keepOnly(sw.kept)
		}
	}
	return used
}

// newestFirst yields the segments of a target's entities, tier by tier.
func (t *target) newestFirst() iter.Seq[*segment] {
	return func(yield func(*segment) bool) {
		for tier := range tiers {
			for _, e := range slices.Backward(t.entities) {
				segments := e.history.segments[tier]
				for i := range slices.Backward(segments) {
					if !yield(&segments[i]) {
						return
					}
				}
			}
		}
	}
}

// keys yields those of all its cells.
func (seg *segment) keys() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for part := seg; part != nil; part = part.inGap {
			if !yieldKeys(part.gauges, yield) || !yieldKeys(part.sums, yield) || !yieldKeys(part.buckets, yield) {
				return
			}
		}
	}
}

func yieldKeys[C cell[C]](cells []C, yield func(uint32) bool) bool {
	for _, c := range cells {
		if !yield(c.channelKey()) {
			return false
		}
	}
	return true
}

// keepOnly deletes the cells of all other channels.
func (h *history) keepOnly(kept []bool) {
	for tier, segments := range h.segments {
		for i := range segments {
			seg := &segments[i]
			h.bytes[tier] -= seg.size()
			for part := seg; part != nil; part = part.inGap {
				part.gauges = keptCells(part.gauges, kept)
				part.sums = keptCells(part.sums, kept)
				part.buckets = keptCells(part.buckets, kept)
			}
			h.bytes[tier] += seg.size()
		}
	}
}

func keptCells[C cell[C]](cells []C, kept []bool) []C {
	left := slices.DeleteFunc(cells, func(c C) bool { return !kept[c.channelKey()] })
	if len(left) == len(cells) {
		return cells
	}
	return append([]C(nil), left...)
}
