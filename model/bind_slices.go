package model

import (
	"regexp"
	"slices"
	"strconv"
)

// This file binds a card that is cut into slices: NVIDIA's MIG instances, or AMD's partitions.

// cardFigure says how far a figure that is made of its slices' stands for a card.
type cardFigure uint8

const (
	cardsOwn      cardFigure = iota // the exporter gives it for the card
	wholeCard                       // it is worked out from the slices, for all of the card
	onlyItsSlices                   // it leaves out whatever of the card is in no slice
)

// partitionOf returns the number of the AMD partition that a series is of. A card with none is its own first.
func (p *pageSplit) partitionOf(position int32) int {
	if p.engine.partitionLabel == "" {
		return 0
	}
	number, _ := strconv.Atoi(p.layout.series[position].label(p.engine.partitionLabel)) // NA on boards that have none
	return number
}

// useCardIndex changes a later partition's index, among the values of its entity labels, to its card's.
// The exporter counts every partition as a GPU, so that the second card of 8 partitions has the indexes 8 to 15.
func (p *pageSplit) useCardIndex(values []string, position int32) {
	partition := p.partitionOf(position)
	if partition == 0 || len(p.owners(values)) > 0 {
		return
	}
	for i, label := range p.labels {
		index, err := strconv.Atoi(values[i])
		if err == nil && slices.Contains(p.engine.factLabels[indexFact], label) {
			values[i] = strconv.Itoa(index - partition)
		}
	}
}

// maySlice reports whether the entity's parts are slices. A lone MIG slice is one; a lone partition is the card.
func (e *entitySeries) maySlice() bool {
	if e.split.engine.partitionLabel == "" {
		return e.split.engine.sliced
	}
	return slices.ContainsFunc(e.markers, func(marker int32) bool { return e.split.partitionOf(marker) > 0 })
}

// bindCard binds, for the card as a whole, a field that its slices have too.
func (p *planner) bindCard(chosen chosenField) {
	field, series := chosen.field, chosen.series
	isOfSlice := func(o operand) bool { return !chosen.recipe.ofCard && p.partOf(o.position) != whole }
	if own := slices.DeleteFunc(slices.Clone(series.left), isOfSlice); len(own) > 0 || len(series.left) == 0 {
		series.left = own
		p.bindWhole(field, chosen.recipe, series)
		return
	}
	sh := p.plan.shape
	bound := len(p.plan.bindings)
	p.bindWhole(field, chosen.recipe, series)
	if len(p.plan.bindings) == bound {
		return
	}
	figure := wholeCard
	switch {
	case field.Combine == Mean:
		figure = p.weighSlices(&p.plan.bindings[bound])
	case field.Name != "gpu_memory_total_bytes":
		return // what the slices use adds up to what the card does
	case sh.engine.partitionLabel == "": // MIG can leave memory in no slice, even when they have all the multiprocessors
		figure = onlyItsSlices
	}
	if sh.ofSlices == nil {
		sh.ofSlices = map[*Field]cardFigure{}
	}
	sh.ofSlices[field] = figure
	estimate := new(*chosen.recipe)
	estimate.estimated = true
	sh.recipes[whole][field.index] = estimate
}

// migSize finds the 3 in a MIG profile such as 3g.20gb.
var migSize = regexp.MustCompile(`(\d{1,2})g\.\d+gb`)

// sliceSize is 1 for a slice whose name states none.
func sliceSize(part string) (size float64, isStated bool) {
	match := migSize.FindStringSubmatch(part)
	if match == nil {
		return 1, false
	}
	size, _ = strconv.ParseFloat(match[1], 64)
	return size, true
}

// weighSlices gives each slice's activity its share of the card. What is in no slice is idle.
func (p *planner) weighSlices(b *binding) cardFigure {
	sh := p.plan.shape
	parts := make([]string, len(b.groups))
	groupsIn := map[string]float64{} // a slice repeats for each pod that shares it, or has a series for each of its dies
	for i, group := range b.groups {
		if len(group.left) > 0 {
			parts[i] = p.partOf(group.left[0].position)
		}
		groupsIn[parts[i]]++
	}
	sizes := map[string]float64{}
	var carved float64
	allHaveSizes := true
	for part := range groupsIn {
		size, isStated := sliceSize(part)
		sizes[part], allHaveSizes = size, allHaveSizes && isStated
		carved += sizes[part]
	}
	figure, cardSize := onlyItsSlices, max(carved, 1)
	switch boardSize := sh.catalog.boardMIGSize(sh.fact(nameFact)); {
	case sh.engine.partitionLabel != "": // partitions are equal, and fill their card
		figure = wholeCard
	case allHaveSizes && boardSize >= cardSize:
		figure, cardSize = wholeCard, boardSize
	}
	for _, part := range parts {
		b.weights = append(b.weights, sizes[part]/groupsIn[part]/cardSize)
	}
	return figure
}

// chooseForSlices looks for a recipe whose series name slices, since those of the card's own recipe may not.
func (p *planner) chooseForSlices(field *Field, alternatives []*recipe) (chosen chosenField, found bool) {
	for _, rec := range alternatives {
		_, series := p.choose(field, []*recipe{rec})
		if !rec.ofCard && p.hasParts(series) {
			return chosenField{field: field, recipe: rec, series: series}, true
		}
	}
	return chosenField{}, false
}

func (p *planner) hasParts(series operands) bool {
	return slices.ContainsFunc(series.left, func(o operand) bool { return p.partOf(o.position) != whole })
}

// weightedGauge is gauge for a binding with weights. A slice with a blank reading makes the card's unknown.
func (p *pageValues) weightedGauge(bound *binding) (sum float64) {
	for i, group := range bound.groups {
		sum += bound.weights[i] * p.groupValue(bound, group)
	}
	return bound.field.plausible(sum)
}
