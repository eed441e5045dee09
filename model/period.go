package model

import (
	"maps"
	"slices"
	"time"
)

// moment returns where an instance stood at a time. For a question about a period, one that had
// a good sample in it has figures whatever its state at the end, and all the fields that it had at any time.
func (r *reader) moment(in *instance, at int64) (moment, bool) {
	h := &in.history
	now, ok := h.moment(at)
	if !ok || r.from == 0 || now.newest < 0 {
		return now, ok
	}
	if now.sampled <= r.from {
		now.newest = -1
		return now, true
	}
	merged, seen := *now.shape, map[*shape]bool{now.shape: true}
	merged.sources, merged.rows = map[string][]*source{"": slices.Clone(now.shape.sources[""])}, maps.Clone(now.shape.rows)
	merged.parts = nil
	for i := h.firstAfter(r.from); i < now.newest; i++ {
		if s, _ := h.step(i); s.shape != nil && !seen[s.shape] {
			seen[s.shape] = true
			merged.include(s.shape)
		}
	}
	now.shape, now.state, now.cause = &merged, Up, ""
	return now, true
}

func (s *shape) include(other *shape) {
	for i, src := range other.sources[""] {
		if s.sources[""][i] == nil {
			s.sources[""][i] = src
		}
	}
	for field, rows := range other.rows {
		s.rows[field] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.rows[field], rows))))
	}
}

// first returns the first step of the window of this length that ends with step last, or of the question's period.
func (r *reader) first(h *history, last int, length int64) int {
	if r.from != 0 {
		return min(h.firstAfter(r.from), last)
	}
	return h.window(last, length)
}

// Peak returns a gauge's highest reading in q's period, and about when that was. For several instances it is an upper bound.
func (s *Store) Peak(q Question, field *Field) (Value, time.Time) {
	key, ok := s.channels.keys[channel{field: field}]
	if !ok {
		return Value{}, time.Time{}
	}
	from, to := q.From.UnixMilli(), q.At.UnixMilli()
	scope := s.scope(q.Scope)
	var sums [peakStretches]float64
	var counted []*instance
	for _, in := range scope {
		if in.plan == nil || in.plan.shape.role == string(routerRole) &&
			slices.ContainsFunc(scope, func(o *instance) bool { return o.plan != nil && in.plan.shape.passesTo(o.plan.shape) }) {
			continue
		}
		if peaks, found := in.history.peaks(key, from, to); found {
			for i, peak := range peaks {
				sums[i] += peak
			}
			counted = append(counted, in)
		}
	}
	if len(counted) == 0 {
		return Value{}, time.Time{}
	}
	v := Value{Number: slices.Max(sums[:]), Status: Known, Mark: AtMost}
	at := from + (to-from)*int64(2*slices.Index(sums[:], v.Number)+1)/(2*peakStretches)
	if len(counted) == 1 {
		v.Mark, at = Exact, counted[0].history.firstReaching(key, v.Number, from, to)
	}
	return v, time.UnixMilli(at)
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

// Oldest returns how far back the history reaches. It is zero while the store is empty.
func (s *Store) Oldest() (oldest time.Time) {
	for _, in := range s.instanceByID {
		if in.history.len() > 0 {
			if first, _ := in.history.step(0); oldest.IsZero() || first.end < oldest.UnixMilli() {
				oldest = time.UnixMilli(first.end)
			}
		}
	}
	return oldest
}
