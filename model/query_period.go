package model

import (
	"cmp"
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
	merged.parts, merged.present = nil, h.presence(r.from, at, now)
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
	for _, pod := range other.facts[podFact] {
		if !slices.Contains(s.formerPods, pod) {
			s.formerPods = append(s.formerPods, pod)
		}
	}
	for field, rows := range other.rows {
		s.rows[field] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.rows[field], rows))))
	}
}

// spanPeriod makes a device present whenever any of its sources was, and unlisted if it was so at the end.
func (d *device) spanPeriod(at int64) {
	var present presence
	var left, listed bool
	for _, v := range d.views {
		end, _ := v.history.moment(at)
		left, listed = left || end.state == gone, listed || end.hasFigures()
		present = append(present, v.shape.present...)
	}
	if d.unlisted = left && !listed; d.views[0].hasFigures() {
		d.views[0].shape.present = present.joined()
	}
}

// tellsOfFaults reports whether a field is a card's count or code, of which a mean says nothing.
func (f *Field) tellsOfFaults() bool {
	return f.Subject == OfGPU && f.Unit == Count && f.Name != "gpu_count" && f.Name != "gpu_tokens_per_joule"
}

// first returns the first step of the window of this length that ends with step last, or of the question's period.
func (r *reader) first(h *history, last int, length int64) int {
	if r.from != 0 {
		return min(h.firstAfter(r.from), last)
	}
	return h.window(last, length)
}

// presence is the stretches of a period, each from and until, in which something gave figures.
type presence [][2]int64

func (h *history) presence(from, at int64, now moment) (p presence) {
	for i := h.firstAfter(from); i <= now.newest; i++ {
		if s, _ := h.step(i); s.covered > 0 && s.sampled > from {
			begin := s.start
			if _, width := h.step(i); width > 0 && s.sampled-s.covered-begin > s.interval {
				begin = s.sampled - s.covered // it has absorbed a gap
			}
			p = append(p, [2]int64{max(begin, from), s.sampled})
		}
	}
	if now.state.HasFigures() {
		p = append(p, [2]int64{now.sampled, at})
	}
	return p.joined()
}

// joined sorts the stretches, and makes one of those that touch.
func (p presence) joined() (out presence) {
	slices.SortFunc(p, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	for _, s := range p {
		if n := len(out); n > 0 && s[0] <= out[n-1][1] {
			out[n-1][1] = max(out[n-1][1], s[1])
		} else {
			out = append(out, s)
		}
	}
	return out
}

func (p presence) length() (sum int64) {
	for _, s := range p {
		sum += s[1] - s[0]
	}
	return sum
}

// shareOf is 1 for all but a second of the whole, since targets are not scraped at the same instant.
func (p presence) shareOf(whole int64) float64 {
	if whole-p.length() < 1e3 {
		return 1
	}
	return float64(p.length()) / float64(whole)
}

// anyPresent returns for how long at least one of the members was present.
func anyPresent(members []member) int64 {
	var all presence
	for _, m := range members {
		all = append(all, m.present...)
	}
	return all.joined().length()
}

// weighed scales the members' means over a period by their time present, so that
// combining them gives the fleet's mean over the time in which it had that figure.
func (r *reader) weighed(members []member) []member {
	if r.from == 0 {
		return members
	}
	members = slices.Clone(members)
	for i := range members {
		members[i].readings = slices.Clone(members[i].readings)
	}
	for slot, field := range r.asked.fields {
		if field.Combine != Sum && field.Combine != Mean || field.tellsOfFaults() {
			continue
		}
		known := slices.DeleteFunc(slices.Clone(members), func(m member) bool {
			stillCounts := field.Name == "gpu_count" && r.number(m.Figures, "gpu_lost") > 0
			return m.reading(field).status != Known || stillCounts
		})
		whole, shares := anyPresent(known), 0.0
		for _, m := range known {
			shares += m.present.shareOf(whole)
		}
		for _, m := range known {
			rd, weight := &m.readings[slot], m.present.shareOf(whole)
			if field.Combine == Mean {
				weight *= float64(len(known)) / shares
			}
			rd.number, rd.beyond = rd.number*weight, rd.beyond+rd.number*(1-weight) // the worst stays its own
		}
	}
	return members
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
