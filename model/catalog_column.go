package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type statistic uint8

const (
	plain statistic = iota // the field's figure; a distribution's mean
	percentile
	observations
	worst
	increase
	within // the share of observations up to a limit
)

// Column is one thing to show, sort or filter by: a field, a statistic of a
// distribution, or a text such as the model. Columns can be compared with ==.
type Column struct {
	Field *Field // nil for a text

	name      string
	label     string // the target's label that a text shows
	statistic statistic
	quantile  float64
	limit     float64
}

const findingColumn = "finding"

// texts are the columns that are not figures.
var texts = []struct {
	name, help string
	of         func(*Instance) string
}{
	{"name", "The user's name for the instance, or the shortest text that tells it apart.", func(in *Instance) string { return in.Name }},
	{"model", "The model that it serves.", func(in *Instance) string { return in.Model }},
	{"engine", "The server software, recognised by its series.", func(in *Instance) string { return in.Engine }},
	{"state", "Whether it can be read: up, starting, slow, down, denied, no-metrics, ambiguous or asleep.", func(in *Instance) string { return string(in.State) }},
	{findingColumn, "Its worst finding. Sorting by it puts the sickest first.", func(in *Instance) string { return cmp.Or(in.Finding, &Finding{}).ID }},
	{"role", "Router, worker, prefill or decode, where serving is split.", func(in *Instance) string { return in.Role }},
	{"host", "The host name or address of its target.", (*Instance).Host},
	{"id", "Its lasting identity: the user's name or host:port, and #model where a server has several.", func(in *Instance) string { return in.ID }},
	{"url", "The address that is scraped.", func(in *Instance) string { return in.Target.URL }},
}

// Column finds a column by name: a field, a text, or a distribution's .mean,
// .count, .max, any percentile such as .p99.9 or share such as .within500ms, a rate's .total in its window, or the .worst of GPUs or hosts. A bare distribution is its mean.
func (c *Catalog) Column(name string) (Column, error) {
	for _, t := range texts {
		if t.name == name {
			return Column{name: name}, nil
		}
	}
	base, suffix, hasSuffix := strings.Cut(name, ".")
	field := c.byName[base]
	label, isLabel := strings.CutPrefix(name, "label.")
	switch {
	case isLabel && label != "", field == nil && c.isLabel(name):
		return Column{name: name, label: label}, nil
	case field == nil:
		return Column{}, fmt.Errorf("no field is called %q%s; `llmtop fields` lists them, and label.NAME is any label", base, Suggest(base, c.columnNames()))
	case suffix == "total" && field.Kind == Rate:
		return Column{Field: field, name: name, statistic: increase}, nil
	case suffix == "worst" && field.Worst != 0:
		return Column{Field: field, name: name, statistic: worst}, nil
	case strings.HasPrefix(suffix, "within") && field.Kind != Distribution:
		return Column{}, fmt.Errorf("%s is not a distribution, so it has no observations to count; use one such as ttft, itl or e2e", base)
	case hasSuffix && field.Kind != Distribution:
		return Column{}, fmt.Errorf("%s is not a distribution, so it has no .%s; write %s", base, suffix, base)
	}
	col := Column{Field: field, name: name}
	switch {
	case !hasSuffix, suffix == "mean":
	case suffix == "count":
		col.statistic = observations
	case suffix == "max":
		col.statistic, col.quantile = percentile, 1
	case strings.HasPrefix(suffix, "within"):
		limit, err := parseQuantity(strings.TrimPrefix(suffix, "within"), field.Unit)
		if err != nil || isUnknown(limit) || limit == 0 {
			return Column{}, fmt.Errorf("%s needs a limit above 0, such as 500ms or 2s", base)
		}
		col.statistic, col.limit = within, limit
	default:
		digits, isPercentile := strings.CutPrefix(suffix, "p")
		p, err := strconv.ParseFloat(digits, 64)
		if inRange := p >= 0 && p <= 100; !isPercentile || err != nil || !inRange {
			return Column{}, fmt.Errorf("%s has no .%s; use .mean, .count, .max, or a percentile from .p0 to .p100", base, suffix)
		}
		col.statistic, col.quantile = percentile, p/100
	}
	return col, nil
}

// WithLabels returns a catalog in which these labels are columns too. With open, so is any name that is not
// close to a field's: where targets are found while llmtop runs, their labels are not known beforehand.
func (c *Catalog) WithLabels(names []string, open bool) *Catalog {
	with := *c
	with.labels, with.openLabels = slices.Compact(slices.Sorted(slices.Values(names))), open
	return &with
}

