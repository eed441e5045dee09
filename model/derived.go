package model

import "slices"

// derive fills in an instance's fields that are worked out from others.
func (r *reader) derive(f Figures, h *history, now moment) {
	r.applyFormulas(f, OfInstance)
	for slot, field := range r.asked.fields {
		for _, name := range field.meanOf {
			key, ok := r.store.channels.keys[channel{field: r.field(name)}]
			if mean := h.mean(key, r.first(h, now.newest, r.window), now.newest); ok && !isUnknown(mean) {
				f.readings[slot] = reading{status: Known, number: f.readings[slot].number + mean}
			}
		}
	}
}

func (r *reader) applyFormulas(f Figures, subject Subject) {
	for slot, field := range r.asked.fields {
		if field.formula == nil || field.Subject != subject {
			continue
		}
		left, right := f.Value(r.store.catalog.MustColumn(field.formula.left)), f.Value(r.store.catalog.MustColumn(field.formula.right))
		rd := reading{status: min(left.Status, right.Status), lifetime: right.Lifetime}
		switch {
		case rd.status != Known:
		case field.formula.operator == '*':
			rd.number, rd.estimated = left.Number*right.Number, true
		case right.Number > 0:
			rd.number, rd.estimated = min(left.Number/right.Number, 1), left.Mark != Exact || right.Mark != Exact
		default:
			rd.status = Empty
		}
		f.readings[slot] = rd
	}
}

// mean averages a gauge over some steps. It is NaN if they have no reading.
func (h *history) mean(key uint32, first, last int) float64 {
	var sum, samples float64
	for i := first; i <= last; i++ {
		s, _ := h.step(i)
		if c, ok := s.gauge(key); ok {
			sum, samples = sum+float64(c.mean)*float64(c.samples), samples+float64(c.samples)
		}
	}
	return sum / samples
}

func (s *step) gauge(key uint32) (gaugeCell, bool) {
	for _, c := range s.gauges {
		if c.key == key {
			return c, true
		}
	}
	return gaugeCell{}, false
}

// A fleet's peak is the highest of this many stretches of the range, each the sum of its instances' peaks.
const peakStretches = 300

// addPeaks fills in the fields that are another's highest reading over the range.
func (r *reader) addPeaks(snap *Snapshot, instances []*instance, at int64) {
	for slot, field := range r.asked.fields {
		if field.peakOf == "" {
			continue
		}
		key, ok := r.store.channels.keys[channel{field: r.store.catalog.byName[field.peakOf]}]
		if !ok {
			continue
		}
		var fleet [peakStretches]float64
		counted := 0
		for i, in := range instances {
			peaks, found := in.history.peaks(key, at-r.span, at)
			if out := &snap.Instances[i]; found && out.readings != nil {
				out.readings[slot] = reading{status: Known, number: slices.Max(peaks[:])}
				if out.Role == string(routerRole) && slices.ContainsFunc(snap.Instances, func(o Instance) bool { return o.Engine != "" && out.origins[0].passesTo(o.origins[0]) }) {
					continue
				}
				for j, peak := range peaks {
					fleet[j] += peak
				}
				counted++
			}
		}
		if counted > 0 {
			snap.Fleet.readings[slot] = reading{status: Known, number: slices.Max(fleet[:]), atMost: counted > 1}
		}
	}
}

// peaks returns a gauge's highest reading in each stretch of a range. A reading holds until the next step.
func (h *history) peaks(key uint32, from, to int64) (peaks [peakStretches]float64, found bool) {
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
