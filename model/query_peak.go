package model

import (
	"slices"
	"time"
)

// A fleet's peak is the highest of this many stretches of the range, each the sum of its instances' peaks.
const peakStretches = 300

// peaks is a gauge's highest reading in each stretch of a range.
type peaks [peakStretches]float64

// fleetPeaks is what several instances' peaks add up to.
type fleetPeaks struct {
	sums    peaks
	counted []*instance
	own     map[*instance]float64 // also of those that are not counted
}

func (s *Store) addUpPeaks(field *Field, instances []*instance, from, to int64) fleetPeaks {
	fleet := fleetPeaks{own: map[*instance]float64{}}
	key, ok := s.channels.keys[channel{field: field}]
	if !ok {
		return fleet
	}
	var members []member
	for _, in := range instances {
		if in.plan != nil {
			members = append(members, member{shape: in.plan.shape})
		}
	}
	flow := newFlow(field, members, func(m member) bool { return m.sources[""][field.index] != nil })
	for _, in := range instances {
		its, found := in.history.peaks(key, from, to)
		if !found {
			continue
		}
		fleet.own[in] = slices.Max(its[:])
		if flow.repeats(in.plan.shape) {
			continue
		}
		for i, peak := range its {
			fleet.sums[i] += peak
		}
		fleet.counted = append(fleet.counted, in)
	}
	return fleet
}

// addPeaks fills in the fields that are another's highest reading over the range.
func (r *reader) addPeaks(snap *Snapshot, instances []*instance, at int64) {
	for slot, field := range r.asked.fields {
		if field.peakOf == "" {
			continue
		}
		fleet := r.store.addUpPeaks(r.field(field.peakOf), instances, at-r.span, at)
		for i, in := range instances {
			if peak, found := fleet.own[in]; found && snap.Instances[i].readings != nil {
				snap.Instances[i].readings[slot] = reading{status: Known, number: peak}
			}
		}
		if len(fleet.counted) > 0 {
			snap.Fleet.readings[slot] = reading{status: Known, number: slices.Max(fleet.sums[:]), atMost: len(fleet.counted) > 1}
		}
	}
}

// Peak returns a gauge's highest reading in q's period, and about when that was. For several instances it is an upper bound.
func (s *Store) Peak(q Question, field *Field) (Value, time.Time) {
	from, to := q.From.UnixMilli(), q.At.UnixMilli()
	fleet := s.addUpPeaks(field, s.scope(q.Scope), from, to)
	peak := slices.Max(fleet.sums[:])
	switch len(fleet.counted) {
	case 0:
		return Value{}, time.Time{}
	case 1:
		at := fleet.counted[0].history.firstReaching(s.channels.keys[channel{field: field}], peak, from, to)
		return Value{Number: peak, Status: Known}, time.UnixMilli(at)
	}
	stretch := int64(slices.Index(fleet.sums[:], peak))
	middle := from + (to-from)*(2*stretch+1)/(2*peakStretches)
	return Value{Number: peak, Status: Known, Mark: AtMost}, time.UnixMilli(middle)
}

// peaks returns a gauge's highest reading in each stretch of a range. A reading holds until the next step.
func (h *history) peaks(key uint32, from, to int64) (peaks peaks, found bool) {
	stretch := func(at int64) int { return int(min(max(at-from, 0)*peakStretches/max(to-from, 1), peakStretches-1)) }
	last := h.firstAfter(to) - 1
	for i := min(h.firstAfter(from), last); i >= 0 && i <= last; i++ {
		s, width := h.step(i)
		c, ok := s.gauge(key)
		if !ok {
			continue
		}
		begin, until := s.end, to
		if width > 0 {
			begin = s.start
		}
		if i < last {
			next, _ := h.step(i + 1)
			until = next.end
		}
		for k := stretch(begin); k <= stretch(until); k++ {
			peaks[k] = max(peaks[k], float64(c.peak))
		}
		found = true
	}
	return peaks, found
}

func (h *history) firstReaching(key uint32, peak float64, from, to int64) int64 {
	for i := h.firstAfter(from); i < h.firstAfter(to); i++ {
		s, _ := h.step(i)
		if c, ok := s.gauge(key); ok && float64(c.peak) >= peak {
			return s.end
		}
	}
	return from
}
