package model

import (
	"slices"

	"github.com/llmtop/llmtop/internal/text/expression"
)

// choose returns the first alternative that is on the page, else the first that the page promises.
func (p *planner) choose(field *Field, alternatives []*source) (*source, operands) {
	for _, src := range alternatives {
		if src.unless != nil && len(p.findAll(*src.unless)) > 0 || src.onlyIf != nil && len(p.findAll(*src.onlyIf)) == 0 {
			continue
		}
		if len(src.quantiles) > 0 && len(p.findAll(src.quantiles[0].expression)) > 0 {
			return src, operands{}
		}
		left := src.expression.Left
		if src.isHistogram(field) {
			left = []expression.Term{left[0].WithSuffix("_count")}
		}
		found := operands{p.operands(field, left), p.operands(field, src.expression.Right)}
		ofSlices := field.perPart && p.split.engine.sliced
		if field.Subject == OfGPU && (field.Combine == Sum || field.Combine == Alone || ofSlices) && src.tally == "" {
			found.left = p.withoutRepeats(field, src, found.left)
		}
		// A ratio whose numerator may be missing, such as hits before the first, is then 0.
		hasLeft := len(found.left) > 0 || field.Kind == Ratio && len(found.right) > 0 && allOptional(left)
		if hasLeft && (src.expression.Operator == 0 || len(found.right) > 0) {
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
		term      *expression.Term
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

func allOptional(terms []expression.Term) bool {
	return !slices.ContainsFunc(terms, func(t expression.Term) bool { return !t.Optional })
}

func (s *source) isHistogram(field *Field) bool {
	return field.Kind == Distribution && s.expression.Operator == 0 && len(s.expression.Left) > 0
}

func (s *source) readsGauges(field *Field) bool {
	return field.Kind == Gauge || s.isGauge || len(s.quantiles) > 0
}

func (p *planner) operands(field *Field, terms []expression.Term) []operand {
	series, of := findAll(terms, func(t expression.Term) []int32 { return p.find(t, field.additive()) })
	found := make([]operand, len(series))
	for i := range series {
		found[i] = p.operand(series[i], of[i])
	}
	return found
}

func (p *planner) operand(at int32, t *expression.Term) operand {
	if t.Label == "" {
		return operand{at: at, term: t}
	}
	return operand{at, t, p.split.layout.series[at].labelNumber(t.Label)}
}
