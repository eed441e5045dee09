package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Column finds a column by name. That is a text such as model, a label, or a field with perhaps one of these after it:
//
//   - for a distribution: .mean (the default), .count, .max, any percentile such as .p99.9, or a share such as .within500ms
//   - for a rate: .total, its increase in the window
//   - for GPUs or hosts: .worst
func (c *Catalog) Column(name string) (Column, error) {
	if findTextColumn(name) != nil {
		return Column{name: name}, nil
	}
	base, suffix, hasSuffix := strings.Cut(name, ".")
	field := c.byName[base]
	label, saysLabel := strings.CutPrefix(name, "label.")
	switch {
	case saysLabel && label != "", field == nil && c.isLabel(name):
		return Column{name: name, label: label}, nil
	case field == nil:
		return Column{}, fmt.Errorf("no field is called %q%s; `llmtop fields` lists them, and label.NAME is any label",
			base, Suggest(base, c.columnNames()))
	case !hasSuffix:
		return Column{Field: field, name: name}, nil
	case suffix == "total" && field.Kind == Rate:
		return Column{Field: field, name: name, statistic: increase}, nil
	case suffix == "worst" && field.Worst != 0:
		return Column{Field: field, name: name, statistic: worst}, nil
	case field.Kind == Distribution:
		return distributionColumn(field, name, suffix)
	case strings.HasPrefix(suffix, "within"):
		return Column{}, fmt.Errorf("%s is not a distribution, so it has no observations to count; use one such as ttft, itl or e2e", base)
	}
	return Column{}, fmt.Errorf("%s is not a distribution, so it has no .%s; write %s", base, suffix, base)
}

func distributionColumn(field *Field, name, suffix string) (Column, error) {
	column := Column{Field: field, name: name}
	switch {
	case suffix == "mean":
		column.statistic = plain
	case suffix == "count":
		column.statistic = observations
	case suffix == "max":
		column.statistic = percentile
		column.quantile = 1
	case strings.HasPrefix(suffix, "within"):
		limit, err := parseQuantity(strings.TrimPrefix(suffix, "within"), field.Unit)
		if err != nil || isUnknown(limit) || limit == 0 {
			return Column{}, fmt.Errorf("%s needs a limit above 0, such as 500ms or 2s", field.Name)
		}
		column.statistic = within
		column.limit = limit
	default:
		quantile, ok := parsePercentile(suffix)
		if !ok {
			return Column{}, fmt.Errorf("%s has no .%s; use .mean, .count, .max, or a percentile from .p0 to .p100", field.Name, suffix)
		}
		column.statistic = percentile
		column.quantile = quantile
	}
	return column, nil
}

// parsePercentile reads p95 as 0.95.
func parsePercentile(text string) (quantile float64, ok bool) {
	digits, hasP := strings.CutPrefix(text, "p")
	percent, err := strconv.ParseFloat(digits, 64)
	inRange := percent >= 0 && percent <= 100
	return percent / 100, hasP && err == nil && inRange
}

// MustColumn is Column for names written in the program. It panics on a wrong one.
func (c *Catalog) MustColumn(name string) Column {
	column, err := c.Column(name)
	if err != nil {
		panic(err)
	}
	return column
}

// Columns lists the texts, then every field, a distribution by its usual statistics.
func (c *Catalog) Columns() []Column {
	var all []Column
	for _, text := range textColumns {
		all = append(all, Column{name: text.name})
	}
	for _, label := range c.labels {
		if column, _ := c.Column(label); column.label != "" { // a field of the same name hides it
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

// columnNames lists the columns' names without their suffixes.
func (c *Catalog) columnNames() (names []string) {
	for _, column := range c.Columns() {
		base, _, _ := strings.Cut(column.name, ".")
		names = append(names, base)
	}
	return names
}

// WithLabels returns a catalog in which these labels are columns too. With open, so is any name that is not
// close to a field's: where targets are found while llmtop runs, their labels are not known beforehand.
func (c *Catalog) WithLabels(names []string, open bool) *Catalog {
	with := *c
	with.labels = slices.Compact(slices.Sorted(slices.Values(names)))
	with.openLabels = open
	return &with
}

func (c *Catalog) isLabel(name string) bool {
	if slices.Contains(c.labels, name) {
		return true
	}
	if !c.openLabels || name == "" {
		return false
	}
	const shortestTypo = 5 // a shorter word is near to some field's name by chance
	base, _, _ := strings.Cut(name, ".")
	isMistypedField := len(base) >= shortestTypo && c.suggestField(base) != ""
	return !isMistypedField
}

// GroupBy finds what instances can be grouped by: a text such as model, engine or host, or else any label.
func (c *Catalog) GroupBy(name string) (Column, error) {
	column, err := c.WithLabels([]string{name}, false).Column(name)
	if column.Field != nil {
		return Column{}, fmt.Errorf("%s is a figure; group by model, engine, host or a label", name)
	}
	return column, err
}

// Typo returns a warning if a column is a label that none of the instances has, with what may have been meant.
func (c *Catalog) Typo(column Column, instances []Instance) string {
	hasLabel := func(in Instance) bool { return column.Text(&in) != "" }
	if column.label == "" || len(instances) == 0 || slices.ContainsFunc(instances, hasLabel) {
		return ""
	}
	builtinNames := c.WithLabels(nil, false).columnNames()
	return fmt.Sprintf("no instance has the label %q%s", column.label, Suggest(column.label, builtinNames))
}
