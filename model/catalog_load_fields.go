package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/llmtop/llmtop/internal/text/expression"
)

var fieldName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// reservedNames are keys that JSON and CSV put beside the fields.
var reservedNames = strings.Fields("time labels error sampled restarts estimated lifetime_fields parts instances up available pending key value uuid index kind sources health problems throttle joined_by")

// define adds a field of the user's. Defining one again, in the same kind and unit, changes nothing.
func (l *engineLoader) define(e *Engine, name, n *yaml.Node) {
	f := Field{Name: name.Value, Title: name.Value, Header: strings.ToUpper(name.Value), Kind: Gauge, Help: "A field of your own.", Subject: e.Subject(), Custom: true, perPart: true}
	l.mapping(n, readers{
		"title":  func(n *yaml.Node) { f.Title = Printable(l.text(n)) },
		"header": func(n *yaml.Node) { f.Header = Printable(l.text(n)) },
		"help":   func(n *yaml.Node) { f.Help = Printable(strings.Join(strings.Fields(l.text(n)), " ")) },
		"kind":   func(n *yaml.Node) { f.Kind = choice(l, n, Gauge, Rate, Ratio, Distribution) },
		"unit": func(n *yaml.Node) {
			f.Unit = choice(l, n, Count, PerSecond, Seconds, Share, Bytes, BytesPerSecond, BitsPerSecond, Celsius, Watts, Hertz, FLOPS)
		},
		"combine": func(n *yaml.Node) { f.Combine = choice(l, n, Sum, Mean, Max, Alone) },
		"by": func(n *yaml.Node) {
			for _, item := range items(n) {
				f.By = append(f.By, l.label(item))
			}
		},
	})
	if f.Unit == "" {
		f.Unit = map[Kind]Unit{Gauge: Count, Rate: PerSecond, Ratio: Share, Distribution: Seconds}[f.Kind]
	}
	taken, err := l.catalog.Column(f.Name)
	switch {
	case !fieldName.MatchString(f.Name):
		l.fail(name, "%q cannot name a field; use small letters, digits and _", f.Name)
	case err == nil && taken.Field != nil && taken.Field.Kind == f.Kind && taken.Field.Unit == f.Unit:
	case err == nil, slices.Contains(reservedNames, f.Name):
		l.fail(name, "the name %s is taken; choose another, such as my_%[1]s", f.Name)
	default:
		l.catalog.addField(f)
	}
}

// field reads a field's alternatives. They go before any that the engine already has.
func (l *engineLoader) field(e *Engine, name, value *yaml.Node) {
	field := l.catalog.byName[name.Value]
	if field == nil {
		l.fail(name, "no field is called %q%s; `llmtop fields` lists them, and `define:` adds your own", name.Value, Suggest(name.Value, sortedKeys(l.catalog.byName)))
		return
	}
	if !field.mapped() {
		l.fail(name, "%s is worked out from other fields; remove it", field.Name)
		return
	}
	if field.Subject != e.Subject() {
		l.fail(name, "%s is measured at the %s, and this file is not about that; put it in a file of its own, with the right `subject:`", field.Name, field.Where)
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
			"from":        from,
			"scale":       func(n *yaml.Node) { s.scale = l.positive(n) },
			"ceiling":     func(n *yaml.Node) { s.ceiling = l.positive(n) },
			"moves":       func(n *yaml.Node) { s.atFinish = choice(l, n, "step", "finish") == "finish" },
			"estimated":   func(n *yaml.Node) { s.estimated = l.flag(n) },
			"gauge":       func(n *yaml.Node) { s.isGauge = l.flag(n) },
			"lifetime":    func(n *yaml.Node) { s.lifetime = l.flag(n) },
			"off_at_zero": func(n *yaml.Node) { s.offAtZero = l.flag(n) },
			"newest":      func(n *yaml.Node) { s.newest = l.flag(n) },
			"unless":      func(n *yaml.Node) { s.unless = new(l.expression(n)) },
			"once_moved":  func(n *yaml.Node) { s.onceMoved = new(l.expression(n)) },
			"tally":       func(n *yaml.Node) { s.tally = choice(l, n, "series", "nonzero", "zero") },
			"else":        func(n *yaml.Node) { s.fallback = new(l.expression(n)) },
			"if":          func(n *yaml.Node) { s.onlyIf = new(l.expression(n)) },
			"prefer": func(n *yaml.Node) {
				l.pairs(n, func(label, value *yaml.Node) {
					s.rowLabels, s.preferred = []string{label.Value}, l.text(value)+rowSeparator
				})
			},
			"zero_when": func(n *yaml.Node) { s.zeroWhen = new(l.expression(n)) },
			"tracker":   func(n *yaml.Node) { s.tracker = trackers[choice(l, n, sortedKeys(trackers)...)] },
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
	case len(e.Left) == 0:
		return errors.New("add `from:` with the series that gives it")
	case s.preferred != "" && (field.Kind != Distribution || len(field.By) > 0):
		return errors.New("`prefer` goes with a distribution that has no rows")
	case s.newest && (field.Kind != Gauge || len(s.rowLabels) != 1):
		return errors.New("`newest` goes with a gauge that has one label under `by`")
	case s.tracker != nil && field.Kind != Rate && field.Kind != Gauge:
		return errors.New("`tracker` goes with a rate or a gauge")
	case fromCounters && (s.tally != "" || s.fallback != nil):
		return errors.New("`tally` and `else` go with a gauge")
	case s.isGauge && field.Kind == Distribution:
		return errors.New("a distribution cannot be a gauge; give a histogram, sum / count, or `percentiles`")
	case s.lifetime && fromCounters:
		return errors.New("`lifetime` goes with `gauge: true` or `percentiles`; counters are always read over a window")
	case fromCounters && e.Operator == '*':
		return errors.New("counters cannot be multiplied; to change the unit, use `scale`")
	case fromCounters && slices.ContainsFunc(append(e.Left, e.Right...), func(t expression.Term) bool { return t.Label != "" }):
		return errors.New("a label is no counter; use @ only for gauges")
	case fromCounters && field.Kind == Rate && e.Operator != 0:
		return errors.New("a rate takes a counter or a sum of counters, which llmtop divides by the time")
	case fromCounters && field.Kind == Ratio && e.Operator != '/':
		return errors.New("write one counter / another, or add `gauge: true` if the series is the ratio itself")
	case field.Kind == Distribution && e.Operator == 0 && len(e.Left) > 1:
		return errors.New("a distribution takes one histogram, or sum / count")
	case field.Kind == Distribution && e.Operator == 0 && strings.HasSuffix(e.Left[0].Name, "_bucket"):
		return fmt.Errorf("name the histogram without _bucket: %s", strings.TrimSuffix(e.Left[0].Name, "_bucket"))
	}
	return nil
}
