package model

import (
	"slices"
	"strings"
)

// bindField binds a field as a whole, and for each row.
func (p *planner) bindField(field *Field, src *source, all operands) {
	for _, reported := range src.quantiles {
		found := operands{left: p.operands(field, reported.expression.Left)}
		p.bind(channel{field: field, quantile: reported.quantile}, src, found)
	}
	if len(src.quantiles) > 0 {
		return
	}
	if src.newest {
		p.bindLists(field, src, all.left)
		return
	}
	sh := p.plan.shape
	if len(src.rowLabels) > 0 {
		rows, byRow := groupOperands(all, p.rowNamer(src.rowLabels))
		slices.SortFunc(rows, compareNatural)
		sh.rows[field], all.right = rows, nil
		for _, name := range rows {
			found := byRow[name].sharing(byRow[blankRow(src.rowLabels)])
			p.bind(channel{field: field, row: name}, src, found)
			all.right = append(all.right, found.right...) // a shared denominator counts once a row, which gives the rows' mean
		}
	}
	p.bind(channel{field: field}, src, all)
}

func (p *planner) bindParts(field *Field, src *source, all operands) {
	sources := p.plan.shape.sources
	parts, byPart := groupOperands(all, p.partOf)
	for _, part := range parts {
		if part != "" && sources[part] != nil && (src.expression.Operator == 0 || len(byPart[part].right) > 0) {
			sources[part][field.index] = src
			p.bind(channel{field: field, part: part}, src, byPart[part])
		}
	}
}

// bindLists binds series that each list names in a label. A name's row is 1 while the newest series lists it.
func (p *planner) bindLists(field *Field, src *source, series []operand) {
	lists := make([][]string, len(series))
	groups := make([]operands, len(series))
	var names []string
	for i, o := range series {
		groups[i].left = series[i : i+1]
		text := Printable(p.split.layout.series[o.at].label(src.rowLabels[0]))
		lists[i] = strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
		for _, name := range lists[i] {
			if len(names) < mostRows && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	slices.SortFunc(names, compareNatural)
	for _, name := range append(names, "") {
		ch := channel{field: field}
		if name != "" {
			ch.row = name + rowSeparator
			p.plan.shape.rows[field] = append(p.plan.shape.rows[field], ch.row)
		}
		listed := make([]float64, len(lists))
		for i, list := range lists {
			if name == "" {
				listed[i] = float64(len(list))
			} else if slices.Contains(list, name) {
				listed[i] = 1
			}
		}
		if key, ok := p.channels.key(ch); ok {
			p.plan.bindings = append(p.plan.bindings, binding{key: key, field: field, source: src, groups: groups, listed: listed})
		}
	}
}

// groupOperands sorts operands into named groups, and lists those that have a left side.
func groupOperands(all operands, nameOf func(int32) string) ([]string, map[string]operands) {
	var names []string
	groups := map[string]operands{}
	for _, o := range all.left {
		name := nameOf(o.at)
		if len(groups[name].left) == 0 {
			names = append(names, name)
		}
		groups[name] = operands{append(groups[name].left, o), nil}
	}
	for _, o := range all.right {
		name := nameOf(o.at)
		groups[name] = operands{groups[name].left, append(groups[name].right, o)}
	}
	return names, groups
}

// sharing gives a group with no right side that of the series which belong to no group.
func (o operands) sharing(common operands) operands {
	if len(o.right) == 0 {
		o.right = common.right
	}
	return o
}

func blankRow(labels []string) string { return strings.Repeat(rowSeparator, len(labels)) }

// rowNamer names each series' row by its labels. Past the limit, new names share one row.
func (p *planner) rowNamer(labels []string) func(int32) string {
	named := map[string]bool{blankRow(labels): true}
	return func(at int32) string {
		name := ""
		for _, label := range labels {
			name += Printable(p.split.layout.series[at].label(label)) + rowSeparator
		}
		if !named[name] && len(named) > mostRows {
			return strings.Repeat(otherRow+rowSeparator, len(labels))
		}
		named[name] = true
		return name
	}
}

func (p *planner) bind(ch channel, src *source, found operands) {
	key, ok := p.channels.key(ch)
	if !ok {
		return
	}
	b := binding{key: key, field: ch.field, source: src}
	switch {
	case src.readsGauges(ch.field) && src.tracker != nil:
		b.groups = []operands{found}
	case src.readsGauges(ch.field):
		if src.fallback != nil {
			for _, at := range p.findAll(*src.fallback) {
				b.fallback = append(b.fallback, p.operand(at, &src.fallback.Left[0]))
			}
		}
		b.groups = p.gaugeGroups(ch.field, src, found)
	case src.isHistogram(ch.field):
		b.histograms = p.histograms(ch, src, found.left)
	default:
		b.groups = []operands{found}
		if src.onceMoved != nil {
			b.onceMoved = p.operands(ch.field, src.onceMoved.Left)
		}
		for _, o := range slices.Concat(found.left, found.right) {
			// A sum falls at a negative observation, HTTP paths come and go, and a tracker's series need not be counters.
			if name := o.term.Name; src.tracker == nil || strings.HasSuffix(name, "_total") {
				isOutput := ch == channel{field: ch.field} && ch.field.Name == "output_tokens_per_second"
				p.counters[o.at] = p.counters[o.at] || isOutput || !strings.HasSuffix(name, "_sum") && ch.field.Where != AtHTTP
				if isOutput {
					p.plan.output = append(p.plan.output, o.at)
				}
			}
		}
		slices.Sort(p.plan.output)
	}
	p.plan.bindings = append(p.plan.bindings, b)
}

// gaugeGroups splits a gauge's series into the readings that its field then combines.
func (p *planner) gaugeGroups(field *Field, src *source, found operands) []operands {
	var groups []operands
	switch {
	case src.expression.Operator != 0:
		parts, byPart := groupOperands(found, p.partOf)
		for _, part := range parts {
			groups = append(groups, byPart[part].sharing(byPart[""]))
		}
	case len(src.expression.Left) > 1:
		groups = []operands{found}
	default:
		for i := range found.left {
			groups = append(groups, operands{left: found.left[i : i+1]})
		}
	}
	if len(found.left) == 0 && field.Kind != Distribution && src.fallback == nil {
		return []operands{{}} // promised by zero_when
	}
	return groups
}
