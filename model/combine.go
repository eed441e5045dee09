package model

import (
	"slices"
	"strings"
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

// countedOnce picks the readings that add up without counting a request twice. A router's requests are
// its workers', and a prefill server's go on to a decode server; each stands in only where the other is silent.
func countedOnce(to []*reading, members []member, slot int, field *Field) []*reading {
	exports := func(m member) bool { return slot < len(m.readings) && m.readings[slot].status != Absent }
	repeats, machines := map[*shape]bool{}, map[string]bool{}
	for _, m := range members {
		if !exports(m) || field.ofMachine && machines[m.place] {
			continue
		}
		if field.ofMachine {
			machines[m.place] = true
		}
		if m.role == string(routerRole) || m.role == string(prefillRole) && !field.ownWork {
			if _, known := repeats[m.shape]; !known {
				repeats[m.shape] = slices.ContainsFunc(members, func(other member) bool { return exports(other) && m.passesTo(other.shape) })
			}
			if repeats[m.shape] {
				continue
			}
		}
		to = append(to, &m.readings[slot])
	}
	return to
}

// passesTo reports whether a router's or a prefill server's requests go on to another server.
func (s *shape) passesTo(other *shape) bool {
	sameModel := s.model == "" || other.model == "" || strings.EqualFold(s.model, other.model)
	switch signal(s.role) {
	case routerRole: // its workers can know the model by another name
		return other.role != s.role && (sameModel || other.behindRouter)
	case prefillRole:
		return other.role != s.role && other.role != string(routerRole) && sameModel
	}
	return false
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
