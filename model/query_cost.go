package model

import (
	"cmp"
	"fmt"
	"slices"
)

// costFigure names a field that comes from prices.
type costFigure uint8

const (
	totalCostFigure costFigure = iota + 1
	hourlyCostFigure
	tokenCostFigure
	idleCostFigure
	energyFigure
)

// CostUnknown says why the cost is not known, or else why its share for each token is not. It is empty if both are, or with no price.
func (f Figures) CostUnknown() string { return f.costUnknown }

// Origin explains a field of this instance.
// An instance knows of its GPUs and hosts only if the question asked for one of their fields.
func (in Instance) Origin(field *Field) Origin {
	switch {
	case field.ofCost == 0:
		return in.origins.Origin(field)
	case in.Role == string(routerRole) && in.reading(field).status == Absent:
		return Origin{Note: "a router is paid for only if the config gives it an instance-price of its own"}
	case in.Target.Prices == Prices{}:
		return Origin{Note: "it needs a price; give --instance-price, --gpu-price or --kwh-price"}
	case field.ofCost == energyFigure:
		return in.derived("the power of its share of the GPUs, over time", "gpu_power_watts")
	}
	return Origin{Exported: true, Note: cmp.Or(in.costUnknown, "worked out from its prices")}
}

// costSum adds up the bills of some instances.
type costSum struct {
	cost, energy float64
	paid         presence
	bills        int
	isEstimate   bool
	hasEnergy    bool
	unknown      []*entity

	tokenless     float64 // the cost of servers whose output tokens are not known, such as those that embed
	judged, idle  float64 // the cost of servers whose load is known, and the part of it that served nobody
	stillLearning float64 // and of those whose load is not
}

// addCosts gives each instance its own cost.
func (r *reader) addCosts(set instanceSet) {
	if !r.asked.hasCost {
		return
	}
	for i, e := range set.entities {
		in := &set.instances[i]
		var own []member
		if figures, ok := set.figures[e]; ok {
			own = []member{{Figures: figures, shape: in.origins[0], entity: e}}
		}
		if in.readings == nil { // it has never answered
			in.Figures = Figures{asked: r.asked, readings: make([]reading, r.asked.instanceFields)}
		}
		r.applyCost(&in.Figures, set.entities[i:i+1], own)
	}
}

// applyCost fills in the cost of some instances, of which the members have figures. A sum that lacks one of them is unknown.
func (r *reader) applyCost(into *Figures, entities []*entity, members []member) {
	if !r.asked.hasCost {
		return
	}
	servers := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.is(routerRole) })
	membersOf := make(map[*entity][]member, len(servers)) // several, if it went over to another model and came back
	for _, m := range servers {
		membersOf[m.entity] = append(membersOf[m.entity], m)
	}
	var t costSum
	for _, e := range entities {
		if b := r.biller.billOf(e); b != nil {
			r.addBill(&t, e, b, membersOf[e])
		}
	}
	if t.bills == 0 {
		return
	}
	length := hours(t.paid.merged().length())
	tokens, areEstimated := r.tokensPaidFor(servers)
	idle := t.idle / t.judged
	const mostLeftOut = 0.2
	if t.stillLearning > mostLeftOut*(t.judged+t.stillLearning) || isUnknown(t.cost) {
		idle = unknown
	}
	for slot, field := range r.asked.fields[:r.asked.instanceFields] {
		switch rd := &into.readings[slot]; field.ofCost {
		case totalCostFigure:
			*rd = priced(t.cost*r.shareWatched(entities), t.isEstimate)
		case hourlyCostFigure:
			*rd = priced(t.cost/length, t.isEstimate)
		case tokenCostFigure:
			*rd = priced(max(t.cost-t.tokenless, 0)/tokens*1e6, t.isEstimate || areEstimated)
		case idleCostFigure:
			*rd = estimated(idle)
		case energyFigure:
			if t.hasEnergy {
				*rd = estimated(t.energy * r.shareWatched(entities))
			}
		}
	}
	into.costUnknown = r.whyCostUnknown(&t, len(entities), tokens)
}

