package model

// applyFormulas fills in a subject's fields that have a formula.
func (r *reader) applyFormulas(f Figures, subject Subject) {
	for slot, field := range r.asked.fields {
		if field.formula != nil && field.Subject == subject {
			f.readings[slot] = field.formula.apply(f, r.store.catalog)
		}
	}
}

func (f *formula) apply(figures Figures, c *Catalog) reading {
	left := figures.Value(c.MustColumn(f.left))
	right := figures.Value(c.MustColumn(f.right))
	rd := reading{status: min(left.Status, right.Status), lifetime: right.Lifetime}
	switch {
	case rd.status != Known:
	case f.isProduct:
		rd.number = left.Number * right.Number
		rd.estimated = true
	case right.Number > 0:
		rd.number = min(left.Number/right.Number, 1)
		rd.estimated = left.Mark != Exact || right.Mark != Exact
	default:
		rd.status = Empty
	}
	return rd
}

// applyMeans fills in the fields that average other fields over the window that ends with segment last.
func (r *reader) applyMeans(f Figures, h *history, last int) {
	for slot, field := range r.asked.fields {
		for _, name := range field.meanOf {
			key, ok := r.store.channels.fieldKey(r.field(name))
			if !ok {
				continue
			}
			if mean := h.meanGauge(key, r.firstSegment(h, last, r.window), last); !isUnknown(mean) {
				f.readings[slot] = exactly(f.readings[slot].number + mean)
			}
		}
	}
}
