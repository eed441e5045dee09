package model

import (
	"slices"

	"github.com/llmtop/llmtop/internal/text/expression"
)

// operand is one series that a term of an expression selects.
type operand struct {
	position    int32
	term        *expression.Term
	labelNumber float64 // stands in for the series' value, if the term reads a label
}

// operands are the series on the two sides of an expression.
type operands struct{ left, right []operand }

// choose returns the first recipe whose series are on the page, with those series.
// Failing that, it returns the first that can do without them, or nil.
func (p *planner) choose(field *Field, alternatives []*recipe) (*recipe, operands) {
	for _, rec := range alternatives {
		if found, ok := p.tryRecipe(field, rec); ok {
			return rec, found
		}
	}
	for _, rec := range alternatives {
		if p.has(rec.fallback) {
			return rec, operands{}
		}
		if p.has(rec.zeroWhen) && !p.plan.shape.follows { // what a later node lacks, its first node counts
			p.plan.shape.promised[field] = true
			return rec, operands{}
		}
	}
	return nil, operands{}
}

// chooseForParts swaps the whole's recipe and series for the parts' own, if the recipe names some and the page has them.
func (p *planner) chooseForParts(field *Field, rec *recipe, series operands) (*recipe, operands) {
	if rec.partsFrom == nil {
		return rec, series
	}
	ofParts := rec.forParts()
	if found, ok := p.tryRecipe(field, ofParts); ok {
		return ofParts, found
	}
	return rec, series
}

// tryRecipe returns a recipe's series, and whether the page has all that it needs. A histogram is found by its _count.
func (p *planner) tryRecipe(field *Field, rec *recipe) (found operands, ok bool) {
	if p.has(rec.unless) {
		return operands{}, false
	}
	if rec.onlyIf != nil && !p.has(rec.onlyIf) {
		return operands{}, false
	}
	if len(rec.quantiles) > 0 && p.has(&rec.quantiles[0].expression) {
		return operands{}, true
	}
	left := rec.expression.Left
	if rec.isHistogram(field) {
		left = []expression.Term{left[0].WithSuffix("_count")}
	}
	found.left = p.operands(field, left)
	found.right = p.operands(field, rec.expression.Right)
	if p.repeatsWouldCount(field, rec) {
		found.left = p.withoutRepeatedSeries(field, rec, found.left)
	}
	if rec.among != nil {
		found.left = p.onlyAmong(found.left, p.findSum(rec.among))
	}
	hasRight := len(found.right) > 0
	if rec.hasRightSide() && !hasRight {
		return found, false
	}
	// A ratio is 0 while its optional numerator is missing, as cache hits are before the first one.
	isZeroRatio := field.Kind == Ratio && hasRight && allOptional(left)
	return found, len(found.left) > 0 || isZeroRatio
}

// onlyAmong keeps the series whose labels all recur on one of the others.
// If none does, the page labels the two kinds differently, which says nothing against any series.
func (p *planner) onlyAmong(all []operand, others []int32) []operand {
	if len(all) == 0 {
		return nil
	}
	labels := p.at(all[0].position).Labels
	valuesOf := func(position int32) (values string) {
		for _, l := range labels {
			values += p.at(position).label(l.Name) + rowSeparator
		}
		return values
	}
	recurs := map[string]bool{}
	for _, position := range others {
		recurs[valuesOf(position)] = true
	}
	kept := slices.DeleteFunc(slices.Clone(all), func(o operand) bool { return !recurs[valuesOf(o.position)] })
	if len(kept) == 0 {
		return all
	}
	return kept
}

// repeatsWouldCount reports whether a GPU's figure would be wrong if its exporter repeated a series.
// Exporters repeat a card's series once for each pod that shares it, and a board's once for each MIG slice.
func (p *planner) repeatsWouldCount(field *Field, rec *recipe) bool {
	if field.Subject != OfGPU || rec.tally != noTally {
		return false
	}
	return field.Combine == Sum || field.Combine == Alone
}

// withoutRepeatedSeries keeps the first series for each term, row and part.
func (p *planner) withoutRepeatedSeries(field *Field, rec *recipe, all []operand) []operand {
	type meaning struct {
		term      *expression.Term
		part, row string
	}
	seen := map[meaning]bool{}
	rowOf := p.rowNamer(rec.rowLabels)
	kept := all[:0]
	for _, o := range all {
		m := meaning{term: o.term, row: rowOf(o.position)}
		if field.perPart {
			m.part = p.partOf(o.position)
		}
		if !seen[m] {
			seen[m] = true
			kept = append(kept, o)
		}
	}
	return kept
}

func allOptional(terms []expression.Term) bool {
	return !slices.ContainsFunc(terms, func(t expression.Term) bool { return !t.Optional })
}

// operands returns the series of one side of a field's expression.
func (p *planner) operands(field *Field, terms []expression.Term) []operand {
	find := p.find
	if field.isAdditive() {
		find = p.findOwn
	}
	positions, termOf := findTerms(terms, find)
	found := make([]operand, len(positions))
	for i, position := range positions {
		found[i] = p.operand(position, termOf[i])
	}
	return found
}

func (p *planner) operand(position int32, term *expression.Term) operand {
	o := operand{position: position, term: term}
	if term.Label != "" {
		o.labelNumber = p.at(position).labelNumber(term.Label)
	}
	return o
}

// groupOperands sorts operands into groups by the name of their part or row. It lists the groups that have a left side.
func groupOperands(all operands, nameOf func(position int32) string) (names []string, groups map[string]operands) {
	groups = map[string]operands{}
	for _, o := range all.left {
		name := nameOf(o.position)
		group := groups[name]
		if len(group.left) == 0 {
			names = append(names, name)
		}
		group.left = append(group.left, o)
		groups[name] = group
	}
	for _, o := range all.right {
		name := nameOf(o.position)
		group := groups[name]
		group.right = append(group.right, o)
		groups[name] = group
	}
	return names, groups
}

// withDenominator gives a row or a part that has no right side the unlabelled one, as per-position acceptance needs.
func (o operands) withDenominator(unlabelled operands) operands {
	if len(o.right) == 0 {
		o.right = unlabelled.right
	}
	return o
}
