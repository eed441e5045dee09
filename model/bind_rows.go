package model

import (
	"slices"
	"strings"
)

const (
	// A row's name is the values of its labels, each followed by this.
	rowSeparator = "\x00"
	// The series of any more rows than mostRows share one, in which every label is otherRow.
	mostRows = 64
	otherRow = "(other)"
)

// bindRows binds each row of a field, and then the field as a whole.
func (p *planner) bindRows(field *Field, rec *recipe, series operands) {
	names, byRow := groupOperands(series, p.rowNamer(rec.rowLabels))
	slices.SortFunc(names, compareNatural)
	p.plan.shape.rows[field] = names
	unlabelled := byRow[unlabelledRow(rec.rowLabels)]

	all := operands{left: series.left}
	for _, name := range names {
		row := byRow[name].withDenominator(unlabelled)
		p.bind(channel{field: field, row: name}, rec, row)
		// A denominator that the rows share counts once for each, so that the whole is the mean of the rows.
		all.right = append(all.right, row.right...)
	}
	p.bind(channel{field: field}, rec, all)
}

// unlabelledRow is the name of the row whose series have none of the labels.
func unlabelledRow(labels []string) string { return strings.Repeat(rowSeparator, len(labels)) }

// rowNamer returns a function that names a series' row. It counts the names that it has given, to keep to mostRows.
func (p *planner) rowNamer(labels []string) func(position int32) string {
	named := map[string]bool{unlabelledRow(labels): true}
	return func(position int32) string {
		name := ""
		for _, label := range labels {
			name += Printable(p.at(position).label(label)) + rowSeparator
		}
		if !named[name] && len(named) > mostRows {
			return strings.Repeat(otherRow+rowSeparator, len(labels))
		}
		named[name] = true
		return name
	}
}

// bindNameLists binds a recipe with `newest`, such as vLLM's lora_requests_info. Each of its series has a list of names
// in a label, and a time as its value. A name's row is 1 while the newest series lists it, and the whole is that list's length.
func (p *planner) bindNameLists(field *Field, rec *recipe, series []operand) {
	lists := make([][]string, len(series))
	for i, o := range series {
		text := Printable(p.at(o.position).label(rec.rowLabels[0]))
		lists[i] = strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
	}
	groups := eachAlone(series)
	bind := func(row string, figure func(list []string) float64) {
		key, ok := p.channels.key(channel{field: field, row: row})
		if !ok {
			return
		}
		b := binding{key: key, field: field, recipe: rec, groups: groups, ifNewest: make([]float64, len(lists))}
		for i, list := range lists {
			b.ifNewest[i] = figure(list)
		}
		p.plan.bindings = append(p.plan.bindings, b)
	}
	rows := p.plan.shape.rows
	for _, name := range distinctNames(lists) {
		rows[field] = append(rows[field], name+rowSeparator)
		bind(name+rowSeparator, func(list []string) float64 { return oneIf(slices.Contains(list, name)) })
	}
	bind("", func(list []string) float64 { return float64(len(list)) })
}

// distinctNames returns the first mostRows names in some lists, sorted.
func distinctNames(lists [][]string) (names []string) {
	for _, list := range lists {
		for _, name := range list {
			if len(names) < mostRows && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	slices.SortFunc(names, compareNatural)
	return names
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
