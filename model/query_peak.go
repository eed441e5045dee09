package model

import (
	"slices"
	"time"
)

// A range is cut into this many stretches. In each, the instances' peaks are added up, and the highest sum is the fleet's peak.
const peakStretches = 300

// peaks is a gauge's highest value in each stretch of a range.
type peaks [peakStretches]float64

// fleetPeaks is what several instances' peaks add up to.
type fleetPeaks struct {
	sums    peaks
	counted []*entity           // those that are in the sums
	own     map[*entity]float64 // each instance's peak, counted or not
}

func (s *Store) addUpPeaks(field *Field, instances []*entity, from, to int64) fleetPeaks {
	fleet := fleetPeaks{own: map[*entity]float64{}}
	key, ok := s.channels.fieldKey(field)
	if !ok {
		return fleet
	}
	var members []member
	for _, e := range instances {
		if e.plan != nil && e.plan.shape.recipe(field) != nil {
			members = append(members, member{shape: e.plan.shape, entity: e})
		}
	}
	repeats := map[*entity]bool{}
	for _, i := range repeatsAmong(field, members) {
		repeats[members[i].entity] = true
	}
	for _, e := range instances {
		its, found := e.history.peaks(key, from, to)
		if !found {
			continue
		}
		fleet.own[e] = slices.Max(its[:])
		if repeats[e] {
			continue
		}
		for i, peak := range its {
			fleet.sums[i] += peak
		}
		fleet.counted = append(fleet.counted, e)
	}
	return fleet
}

// earlierPeaks is a cache: a big fleet's peaks until some time.
type earlierPeaks struct {
	field       *Field
	instances   []*entity
	from, until int64
	fleetPeaks
}

// peaksOfRange spares a big fleet from reading its whole range at every frame. Its range then begins up to 12 s earlier.
func (s *Store) peaksOfRange(field *Field, instances []*entity, from, to int64) fleetPeaks {
	if len(instances) < bigFleet {
		return s.addUpPeaks(field, instances, from, to)
	}
	since := to%bigFleetRefresh + lateSamples
	earlier := &s.earlierPeaks
	isKept := earlier.field == field && earlier.from == from-since && earlier.until == to-since && slices.Equal(earlier.instances, instances)
	if !isKept {
		*earlier = earlierPeaks{field: field, instances: slices.Clone(instances), from: from - since, until: to - since}
		earlier.fleetPeaks = s.addUpPeaks(field, instances, earlier.from, earlier.until)
	}
	recent := s.addUpPeaks(field, instances, earlier.until, to)
	for e, peak := range earlier.own {
		recent.own[e] = max(recent.own[e], peak)
	}
	recent.sums[0] = max(recent.sums[0], slices.Max(earlier.sums[:]))
	if len(recent.counted) < len(earlier.counted) {
		recent.counted = earlier.counted
	}
	return recent
}

// A sample reaches the store at most so many milliseconds after its end.
const lateSamples = 2e3

// addPeaks fills in the fields that are another's peak over the range, for some instances and for their total.
func (r *reader) addPeaks(total Figures, set instanceSet, at int64) {
	for slot, field := range r.asked.fields {
		if field.peakOf == "" {
			continue
		}
		fleet := r.store.peaksOfRange(r.field(field.peakOf), set.entities, at-r.rangeLength, at)
		for i, e := range set.entities {
			readings := set.instances[i].readings
			if peak, found := fleet.own[e]; found && readings != nil {
				readings[slot] = exactly(peak)
			}
		}
		if len(fleet.counted) > 0 {
			total.readings[slot] = reading{status: Known, number: slices.Max(fleet.sums[:]), atMost: len(fleet.counted) > 1}
		}
		// The present figure can include servers that only a router tells of.
		if now := total.reading(r.field(field.peakOf)); now.estimated && now.number > total.readings[slot].number {
			total.readings[slot] = reading{status: Known, number: now.number, estimated: true}
		}
	}
}

// Peak returns a gauge's highest reading in q's period, and about when that was. For several instances it is an upper bound.
func (s *Store) Peak(q Question, field *Field) (Value, time.Time) {
	from, to := q.From.UnixMilli(), q.At.UnixMilli()
	fleet := s.addUpPeaks(field, s.instancesIn(q.Scope), from, to)
	peak := slices.Max(fleet.sums[:])
	switch len(fleet.counted) {
	case 0:
		return Value{}, time.Time{}
	case 1:
		key, _ := s.channels.fieldKey(field)
		at := fleet.counted[0].history.firstReaching(key, peak, from, to)
		return Value{Number: peak, Status: Known}, time.UnixMilli(at)
	}
	stretch := int64(slices.Index(fleet.sums[:], peak))
	middle := from + (to-from)*(2*stretch+1)/(2*peakStretches)
	return Value{Number: peak, Status: Known, Mark: AtMost}, time.UnixMilli(middle)
}

// peaks returns a gauge's highest value in each stretch of a range. A value holds until the next segment ends.
func (h *history) peaks(key uint32, from, to int64) (peaks peaks, found bool) {
	stretchOf := func(at int64) int {
		return int(min(max(at-from, 0)*peakStretches/max(to-from, 1), peakStretches-1))
	}
	last := h.firstAfter(to) - 1
	if last < 0 {
		return peaks, false
	}
	for i := min(h.firstAfter(from), last); i <= last; i++ {
		seg := h.segment(i)
		c, ok := seg.gauge(key)
		if !ok {
			continue
		}
		begin, until := seg.end, to
		if h.width(i) > 0 { // a merged segment's peak can lie anywhere in it
			begin = seg.start
		}
		if i < last {
			until = h.segment(i + 1).end
		}
		for k := stretchOf(begin); k <= stretchOf(until); k++ {
			peaks[k] = max(peaks[k], float64(c.peak))
		}
		found = true
	}
	return peaks, found
}

// firstReaching returns the end of the first segment of a range in which a gauge reached a value.
func (h *history) firstReaching(key uint32, peak float64, from, to int64) int64 {
	for i := h.firstAfter(from); i < h.firstAfter(to); i++ {
		seg := h.segment(i)
		if c, ok := seg.gauge(key); ok && float64(c.peak) >= peak {
			return seg.end
		}
	}
	return from
}
