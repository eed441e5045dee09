package model

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// engineLoader reads one engine file, and keeps its first mistake.
type engineLoader struct {
	catalog *Catalog
	file    string
	err     error
}

// readers maps each key that a YAML mapping may have to what reads its value.
type readers map[string]func(*yaml.Node)

var plainName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// load adds a file's engine, or extends the engine that it names.
func (c *Catalog) load(file EngineFile, builtin bool) error {
	root, err := parseYAML(file)
	if err != nil {
		return err
	}
	l := &engineLoader{catalog: c, file: file.Name}
	var name string
	l.pairs(root, func(key, value *yaml.Node) {
		if key.Value == "name" {
			name = l.text(value)
		}
	})
	e := c.Engine(name)
	isNew := e == nil
	if isNew {
		e = &Engine{Name: name, Title: name, signals: map[signal]expression{}, jsonLabels: map[string]string{}, sources: map[*Field][]*source{}}
	}
	l.engine(root, e)
	switch {
	case !plainName.MatchString(name):
		l.fail(root, "the engine needs a name of small letters, digits, - and _; add a line such as `name: myserver`")
	case len(e.recognise) == 0:
		l.fail(root, "%s is a new engine%s, so it needs `recognise:` with a series that only its pages have", name, suggest(name, recognitionOrder))
	case isNew && builtin:
		c.engines = append(c.engines, e)
	case isNew:
		c.engines = slices.Insert(c.engines, 0, e)
	}
	return l.err
}

func (l *engineLoader) engine(root *yaml.Node, e *Engine) {
	words := func(to *[]string) func(*yaml.Node) {
		return func(n *yaml.Node) {
			for _, item := range items(n) {
				*to = append(*to, l.text(item))
			}
		}
	}
	signals := readers{}
	for _, s := range allSignals {
		signals[string(s)] = func(n *yaml.Node) { e.signals[s] = l.expression(n) }
	}
	l.mapping(root, readers{
		"name":      func(*yaml.Node) {},
		"title":     func(n *yaml.Node) { e.Title = l.text(n) },
		"health":    func(n *yaml.Node) { e.Health = l.text(n) },
		"enable":    func(n *yaml.Node) { e.Enable = l.text(n) },
		"prefixes":  words(&e.prefixes),
		"model":     words(&e.model),
		"instances": words(&e.instances),
		"parts":     words(&e.parts),
		"mirrors":   words(&e.mirrors),
		"signals":   func(n *yaml.Node) { l.mapping(n, signals) },
		"recognise": func(n *yaml.Node) {
			for _, item := range items(n) {
				e.recognise = append(e.recognise, l.expression(item))
			}
		},
		"json_labels": func(n *yaml.Node) {
			l.pairs(n, func(path, label *yaml.Node) { e.jsonLabels[path.Value] = l.text(label) })
		},
		"fields": func(n *yaml.Node) {
			l.pairs(n, func(name, value *yaml.Node) { l.field(e, name, value) })
		},
	})
}

// field reads a field's alternatives. They go before any that the engine already has.
func (l *engineLoader) field(e *Engine, name, value *yaml.Node) {
	field := l.catalog.byName[name.Value]
	if field == nil {
		var known []string
		for _, f := range l.catalog.fields {
			known = append(known, f.Name)
		}
		l.fail(name, "no field is called %q%s; `llmtop fields` lists them", name.Value, suggest(name.Value, known))
		return
	}
	if !field.mapped() {
		l.fail(name, "%s is worked out from other fields; remove it", field.Name)
		return
	}
	var sources []*source
	for _, item := range items(value) {
		sources = append(sources, l.source(field, item))
	}
	e.sources[field] = append(sources, e.sources[field]...)
}

