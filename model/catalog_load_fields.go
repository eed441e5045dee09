package model

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// reservedNames are keys that JSON and CSV put beside the fields.
var reservedNames = []string{
	"time", "labels", "error", "sampled", "restarts", "estimated", "lifetime_fields", "parts", "instances", "up", "available",
	"pending", "key", "value", "uuid", "index", "kind", "sources", "health", "problems", "throttle", "joined_by",
}

var (
	allUnits    = []Unit{Count, PerSecond, Seconds, Share, Bytes, BytesPerSecond, BitsPerSecond, Celsius, Watts, Hertz, FLOPS}
	defaultUnit = map[Kind]Unit{Gauge: Count, Rate: PerSecond, Ratio: Share, Distribution: Seconds}
)

// define reads one entry under `define:`, which adds a field of the user's.
func (l *engineLoader) define(e *Engine, name, n *yaml.Node) {
	f := Field{
		Name:    name.Value,
		Title:   name.Value,
		Header:  strings.ToUpper(name.Value),
		Kind:    Gauge,
		Help:    "A field of your own.",
		Subject: e.Subject(),
		Custom:  true,
		perPart: true,
	}
	l.mapping(n, keyReaders{
		"title":   func(n *yaml.Node) { f.Title = Printable(l.text(n)) },
		"header":  func(n *yaml.Node) { f.Header = Printable(l.text(n)) },
		"help":    func(n *yaml.Node) { f.Help = Printable(onOneLine(l.text(n))) },
		"kind":    func(n *yaml.Node) { f.Kind = choice(l, n, Gauge, Rate, Ratio, Distribution) },
		"unit":    func(n *yaml.Node) { f.Unit = choice(l, n, allUnits...) },
		"combine": func(n *yaml.Node) { f.Combine = choice(l, n, Sum, Mean, Max, Alone) },
		"by": func(n *yaml.Node) {
			for _, item := range items(n) {
				f.By = append(f.By, l.newLabel(item))
			}
		},
	})
	f.Unit = cmp.Or(f.Unit, defaultUnit[f.Kind])

	column, err := l.catalog.Column(f.Name)
	isTaken := err == nil || slices.Contains(reservedNames, f.Name)
	existing := column.Field
	switch {
	case !fieldName.MatchString(f.Name):
		l.fail(name, "%q cannot name a field; use small letters, digits and _", f.Name)
	case existing != nil && existing.givesWay:
		l.catalog.addField(f)
	case existing != nil && existing.Kind == f.Kind && existing.Unit == f.Unit:
		// Several files may define the same field. The first definition holds.
	case isTaken:
		l.fail(name, "the name %s is taken; choose another, such as my_%[1]s", f.Name)
	default:
		l.catalog.addField(f)
	}
}

func onOneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// field reads one entry under `fields:`. Its recipes go before any that the engine already has.
func (l *engineLoader) field(e *Engine, name, value *yaml.Node) {
	field := l.catalog.byName[name.Value]
	switch {
	case field == nil:
		l.fail(name, "no field is called %q%s; `llmtop fields` lists them, and `define:` adds your own",
			name.Value, l.catalog.suggestField(name.Value))
	case field.isDerived():
		l.fail(name, "%s is worked out from other fields; remove it", field.Name)
	case field.Subject != e.Subject():
		l.fail(name, "%s is measured at the %s, and this file is not about that; put it in a file of its own, with the right `subject:`",
			field.Name, field.Where)
	default:
		var recipes []*recipe
		for _, item := range items(value) {
			recipes = append(recipes, l.recipe(field, item))
		}
		e.recipes[field] = append(recipes, e.recipes[field]...)
	}
}

// recipe reads a bare expression, or a mapping with one under `from:`.
func (l *engineLoader) recipe(field *Field, n *yaml.Node) *recipe {
	rec := &recipe{scale: 1}
	if n.Kind == yaml.MappingNode {
		l.mapping(n, l.recipeKeys(field, rec))
	} else {
		l.from(rec, n)
	}
	if err := rec.check(field); err != nil {
		l.fail(n, "%s: %v", field.Name, err)
	}
	if rec.partsFrom != nil {
		if err := rec.forParts().check(field); err != nil {
			l.fail(n, "%s: parts: %v", field.Name, err)
		}
	}
	return rec
}

