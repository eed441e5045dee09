package model

import "slices"

// swapsModel reports whether one address has gone over to serving something else. Either shape may be nil.
func swapsModel(before, after *shape) bool {
	if before == nil || after == nil || before == after {
		return false
	}
	// An engine may name its model only on some pages.
	bothNamed := before.model != "" && after.model != ""
	return before.engine != after.engine || (bothNamed && before.model != after.model)
}

// tenure is the part of a period in which an instance served one model.
type tenure struct {
	stretch
	shape *shape
}

// tenures cuts the question's period, which for the entity ends with segment last, wherever it swapped its model.
func (r *reader) tenures(e *entity, last int) (all []tenure) {
	h := &e.history
	from := r.periodStart
	for i := h.firstAfter(from); i <= last; i++ {
		seg := h.segment(i)
		if seg.sampled <= r.periodStart || seg.shape == nil {
			continue
		}
		n := len(all)
		if n == 0 || swapsModel(all[n-1].shape, seg.shape) {
			all = append(all, tenure{stretch: stretch{from: from}, shape: seg.shape})
		}
		current := &all[len(all)-1]
		current.until, from = seg.end, seg.end
		if seg.shape.model != "" {
			current.shape = seg.shape
		}
	}
	return all
}

func (r *reader) modelsOf(e *entity, now moment) (models []string) {
	for _, t := range r.tenures(e, now.newest) {
		if t.shape.model != "" && !slices.Contains(models, t.shape.model) {
			models = append(models, t.shape.model)
		}
	}
	if models == nil && now.shape.model != "" {
		return []string{now.shape.model}
	}
	return models
}

// share is an instance, or one of its tenures, as a group counts it.
type share struct {
	Instance
	entity  *entity
	figures *Figures // without its devices'; nil if it has none
}

// sharesOf returns an instance whole, unless its tenures belong to different groups. Usage then stays with its model.
func (r *reader) sharesOf(all instanceSet, i int, by Column, at int64) []share {
	e := all.entities[i]
	entire := share{Instance: all.instances[i], entity: e}
	figures, hasFigures := all.figures[e]
	if hasFigures {
		entire.figures = &figures
	}
	if !r.isPeriod() || !hasFigures {
		return []share{entire}
	}
	end, _ := e.history.moment(at)
	tenures := r.tenures(e, end.newest)
	if len(tenures) < 2 {
		return []share{entire}
	}
	var shares []share
	periodStart := r.periodStart
	defer func() { r.periodStart = periodStart }()
	for _, t := range tenures {
		r.periodStart = t.from
		now, _ := r.moment(e, t.until)
		in := r.describeInstance(e, now)
		shares = append(shares, share{Instance: in, entity: e, figures: &in.Figures})
	}
	isElsewhere := func(s share) bool { return by.Text(&s.Instance) != by.Text(&entire.Instance) }
	if !slices.ContainsFunc(shares, isElsewhere) {
		return []share{entire}
	}
	return shares
}
