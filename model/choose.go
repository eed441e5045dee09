package model

import "slices"

// choose returns the first alternative that is on the page, else the first that the page promises.
func (p *planner) choose(field *Field, alternatives []*source) (*source, operands) {
	for _, src := range alternatives {
		if src.unless != nil && len(p.findAll(*src.unless)) > 0 || src.onlyIf != nil && len(p.findAll(*src.onlyIf)) == 0 {
			continue
		}
		if len(src.quantiles) > 0 && len(p.findAll(src.quantiles[0].expression)) > 0 {
			return src, operands{}
		}
		left := src.expression.left
		if src.isHistogram(field) {
			left = []term{left[0].withSuffix("_count")}
		}
		found := operands{p.operands(field, left), p.operands(field, src.expression.right)}
		ofSlices := field.perPart && p.split.engine.sliced
		if field.Subject == OfGPU && (field.Combine == Sum || field.Combine == Alone || ofSlices) && src.tally == "" {
			found.left = p.withoutRepeats(field, src, found.left)
		}
		// A ratio whose numerator may be missing, such as hits before the first, is then 0.
		hasLeft := len(found.left) > 0 || field.Kind == Ratio && len(found.right) > 0 && allOptional(left)
		if hasLeft && (src.expression.operator == 0 || len(found.right) > 0) {
			return src, found
		}
	}
	for _, src := range alternatives {
		if src.fallback != nil && len(p.findAll(*src.fallback)) > 0 {
			return src, operands{}
		}
		if src.zeroWhen != nil && len(p.findAll(*src.zeroWhen)) > 0 {
			p.plan.shape.promised[field] = true
			return src, operands{}
		}
	}
	return nil, operands{}
}

// withoutRepeats keeps one of a GPU's series that say the same: exporters
// repeat a card's once for each pod that shares it, and a board's once for each slice.
func (p *planner) withoutRepeats(field *Field, src *source, all []operand) []operand {
	type sameness struct {
		term      *term
		part, row string
	}
	seen := map[sameness]bool{}
	rowOf := p.rowNamer(src.rowLabels)
	return slices.DeleteFunc(all, func(o operand) bool {
		key := sameness{term: o.term, row: rowOf(o.at)}
		if field.perPart {
			key.part = p.partOf(o.at)
		}
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

func allOptional(terms []term) bool {
	return !slices.ContainsFunc(terms, func(t term) bool { return !t.optional })
}

func (s *source) isHistogram(field *Field) bool {
	return field.Kind == Distribution && s.expression.operator == 0 && len(s.expression.left) > 0
}

func (s *source) readsGauges(field *Field) bool {
	return field.Kind == Gauge || s.isGauge || len(s.quantiles) > 0
}

func (t term) withSuffix(suffix string) term {
	t.name += suffix
	return t
}

func (p *planner) operands(field *Field, terms []term) []operand {
	series, of := findAll(terms, func(t term) []int32 { return p.find(t, field.additive()) })
	found := make([]operand, len(series))
	for i := range series {
		found[i] = p.operand(series[i], of[i])
	}
	return found
}

func (p *planner) operand(at int32, t *term) operand {
	if t.label == "" {
		return operand{at: at, term: t}
	}
	return operand{at, t, t.labelNumber(p.split.layout.series[at])}
}