func (l *engineLoader) recipeKeys(field *Field, rec *recipe) keyReaders {
	return keyReaders{
		"from":        func(n *yaml.Node) { l.from(rec, n) },
		"scale":       func(n *yaml.Node) { rec.scale = l.positive(n) },
		"ceiling":     func(n *yaml.Node) { rec.ceiling = l.positive(n) },
		"moves":       func(n *yaml.Node) { rec.atFinish = choice(l, n, "step", "finish") == "finish" },
		"estimated":   func(n *yaml.Node) { rec.estimated = l.flag(n) },
		"of_card":     func(n *yaml.Node) { rec.ofCard = l.flag(n) },
		"gauge":       func(n *yaml.Node) { rec.isGauge = l.flag(n) },
		"lifetime":    func(n *yaml.Node) { rec.lifetime = l.flag(n) },
		"off_at_zero": func(n *yaml.Node) { rec.offAtZero = l.flag(n) },
		"newest":      func(n *yaml.Node) { rec.newest = l.flag(n) },
		"tally":       func(n *yaml.Node) { rec.tally = choice(l, n, tallySeries, tallyNonzero, tallyZero) },
		"if":          func(n *yaml.Node) { rec.onlyIf = new(l.expression(n)) },
		"unless":      func(n *yaml.Node) { rec.unless = new(l.expression(n)) },
		"zero_when":   func(n *yaml.Node) { rec.zeroWhen = new(l.expression(n)) },
		"else":        func(n *yaml.Node) { rec.fallback = new(l.expression(n)) },
		"once_moved":  func(n *yaml.Node) { rec.onceMoved = new(l.expression(n)) },
		"tracker":     func(n *yaml.Node) { rec.newTracker = trackers[choice(l, n, sortedKeys(trackers)...)] },
		"by":          func(n *yaml.Node) { rec.rowLabels = l.rowLabels(field, n) },
		"prefer":      func(n *yaml.Node) { l.prefer(rec, n) },
		"percentiles": func(n *yaml.Node) { l.percentiles(field, rec, n) },
		"less":        func(n *yaml.Node) { rec.less = l.positive(n) },
		"among":       func(n *yaml.Node) { rec.among = new(l.expression(n)) },
		"parts":       func(n *yaml.Node) { rec.partsFrom = new(l.expression(n)) },

		"at_decode_too":   func(n *yaml.Node) { rec.atDecodeToo = l.flag(n) },
		"estimated_while": func(n *yaml.Node) { rec.estimatedWhile = new(l.expression(n)) },
	}
}

func (l *engineLoader) from(rec *recipe, n *yaml.Node) {
	rec.text = onOneLine(n.Value)
	rec.expression = l.expression(n)
}

// rowLabels reads `by: {reason: finished_reason}`: the page's label for each of the field's By.
func (l *engineLoader) rowLabels(field *Field, n *yaml.Node) []string {
	if len(field.By) == 0 {
		l.fail(n, "%s has no rows; remove `by`", field.Name)
	}
	labels := make([]string, len(field.By))
	read := keyReaders{}
	for i, dimension := range field.By {
		read[dimension] = func(n *yaml.Node) { labels[i] = l.text(n) }
	}
	l.mapping(n, read)
	l.labels = append(l.labels, labels...)
	return labels
}

// prefer reads `prefer: {label: value}`. The label splits the field into rows, of which no snapshot shows any.
func (l *engineLoader) prefer(rec *recipe, n *yaml.Node) {
	l.pairs(n, func(label, value *yaml.Node) {
		rec.rowLabels = []string{label.Value}
		rec.preferredRow = l.text(value) + rowSeparator
	})
}

// percentiles reads `percentiles: {p50: series, p99: series}`.
func (l *engineLoader) percentiles(field *Field, rec *recipe, n *yaml.Node) {
	l.pairs(n, func(key, value *yaml.Node) {
		column, err := l.catalog.Column(field.Name + "." + key.Value)
		if err != nil || column.statistic != percentile {
			l.fail(key, "`percentiles` belongs to a distribution, and its keys are like p50 and p99")
		}
		rec.quantiles = append(rec.quantiles, reportedQuantile{quantile: column.quantile, expression: l.expression(value)})
		rec.text = strings.TrimPrefix(rec.text+", "+value.Value, ", ")
	})
}
