package model

import "slices"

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
		hasWorker := slices.ContainsFunc(snap.Instances, func(in Instance) bool { return in.Role != string(routerRole) })
		counted := 0
		for i, in := range instances {
			peaks, found := in.history.peaks(key, at-r.span, at)
			if out := &snap.Instances[i]; found && out.readings != nil {
				out.readings[slot] = reading{status: Known, number: slices.Max(peaks[:])}
				if out.Role == string(routerRole) && hasWorker {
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
		j := slices.IndexFunc(s.gauges, func(c gaugeCell) bool { return c.key == key })
		if j < 0 {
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
			peaks[k] = max(peaks[k], float64(s.gauges[j].peak))
		}
		found = true
	}
	return peaks, found
}