func (c *Catalog) isLabel(name string) bool {
	base, _, _ := strings.Cut(name, ".")
	const shortestGuess = 5 // a shorter word is near to some field by chance
	return slices.Contains(c.labels, name) || c.openLabels && name != "" && (len(base) < shortestGuess || Suggest(base, sortedKeys(c.byName)) == "")
}

// GroupBy finds what instances can be grouped by: a text such as model, engine or host, or else any label.
func (c *Catalog) GroupBy(name string) (Column, error) {
	column, err := c.WithLabels([]string{name}, false).Column(name)
	if column.Field != nil {
		return Column{}, fmt.Errorf("%s is a figure; group by model, engine, host or a label", name)
	}
	return column, err
}

// Typo says, if a column is a label that none of some instances has, what may have been meant. Otherwise it is empty.
func (c *Catalog) Typo(column Column, instances []Instance) string {
	if column.label == "" || len(instances) == 0 || slices.ContainsFunc(instances, func(in Instance) bool { return column.Text(&in) != "" }) {
		return ""
	}
	return fmt.Sprintf("no instance has the label %q%s", column.label, Suggest(column.label, c.WithLabels(nil, false).columnNames()))
}

func (c *Catalog) columnNames() (names []string) {
	for _, col := range c.Columns() {
		names = append(names, strings.Split(col.name, ".")[0])
	}
	return names
}

// MustColumn is Column for names written in the program. It panics on a wrong one.
func (c *Catalog) MustColumn(name string) Column {
	col, err := c.Column(name)
	if err != nil {
		panic(err)
	}
	return col
}

// Columns lists the texts, then every field, a distribution by its usual statistics.
func (c *Catalog) Columns() []Column {
	var all []Column
	for _, t := range texts {
		all = append(all, Column{name: t.name})
	}
	for _, label := range c.labels {
		if column, _ := c.Column(label); column.label != "" {
			all = append(all, column)
		}
	}
	for _, f := range c.fields {
		if f.Kind != Distribution {
			all = append(all, Column{Field: f, name: f.Name})
			continue
		}
		for _, suffix := range []string{".mean", ".p50", ".p90", ".p95", ".p99", ".count"} {
			all = append(all, c.MustColumn(f.Name+suffix))
		}
	}
	return all
}

// Name is what flags and CSV call the column.
func (c Column) Name() string { return c.name }

// IsOf reports whether the column is a figure of that subject.
func (c Column) IsOf(subject Subject) bool { return c.Field != nil && c.Field.Subject == subject }

// Header is the column's short heading, such as TTFT95.
func (c Column) Header() string {
	_, suffix, _ := strings.Cut(c.name, ".")
	switch {
	case c.Field == nil:
		return strings.ToUpper(c.name)
	case c.statistic == observations, c.statistic == increase:
		return strings.TrimSuffix(c.Field.Header, "/s") + ".N"
	case suffix == "max", c.statistic == worst && c.Field.Worst == Highest:
		return c.Field.Header + ".MAX"
	case c.statistic == worst:
		return c.Field.Header + ".MIN"
	case c.statistic == within:
		return c.Field.Header + "<=" + c.Field.Unit.Tick(c.limit)
	case c.statistic == percentile:
		return c.Field.Header + suffix[1:]
	}
	return c.Field.Header
}

// Title names the column in words, such as "Time to first token p95".
func (c Column) Title() string {
	if c.Field == nil {
		return c.name
	}
	_, suffix, _ := strings.Cut(c.name, ".")
	return strings.TrimSpace(c.Field.Title + " " + suffix)
}

// Help says what the column means.
func (c Column) Help() string {
	for _, t := range texts {
		if t.name == c.name {
			return t.help
		}
	}
	if c.Field == nil {
		return "A label of the instance's target."
	}
	return c.Field.Help
}

// Unit is the unit of the column's values.
func (c Column) Unit() Unit {
	if c.Field == nil || c.statistic == observations || c.statistic == increase {
		return Count
	}
	if c.statistic == within {
		return Share
	}
	return c.Field.Unit
}

// Text is what a table shows of an instance in this column.
func (c Column) Text(in *Instance) string {
	if c.Field != nil {
		if c.IsOf(OfGPU) && in.GPUsJoinedBy == Shared || c.IsOf(OfHost) && in.HostJoinedBy == Shared {
			return string(Shared)
		}
		return in.Value(c).Format(c.Unit())
	}
	for _, t := range texts {
		if t.name == c.name {
			return t.of(in)
		}
	}
	return in.Labels().Get(c.label)
}
