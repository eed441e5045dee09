package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/text/expression"
)

const (
	simulatedSeries = "llmtop_simulated"
	mostParts       = 256
	mostRows        = 64
	otherRow        = "(other)"
)

// plan says where on a layout each field's series lie, so that a scrape needs no searching.
type plan struct {
	channels  *channelTable // whose keys it uses
	instances []*instancePlan
	feeds     map[int32][]*Field // by series; made when first asked for
}

type instancePlan struct {
	suffix    string
	key       string // tells it from the others on its page
	shape     *shape
	bindings  []binding
	signals   map[signal][]int32
	counters  []int32 // every series whose increase is used
	output    []int32 // those of its output tokens, in order
	witnesses []int32 // the counters whose fall means a restart
}

func (p *instancePlan) isOutput(at int32) bool {
	_, found := slices.BinarySearch(p.output, at)
	return found
}

// shape is what an instance exports. Steps of history point to it.
type shape struct {
	catalog      *Catalog
	engine       *Engine
	model        string
	role         string
	facts        map[fact][]string
	labels       Labels // those that the engine file takes from the page
	manyHosts    bool   // its page tells of several machines
	behindRouter bool
	simulated    bool
	tellsAge     bool            // its start time or uptime
	prefix       string          // the page's spelling of the engine's
	promised     map[*Field]bool // not on the page yet
	parts        []string
	podsOn       map[string][]string  // by MIG slice
	sources      map[string][]*source // by part ("" is the whole), then by field index; nil where not exported
	rows         map[*Field][]string

	// These are set only in the shape of a period.
	present    presence
	formerPods []string
}

// binding ties one channel to series of the page.
type binding struct {
	key        uint32
	field      *Field
	source     *source
	groups     []operands // a gauge has one for each reading to combine; counters have one
	histograms []histogram
	fallback   []operand
	onceMoved  []operand
	listed     []float64 // for a source whose newest series holds: the figure that each group then gives
}

type operands struct{ left, right []operand }

type operand struct {
	at   int32
	term *expression.Term
	told float64 // by the term's label, if it reads one in place of the value
}

func newPlan(l *Layout, c *Catalog, channels *channelTable) *plan {
	p := &plan{channels: channels}
	channels.before = len(channels.list)
	claimed := map[subject]bool{}
	for _, engine := range c.engines {
		if claimed[engine.subject] || len(engine.telltales(l)) == 0 {
			continue
		}
		claimed[engine.subject] = true
		first, hosts := len(p.instances), map[string]bool{}
		for _, view := range splitPage(l, engine).views {
			in := planInstance(view, c, channels)
			p.instances, hosts[cmp.Or(in.shape.facts[hostFact]...)] = append(p.instances, in), true
		}
		for _, in := range p.instances[first:] {
			in.shape.manyHosts = len(hosts) > 1
		}
	}
	return p
}

// planner builds the plan of one instance.
type planner struct {
	*pageView
	channels *channelTable
	plan     *instancePlan
	counters map[int32]bool // true for a witness
}

func planInstance(view *pageView, c *Catalog, channels *channelTable) *instancePlan {
	engine := view.split.engine
	sh := &shape{
		catalog: c, engine: engine, model: view.model(), simulated: len(view.split.layout.byName[simulatedSeries]) > 0,
		sources: map[string][]*source{"": make([]*source, len(c.fields))}, rows: map[*Field][]string{},
		prefix: view.split.prefix, promised: map[*Field]bool{},
	}
	p := planner{view, channels, &instancePlan{suffix: view.suffix(), shape: sh, signals: map[signal][]int32{}}, map[int32]bool{}}
	for s, alternatives := range engine.signals {
		for _, expr := range alternatives {
			if len(p.plan.signals[s]) == 0 {
				p.plan.signals[s] = view.findAll(expr)
			}
		}
	}
	sh.facts, p.plan.key = map[fact][]string{}, keyOf(engine.subject, p.plan.suffix, sh.model)
	for name, entries := range engine.about {
		if values := view.labelValues(entries); values != nil {
			sh.facts[name] = values
		}
	}
	sh.labels = view.ownLabels()
	sh.behindRouter = len(p.plan.signals[workerRole]) > 0
	sh.tellsAge = len(p.plan.signals[started])+len(p.plan.signals[uptime]) > 0
	for _, role := range roles {
		if len(p.plan.signals[role]) > 0 {
			sh.role = string(role)
		}
	}
	p.bindFields(c)
	if engine.sliced {
		sh.podsOn = view.podsByPart(sh.parts)
	}
	p.plan.counters = slices.Sorted(maps.Keys(p.counters))
	// The probe's counters are llmtop's own, and say nothing of the server's process.
	p.plan.witnesses = slices.DeleteFunc(slices.Clone(p.plan.counters), func(i int32) bool {
		return !p.counters[i] || strings.HasPrefix(view.split.layout.series[i].Name, ProbePrefix)
	})
	return p.plan
}

func (v *pageView) podsByPart(parts []string) map[string][]string {
	pods := map[string][]string{}
	for _, part := range parts {
		narrowed := *v
		narrowed.telltales = slices.DeleteFunc(slices.Clone(v.telltales), func(i int32) bool { return v.partOf(i) != part })
		pods[part] = narrowed.labelValues(v.split.engine.about[podFact])
	}
	return pods
}

func keyOf(s subject, suffix, model string) string {
	switch {
	case s != instanceSubject:
		return string(s) + ":" + suffix
	case suffix == "" || model == "" || suffix == model:
		return cmp.Or(suffix, model)
	}
	return suffix + "/" + model
}

// bindFields binds every field as a whole, and then for each part if there are any.
func (p *planner) bindFields(c *Catalog) {
	sh := p.plan.shape
	parts := map[string]bool{}
	var parted []func()
	for i, field := range c.fields {
		alternatives := sh.engine.sources[c.mapping(field)]
		src, found := p.choose(field, alternatives)
		if sh.sources[""][i] = src; src == nil {
			continue
		}
		p.bindField(field, src, found)
		if !field.perPart || src.tracker != nil {
			continue
		}
		if sh.engine.sliced { // a card's figure and its slices' can come from different series
			for _, other := range alternatives {
				if _, its := p.choose(field, []*source{other}); !p.hasParts(found) && p.hasParts(its) {
					src, found = other, its
				}
			}
		}
		for _, o := range found.left {
			if part := p.partOf(o.at); part != "" && len(parts) < mostParts {
				parts[part] = true
			}
		}
		parted = append(parted, func() { p.bindParts(field, src, found) })
	}
	if len(parts) == 0 || len(parts) == 1 && !sh.engine.sliced {
		return
	}
	sh.parts = slices.SortedFunc(maps.Keys(parts), compareNatural)
	for _, part := range sh.parts {
		sh.sources[part] = make([]*source, len(c.fields))
	}
	for _, bind := range parted {
		bind()
	}
}

func (p *planner) hasParts(found operands) bool {
	return slices.ContainsFunc(found.left, func(o operand) bool { return p.partOf(o.at) != "" })
}