func priced(amount float64, isEstimate bool) reading {
	if isUnknown(amount) {
		return reading{status: Empty}
	}
	return reading{status: Known, number: amount, estimated: isEstimate}
}

// shareWatched is the share of the window that some instances' histories reach back over. A period's accounts have only watched time.
func (r *reader) shareWatched(entities []*entity) float64 {
	if r.isPeriod() {
		return 1
	}
	if r.allTime { // nobody knows what a server cost before llmtop met it
		return unknown
	}
	var longest int64
	for _, e := range entities {
		if e.history.len() > 0 {
			longest = max(longest, r.biller.at-e.history.segment(0).start)
		}
	}
	if longest == 0 { // a saved page, or a first scrape
		return unknown
	}
	return float64(min(longest, r.window)) / float64(r.window)
}

func (r *reader) addBill(t *costSum, e *entity, b *bill, members []member) {
	share, serving := 1.0, oneIf(len(members) > 0) // of the bill: what falls to these members, and the time in which they gave figures
	paid := b.paid
	if b.present > 0 && len(members) > 0 {
		var present presence
		for _, m := range members {
			present = append(present, m.present...)
		}
		if share = present.shareOf(b.present); share < 1 {
			paid = present
		}
		serving = min(hours(b.present)/b.length, 1)
	}
	cost := b.cost * share
	t.bills++
	t.cost += cost
	t.energy += b.energy * share
	t.hasEnergy = t.hasEnergy || b.energy > 0
	t.paid = append(t.paid, paid...)
	t.isEstimate = t.isEstimate || b.isEstimate || share < 1
	if b.whyUnknown != "" {
		t.unknown = append(t.unknown, e)
	}
	if !b.generates {
		return
	}
	used := 0.0
	if len(members) > 0 {
		m := members[len(members)-1]
		tokens := m.reading(r.field("output_tokens_per_second"))
		if tokens.status != Known {
			t.tokenless += cost
		}
		if isStill := tokens.status == Known && tokens.number == 0; !isStill {
			used = min(r.number(m.Figures, "load"), 1) * serving
		}
	}
	if isUnknown(used) {
		t.stillLearning += cost
		return
	}
	t.judged += cost
	t.idle += cost * (1 - used)
}

// tokensPaidFor counts the output tokens of the time that the bills cover. What was made while nobody watched is in neither.
func (r *reader) tokensPaidFor(servers []member) (tokens float64, areEstimated bool) {
	field := r.field("output_tokens_per_second")
	servers = slices.DeleteFunc(slices.Clone(servers), func(m member) bool { return m.reading(field).status != Known })
	for _, m := range withoutRepeats(field, servers) {
		b, rd := r.biller.billOf(m.entity), m.reading(field)
		areEstimated = areEstimated || rd.estimated
		switch {
		case b == nil:
		case !r.isPeriod():
			tokens += rd.number * seconds(r.window)
		case b.hasGap || rd.increase == 0: // some servers give only the rate
			tokens += rd.number * seconds(m.present.length())
		default:
			tokens += rd.increase
		}
	}
	return tokens, areEstimated
}

func (r *reader) whyCostUnknown(t *costSum, instances int, tokens float64) string {
	switch {
	case len(t.unknown) == 0 && tokens == 0:
		return "no output tokens were counted"
	case len(t.unknown) == 0:
		return ""
	}
	first := t.unknown[0]
	name, why := r.store.displayNames()[first], r.biller.billOf(first).whyUnknown
	switch {
	case instances == 1:
		return why
	case len(t.unknown) == 1:
		return name + ": " + why
	}
	return fmt.Sprintf("%d instances, such as %s: %s", len(t.unknown), name, why)
}
