package model

import (
	"maps"
	"slices"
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
	shape     *shape
	bindings  []binding
	signals   map[signal][]int32
	counters  []int32 // every series whose increase is used
	witnesses []int32 // the counters whose fall means a restart
}

// shape is what an instance exports. Steps of history point to it.
type shape struct {
	catalog   *Catalog
	engine    *Engine
	model     string
	role      string
	simulated bool
	tellsAge  bool            // its start time or uptime
	prefix    string          // the page's spelling of the engine's
	promised  map[*Field]bool // not on the page yet
	parts     []string
	sources   map[string][]*source // by part ("" is the whole), then by field index; nil where not exported
	rows      map[*Field][]string
}

// binding ties one channel to series of the page.
type binding struct {
	key        uint32
	field      *Field
	source     *source
	groups     []operands // a gauge has one for each reading to combine; counters have one
	histograms []histogram
	onceMoved  []operand
	listed     []float64 // for a source whose newest series holds: the figure that each group then gives
}

type operands struct{ left, right []operand }

type operand struct {
	at   int32
	term *term
}

func newPlan(l *Layout, c *Catalog, channels *channelTable) *plan {
	p := &plan{channels: channels}
	if engine := c.Recognise(l); engine != nil {
		for _, view := range splitPage(l, engine).views {
			p.instances = append(p.instances, planInstance(view, c, channels))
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
	sh.tellsAge = len(p.plan.signals[started])+len(p.plan.signals[uptime]) > 0
	for _, role := range roles {
		if len(p.plan.signals[role]) > 0 {
			sh.role = string(role)
		}
	}
	chosen := make([]operands, len(c.fields))
	parts := map[string]bool{}
	for i, field := range c.fields {
		sh.sources[""][i], chosen[i] = p.choose(field, engine.sources[c.mapping(field)])
		for _, o := range chosen[i].left {
			if part := p.partOf(o.at); field.perPart && part != "" && len(parts) < mostParts {
				parts[part] = true
			}
		}
	}
	if len(parts) > 1 {
		sh.parts = slices.SortedFunc(maps.Keys(parts), compareNatural)
	}
	for _, part := range sh.parts {
		sh.sources[part] = make([]*source, len(c.fields))
	}
	for i, field := range c.fields {
		if src := sh.sources[""][i]; src != nil {
			p.bindField(field, src, chosen[i])
		}
	}
	p.plan.counters = slices.Sorted(maps.Keys(p.counters))
	p.plan.witnesses = slices.DeleteFunc(slices.Clone(p.plan.counters), func(i int32) bool { return !p.counters[i] })
	return p.plan
}

// choose returns the first alternative that is on the page, else the first that the page promises.
func (p *planner) choose(field *Field, alternatives []*source) (*source, operands) {
	for _, src := range alternatives {
		if src.unless != nil && len(p.findAll(*src.unless)) > 0 {
			continue
		}
		if len(src.quantiles) > 0 && len(p.findAll(src.quantiles[0].expression)) > 0 {
			return src, operands{}
		}
		left := src.expression.left
		if src.isHistogram(field) {
			left = []term{left[0].withSuffix("_count")}
		}
		found := operands{p.operands(field, left), p.operands(field, src.expression.right)}
		// A ratio whose numerator may be missing, such as hits before the first, is then 0.
		hasLeft := len(found.left) > 0 || field.Kind == Ratio && len(found.right) > 0 && allOptional(left)
		if hasLeft && (src.expression.operator == 0 || len(found.right) > 0) {
			return src, found
		}
	}
	for _, src := range alternatives {
		if src.zeroWhen != nil && len(p.findAll(*src.zeroWhen)) > 0 {
			p.plan.shape.promised[field] = true
			return src, operands{}
		}
	}
	return nil, operands{}
}

func allOptional(terms []term) bool {
	return !slices.ContainsFunc(terms, func(t term) bool { return !t.optional })
}

func (s *source) isHistogram(field *Field) bool {
	return field.Kind == Distribution && s.expression.operator == 0 && len(s.expression.left) > 0
}

func (s *source) readsGauges(field *Field) bool {
	return field.Kind == Gauge || s.isGauge || len(s.quantiles) > 0
}

func (t term) withSuffix(suffix string) term {
	t.name += suffix
	return t
}

func (p *planner) operands(field *Field, terms []term) []operand {
	series, of := findAll(terms, func(t term) []int32 { return p.find(t, field.additive()) })
	found := make([]operand, len(series))
	for i := range series {
		found[i] = operand{series[i], of[i]}
	}
	return found
}
