package model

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
