package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/internal/text/expression"
)

// This keeps a page of junk labels from becoming a fleet. It counts those of one engine and one origin.
const mostEntitiesAPage = 4096

// A series without the entity labels goes to every entity. This limits such copies on one page.
const mostBorrowed = 200_000

// markers returns the series by which the engine recognises a page. Their labels say which entities the page lists.
func (n naming) markers() []int32 {
	l := n.layout
	find := func(term expression.Term) (selected []int32) {
		for _, name := range n.spellings(term.Name) {
			for _, position := range l.byName[name] {
				if selects(term, l.series[position]) {
					selected = append(selected, position)
				}
			}
		}
		return selected
	}
	for _, expr := range n.engine.recognise {
		if found, _ := findTerms(expr.Left, find); len(found) > 0 {
			return found
		}
	}
	return nil
}

// selects reports whether a series that has a term's name also has the labels that the term asks for.
func selects(term expression.Term, s Series) bool {
	if !term.Matches(s.label) {
		return false
	}
	return term.Label == "" || !isUnknown(s.labelNumber(term.Label))
}

// findTerms returns the series of every term, and the term of each. It returns nothing if a required term has no series.
func findTerms(terms []expression.Term, find func(expression.Term) []int32) (positions []int32, termOf []*expression.Term) {
	for i := range terms {
		found := find(terms[i])
		if len(found) == 0 && !terms[i].Optional {
			return nil, nil
		}
		for _, position := range found {
			positions = append(positions, position)
			termOf = append(termOf, &terms[i])
		}
	}
	return positions, termOf
}

// pageSplit is a page, divided among its entities as its engine file says.
type pageSplit struct {
	naming
	prefix     string   // the page's spelling of the engine's prefix
	modelLabel string   // the markers' label that names the model, if they have one
	labels     []string // tell entities apart: the engine's entity labels, then modelLabel

	entities     []*entitySeries
	byValues     map[string]*entitySeries // by the values of labels, joined
	byFirstValue map[string][]*entitySeries
	tooMany      bool            // there are more entities than the limit
	divided      map[string]bool // the names whose series have been handed out
	borrowed     int
}

// splitPage finds the entities on a page that the engine recognises.
func splitPage(n naming) *pageSplit {
	l, engine := n.layout, n.engine
	markers := n.markers()
	p := &pageSplit{
		naming:       n,
		byFirstValue: map[string][]*entitySeries{},
		prefix:       n.prefixOf(l.series[markers[0]].Name),
		modelLabel:   engine.modelLabelOf(l, markers),
		labels:       slices.Clone(engine.entityLabels),
		byValues:     map[string]*entitySeries{},
		divided:      map[string]bool{},
	}
	if p.modelLabel != "" {
		p.labels = append(p.labels, p.modelLabel)
	}
	// Markers with every label go first, so that one with fewer joins an entity and does not start another.
	// So does a card's first partition, whose labels are the card's.
	slices.SortStableFunc(markers, func(a, b int32) int {
		return cmp.Or(cmp.Compare(p.missingLabels(a), p.missingLabels(b)), cmp.Compare(p.partitionOf(a), p.partitionOf(b)))
	})
	for _, marker := range markers {
		values := p.valuesOf(marker)
		owners := p.owners(values)
		switch {
		case len(owners) == 1:
			owners[0].markers = append(owners[0].markers, marker)
		case len(owners) == 0 && len(p.entities) == mostEntitiesAPage:
			p.tooMany = true
			return p
		case len(owners) == 0:
			e := &entitySeries{split: p, values: values, markers: []int32{marker}, byName: map[string][]ownedSeries{}}
			p.entities = append(p.entities, e)
			p.byValues[strings.Join(values, rowSeparator)] = e
			if len(values) > 0 {
				p.byFirstValue[values[0]] = append(p.byFirstValue[values[0]], e)
			}
		}
	}
	return p
}

