package model

import (
	"slices"
)

// member is an instance as a part of a fleet.
type member struct {
	Figures
	*shape
	place string // the machine that a device is on
}

// combine works out a fleet's figures from those of its instances.
func (r *reader) combine(members []member) Figures {
	fleet := Figures{r.asked, make([]reading, len(r.asked.fields))}
	counted := make([]*reading, 0, len(members))
	for slot, field := range r.asked.fields {
		if field.Combine == Alone || len(members) == 0 {
			continue
		}
		counted = countedOnce(counted[:0], members, slot, field)
		fleet.readings[slot] = r.combineReadings(field, counted)
		if len(field.By) > 0 {
			fleet.readings[slot].rows = r.combineRows(field, counted)
		}
	}
	return fleet
}

// countedOnce picks the readings that add up without counting a request, or a machine's errors, twice.
func countedOnce(to []*reading, members []member, slot int, field *Field) []*reading {
	exports := func(m member) bool { return slot < len(m.readings) && m.readings[slot].status != Absent }
	flow := newFlow(field, members, exports)
	machines := map[string]bool{}
	for _, m := range members {
		if !exports(m) || flow.repeats(m.shape) {
			continue
		}
		if field.ofMachine {
			if machines[m.place] {
				continue
			}
			machines[m.place] = true
		}
		to = append(to, &m.readings[slot])
	}
	return to
}

func (r *reader) combineRows(field *Field, readings []*reading) []row {
	var names []string
	byName := map[string][]*reading{}
	for _, rd := range readings {
		for i := range rd.rows {
			row := &rd.rows[i]
			if byName[row.name] == nil {
				names = append(names, row.name)
			}
			byName[row.name] = append(byName[row.name], &row.reading)
		}
	}
	slices.SortFunc(names, compareNatural)
	var rows []row
	for _, name := range names {
		rows = append(rows, row{name, r.combineReadings(field, byName[name])})
	}
	return rows
}

func (r *reader) combineReadings(field *Field, readings []*reading) reading {
	if len(readings) == 0 {
		return reading{}
	}
	if len(readings) == 1 {
		return *readings[0]
	}
	// A lifetime's figure never mixes with a window's.
	total := reading{status: Empty, lifetime: !slices.ContainsFunc(readings, func(rd *reading) bool { return !rd.lifetime })}
	// Nor does a mean of something slightly different mix with real histograms.
	hasBuckets := slices.ContainsFunc(readings, func(rd *reading) bool { return rd.spread != nil && len(rd.spread.buckets) > 0 })
	var known, unweighted, worst float64
	for _, rd := range readings {
		if rd.status != Known || rd.lifetime != total.lifetime && field.Combine == Merged || hasBuckets && rd.spread == nil && rd.estimated {
			continue
		}
		switch {
		case field.Combine == Max:
			total.number = max(total.number, rd.number)
		case field.Combine != Merged:
			total.number += rd.number
		case rd.over > 0:
			total.number, total.over = total.number+rd.number*rd.over, total.over+rd.over
			r.addSpread(&total, rd)
		case field.Kind == Ratio:
			unweighted += rd.number
		default:
			continue // percentiles that a server worked out cannot be merged
		}
		if its := rd.number + rd.beyond; known == 0 || (its-worst)*float64(field.Worst) > 0 {
			worst = its
		}
		total.total += rd.total
		known++
		total.status, total.estimated = Known, total.estimated || rd.estimated
	}
	r.closeSpread(&total)
	switch {
	case known == 0:
	case field.Combine == Mean:
		total.number /= known
	case field.Combine == Merged && total.over > 0:
		total.number /= total.over
	case field.Combine == Merged:
		total.number, total.estimated = unweighted/known, true // no server gave its denominator
	}
	total.beyond = worst - total.number
	return total
}

func (r *reader) addSpread(total, rd *reading) {
	if rd.spread != nil {
		for _, b := range rd.spread.buckets {
			r.addBucket(total, b)
		}
	}
}
