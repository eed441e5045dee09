package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/internal/text/expression"
)

// These keep a page of junk labels from becoming a fleet.
const mostInstancesAPage, mostDevicesAPage = 256, 4096

// A series that names no one instance goes to each, which must not multiply a page without end.
const mostBorrowed = 200_000

// pageSplit is a page, divided among its instances as its engine file says.
type pageSplit struct {
	layout     *Layout
	engine     *Engine
	prefix     string
	modelLabel string
	labels     []string    // those that tell instances apart
	views      []*pageView // one for each instance
	byValues   map[string]*pageView
	divided    map[string]bool
	borrowed   int
}

// pageView is one instance's share of a page.
type pageView struct {
	split     *pageSplit
	values    []string // of the split's labels
	telltales []int32
	series    map[string][]ownedSeries
}

type ownedSeries struct {
	at       int32
	borrowed bool // it names no one instance, and an earlier one has it too
}

func splitPage(l *Layout, e *Engine) *pageSplit {
	p := &pageSplit{layout: l, engine: e, labels: slices.Clone(e.instances), divided: map[string]bool{}, byValues: map[string]*pageView{}}
	telltales := e.telltales(l)
	for _, prefix := range e.prefixes {
		if p.prefix = prefix; strings.HasPrefix(l.series[telltales[0]].Name, prefix) {
			break
		}
		p.prefix = e.prefixes[0]
	}
	for _, label := range e.model {
		if slices.ContainsFunc(telltales, func(i int32) bool { return l.series[i].label(label) != "" }) {
			p.modelLabel, p.labels = label, append(p.labels, label)
			break
		}
	}
	// Series with every label go first, so that one with fewer joins an instance and does not start another.
	slices.SortStableFunc(telltales, func(a, b int32) int { return cmp.Compare(p.missingLabels(a), p.missingLabels(b)) })
	most := mostInstancesAPage
	if e.subject != instanceSubject {
		most = mostDevicesAPage
	}
	for _, i := range telltales {
		values := p.valuesOf(i)
		if owners := p.owners(values); len(owners) == 1 {
			owners[0].telltales = append(owners[0].telltales, i)
		} else if len(owners) == 0 && len(p.views) < most {
			view := &pageView{split: p, values: values, telltales: []int32{i}, series: map[string][]ownedSeries{}}
			p.views, p.byValues[strings.Join(values, rowSeparator)] = append(p.views, view), view
		}
	}
	return p
}

// owners returns the instances that a series with these values belongs to. A label that it lacks fits any.
func (p *pageSplit) owners(values []string) (owners []*pageView) {
	if view := p.byValues[strings.Join(values, rowSeparator)]; view != nil {
		return []*pageView{view}
	}
	if !slices.Contains(values, "") {
		return nil
	}
	for _, v := range p.views {
		if slices.EqualFunc(values, v.values, func(its, ours string) bool { return its == "" || its == ours }) {
			owners = append(owners, v)
		}
	}
	return owners
}

func (p *pageSplit) valuesOf(i int32) []string {
	values := make([]string, len(p.labels))
	for j, label := range p.labels {
		values[j] = p.layout.series[i].label(label)
	}
	return values
}

func (p *pageSplit) missingLabels(i int32) (missing int) {
	for _, label := range p.labels {
		if p.layout.series[i].label(label) == "" {
			missing++
		}
	}
	return missing
}

// divide hands the series of one name to their instances. Each takes one spelling only: aliases never add.
func (p *pageSplit) divide(name string) {
	if p.divided[name] {
		return
	}
	p.divided[name] = true
	for _, spelling := range p.engine.spellings(name) {
		served := map[*pageView]bool{}
		for _, v := range p.views {
			if len(v.series[name]) > 0 {
				served[v] = true
			}
		}
		for _, i := range p.withoutMirrors(p.layout.byName[spelling]) {
			values := p.valuesOf(i)
			if p.borrowed > mostBorrowed && slices.Contains(values, "") {
				continue
			}
			owners := p.owners(values)
			p.borrowed += max(len(owners)-1, 0)
			for j, v := range owners {
				if !served[v] {
					v.series[name] = append(v.series[name], ownedSeries{i, j > 0})
				}
			}
		}
	}
}