// prefixOf returns what stands for the engine's prefix in the name of a marker.
func (n naming) prefixOf(marker string) string {
	if len(n.engine.prefixes) == 0 {
		return ""
	}
	for _, prefix := range n.engine.prefixes {
		if whole := n.added + plainName(prefix); strings.HasPrefix(plainName(marker), whole) {
			return strings.Clone(marker[:min(len(whole), len(marker))])
		}
	}
	return n.engine.prefixes[0]
}

// modelLabelOf returns the first of the engine's model labels that some marker has.
func (e *Engine) modelLabelOf(l *Layout, markers []int32) string {
	for _, label := range e.modelLabels {
		if slices.ContainsFunc(markers, func(marker int32) bool { return l.series[marker].label(label) != "" }) {
			return label
		}
	}
	return ""
}

// owners returns the entities that a series with these label values belongs to. A label that it lacks fits any.
func (p *pageSplit) owners(values []string) (owners []*entitySeries) {
	if e := p.byValues[strings.Join(values, rowSeparator)]; e != nil {
		return []*entitySeries{e}
	}
	if !slices.Contains(values, "") {
		return nil
	}
	fits := func(ofSeries, ofEntity string) bool { return ofSeries == "" || ofSeries == ofEntity }
	candidates := p.entities
	if values[0] != "" {
		candidates = p.byFirstValue[values[0]]
	}
	for _, e := range candidates {
		if slices.EqualFunc(values, e.values, fits) {
			owners = append(owners, e)
		}
	}
	return owners
}

func (p *pageSplit) valuesOf(position int32) []string {
	values := make([]string, len(p.labels))
	for i, label := range p.labels {
		values[i] = p.layout.series[position].label(label)
	}
	p.useCardIndex(values, position)
	return values
}

func (p *pageSplit) missingLabels(position int32) (missing int) {
	for _, label := range p.labels {
		if p.layout.series[position].label(label) == "" {
			missing++
		}
	}
	return missing
}

// divide hands the series of one name to their entities, the first time that the name is needed.
// An entity takes only the first spelling that it has, so that aliases are never added up.
func (p *pageSplit) divide(name string) {
	if p.divided[name] {
		return
	}
	p.divided[name] = true
	for _, spelling := range p.spellings(name) {
		hasEarlierSpelling := map[*entitySeries]bool{}
		for _, e := range p.entities {
			if len(e.byName[name]) > 0 {
				hasEarlierSpelling[e] = true
			}
		}
		for _, position := range p.withoutMirrors(p.layout.byName[spelling]) {
			values := p.valuesOf(position)
			if p.borrowed > mostBorrowed && slices.Contains(values, "") {
				continue
			}
			owners := p.owners(values)
			p.borrowed += max(len(owners)-1, 0)
			for i, e := range owners {
				if !hasEarlierSpelling[e] {
					e.byName[name] = append(e.byName[name], ownedSeries{position: position, borrowed: i > 0})
				}
			}
		}
	}
}

// withoutMirrors keeps one of the series that differ only in mirror labels, such as tp_rank: the one with the lowest ranks.
func (p *pageSplit) withoutMirrors(all []int32) []int32 {
	mirrors := p.engine.mirrorLabels
	if len(mirrors) == 0 {
		return all
	}
	var kept []int32
	indexInKept := map[uint64]int{}
	for _, position := range all {
		id := p.layout.series[position].identity(mirrors...)
		i, seen := indexInKept[id]
		if !seen {
			indexInKept[id] = len(kept)
			kept = append(kept, position)
		} else if slices.Compare(p.ranks(position), p.ranks(kept[i])) < 0 {
			kept[i] = position
		}
	}
	return kept
}

func (p *pageSplit) ranks(position int32) []int {
	ranks := make([]int, len(p.engine.mirrorLabels))
	for i, label := range p.engine.mirrorLabels {
		ranks[i], _ = strconv.Atoi(p.layout.series[position].label(label)) // a missing rank is 0
	}
	return ranks
}