func (l *engineLoader) source(field *Field, n *yaml.Node) *source {
	s := &source{scale: 1}
	from := func(n *yaml.Node) { s.text, s.expression = strings.Join(strings.Fields(n.Value), " "), l.expression(n) }
	if n.Kind != yaml.MappingNode {
		from(n)
	} else {
		l.mapping(n, readers{
			"from":      from,
			"scale":     func(n *yaml.Node) { s.scale = l.positive(n) },
			"ceiling":   func(n *yaml.Node) { s.ceiling = l.positive(n) },
			"moves":     func(n *yaml.Node) { s.atFinish = l.choice(n, "step", "finish") == "finish" },
			"estimated": func(n *yaml.Node) { s.estimated = l.flag(n) },
			"gauge":     func(n *yaml.Node) { s.isGauge = l.flag(n) },
			"lifetime":  func(n *yaml.Node) { s.lifetime = l.flag(n) },
			"zero_when": func(n *yaml.Node) { s.zeroWhen = new(l.expression(n)) },
			"tracker":   func(n *yaml.Node) { s.tracker = trackers[l.choice(n, sortedKeys(trackers)...)] },
			"by":        func(n *yaml.Node) { s.rowLabels = l.rowLabels(field, n) },
			"percentiles": func(n *yaml.Node) {
				l.pairs(n, func(key, value *yaml.Node) {
					s.quantiles = append(s.quantiles, reportedSource{l.quantile(field, key), l.expression(value)})
					s.text = strings.TrimPrefix(s.text+", "+value.Value, ", ")
				})
			},
		})
	}
	if err := s.check(field); err != nil {
		l.fail(n, "%s: %v", field.Name, err)
	}
	return s
}

func (l *engineLoader) rowLabels(field *Field, n *yaml.Node) []string {
	if len(field.By) == 0 {
		l.fail(n, "%s has no rows; remove `by`", field.Name)
	}
	labels, read := make([]string, len(field.By)), readers{}
	for i, dimension := range field.By {
		read[dimension] = func(n *yaml.Node) { labels[i] = l.text(n) }
	}
	l.mapping(n, read)
	return labels
}

func (l *engineLoader) quantile(field *Field, key *yaml.Node) float64 {
	column, err := l.catalog.Column(field.Name + "." + key.Value)
	if err != nil || column.statistic != percentile {
		l.fail(key, "`percentiles` belongs to a distribution, and its keys are like p50 and p99")
	}
	return column.quantile
}

// check refuses a source that could not give its field a right figure.
func (s *source) check(field *Field) error {
	e := s.expression
	fromCounters := field.Kind != Gauge && !s.isGauge
	switch {
	case len(s.quantiles) > 0:
		return nil
	case len(e.left) == 0:
		return errors.New("add `from:` with the series that gives it")
	case s.isGauge && field.Kind == Distribution:
		return errors.New("a distribution cannot be a gauge; give a histogram, sum / count, or `percentiles`")
	case s.lifetime && fromCounters:
		return errors.New("`lifetime` goes with `gauge: true` or `percentiles`; counters are always read over a window")
	case fromCounters && e.operator == '*':
		return errors.New("counters cannot be multiplied; to change the unit, use `scale`")
	case fromCounters && slices.ContainsFunc(append(e.left, e.right...), func(t term) bool { return t.label != "" }):
		return errors.New("a label is no counter; use @ only for gauges")
	case fromCounters && field.Kind == Rate && e.operator != 0:
		return errors.New("a rate takes a counter or a sum of counters, which llmtop divides by the time")
	case fromCounters && field.Kind == Ratio && e.operator != '/':
		return errors.New("write one counter / another, or add `gauge: true` if the series is the ratio itself")
	case field.Kind == Distribution && e.operator == 0 && len(e.left) > 1:
		return errors.New("a distribution takes one histogram, or sum / count")
	case field.Kind == Distribution && e.operator == 0 && strings.HasSuffix(e.left[0].name, "_bucket"):
		return fmt.Errorf("name the histogram without _bucket: %s", strings.TrimSuffix(e.left[0].name, "_bucket"))
	}
	return nil
}

func (l *engineLoader) expression(n *yaml.Node) expression {
	e, err := parseExpression(l.text(n))
	if err != nil {
		l.fail(n, "%v", err)
	}
	return e
}

func (l *engineLoader) fail(n *yaml.Node, format string, args ...any) {
	l.err = cmp.Or(l.err, fmt.Errorf("%s:%d: %s", l.file, n.Line, fmt.Sprintf(format, args...)))
}