// withoutMirrors keeps, of series that differ only in mirror labels, the one with the lowest ranks.
func (p *pageSplit) withoutMirrors(all []int32) []int32 {
	mirrors := p.engine.mirrors
	if len(mirrors) == 0 {
		return all
	}
	var kept []int32
	places := map[uint64]int{}
	for _, i := range all {
		id := p.layout.series[i].identity(mirrors...)
		place, seen := places[id]
		if !seen {
			places[id], kept = len(kept), append(kept, i)
		} else if slices.Compare(p.ranks(i), p.ranks(kept[place])) < 0 {
			kept[place] = i
		}
	}
	return kept
}

func (p *pageSplit) ranks(i int32) []int {
	ranks := make([]int, len(p.engine.mirrors))
	for j, label := range p.engine.mirrors {
		ranks[j], _ = strconv.Atoi(p.layout.series[i].label(label)) // a missing rank is 0
	}
	return ranks
}

// find returns the instance's series that a term selects. Unless exclusive, those shared with other instances count too.
func (v *pageView) find(t expression.Term, exclusive bool) []int32 {
	v.split.divide(t.Name)
	var found []int32
	for _, owned := range v.series[t.Name] {
		if (!exclusive || !owned.borrowed) && selects(t, v.split.layout.series[owned.at]) {
			found = append(found, owned.at)
		}
	}
	return found
}

func (v *pageView) findAll(e expression.Expression) []int32 {
	found, _ := findAll(e.Left, func(t expression.Term) []int32 { return v.find(t, false) })
	return found
}

// model names the instance's model, from its own series or from the label of another.
func (v *pageView) model() string {
	if v.split.modelLabel != "" {
		return Printable(v.values[len(v.values)-1])
	}
	return cmp.Or(v.labelValues(v.split.engine.model)...)
}

// labelValues returns the values of the first entry that has any: a label of the instance's telltales, or series@label.
func (v *pageView) labelValues(entries []string) (values []string) {
	const most = 64
	for _, entry := range entries {
		series := v.telltales
		name, label, ofOther := strings.Cut(entry, "@")
		if ofOther {
			series = v.find(expression.Term{Name: name}, false)
		} else {
			label = entry
		}
		for _, i := range series {
			value := Printable(v.split.layout.series[i].label(label))
			if value != "" && !strings.HasPrefix(value, "<<<") && len(values) < most && !slices.Contains(values, value) { // <<<NULL>>> is DCGM's blank
				values = append(values, value)
			}
		}
		if len(values) > 0 {
			break
		}
	}
	return values
}

// suffix is what the instance's id always carries: the values of the engine's instance labels.
func (v *pageView) suffix() string {
	values := slices.Clone(v.values[:len(v.split.engine.instances)])
	return Printable(strings.Join(slices.DeleteFunc(values, func(value string) bool { return value == "" }), "/"))
}

// partOf names the part that a series belongs to, such as engine=0.
func (v *pageView) partOf(i int32) string {
	var pairs []string
	for _, label := range v.split.engine.parts {
		if value := v.split.layout.series[i].label(label); value != "" {
			pairs = append(pairs, label+"="+value)
		}
	}
	return Printable(strings.Join(pairs, ","))
}

// ownLabels returns the labels of the instance's series that its engine file keeps.
func (v *pageView) ownLabels() Labels {
	labels := map[string]string{}
	for _, entry := range v.split.engine.labels {
		name := entry[strings.Index(entry, "@")+1:]
		labels[name] = cmp.Or(v.labelValues([]string{entry})...)
	}
	return NewLabels(labels)
}
