package model

import (
	"cmp"
	"strings"
)

// statistic is what a column takes from its field.
type statistic uint8

const (
	plain        statistic = iota // the field's figure; a distribution's mean
	percentile                    // .p95, .max
	observations                  // .count
	worst                         // .worst
	increase                      // .total: what a rate's counter gained in the window
	within                        // .within500ms: the share of observations up to a limit
)

// Column is one thing to show, sort or filter by: a field, a statistic of a
// distribution, or a text such as the model. Columns can be compared with ==.
type Column struct {
	Field *Field // nil for a text

	name      string
	label     string // the label that a text shows, if it is one
	statistic statistic
	quantile  float64 // for percentile
	limit     float64 // for within
}

const findingColumn = "finding"

// textColumn is a built-in column that is not a figure.
type textColumn struct {
	name, help string
	of         func(*Instance) string
}

var textColumns = []textColumn{
	{
		name: "name",
		help: "The user's name for the instance, or the shortest text that tells it apart.",
		of:   func(in *Instance) string { return in.Name },
	},
	{
		name: "model",
		help: "The model that it serves.",
		of:   func(in *Instance) string { return in.Model },
	},
	{
		name: "engine",
		help: "The server software, recognised by its series.",
		of:   func(in *Instance) string { return in.Engine },
	},
	{
		name: "state",
		help: "Whether it can be read: up, starting, slow, down, denied, no-metrics, ambiguous or asleep.",
		of:   func(in *Instance) string { return string(in.State) },
	},
	{
		name: findingColumn,
		help: "Its worst finding. Sorting by it puts the sickest first.",
		of:   func(in *Instance) string { return cmp.Or(in.Finding, &Finding{}).ID },
	},
	{
		name: "limited_by",
		help: "What it would run out of first: kv, batch or compute.",
		of:   func(in *Instance) string { return in.LimitedBy() },
	},
	{
		name: "role",
		help: "Router, worker, prefill or decode, where serving is split.",
		of:   func(in *Instance) string { return in.Role },
	},
	{
		name: "host",
		help: "The host name or address of its target.",
		of:   (*Instance).Host,
	},
	{
		name: "id",
		help: "Its lasting identity: the user's name or host:port, and #model where a server has several.",
		of:   func(in *Instance) string { return in.ID },
	},
	{
		name: "url",
		help: "The address that is scraped.",
		of:   func(in *Instance) string { return in.Target.URL },
	},
}

// findTextColumn returns nil for any other name.
func findTextColumn(name string) *textColumn {
	for i := range textColumns {
		if textColumns[i].name == name {
			return &textColumns[i]
		}
	}
	return nil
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
		return c.Field.Header + strings.TrimPrefix(suffix, "p")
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
	if text := findTextColumn(c.name); text != nil {
		return text.help
	}
	if c.Field == nil {
		return "A label of the instance's target."
	}
	return c.Field.Help
}

// Unit is the unit of the column's values.
func (c Column) Unit() Unit {
	switch {
	case c.Field == nil, c.statistic == observations, c.statistic == increase:
		return Count
	case c.statistic == within:
		return Share
	}
	return c.Field.Unit
}

// Text is what a table shows of an instance in this column.
func (c Column) Text(in *Instance) string {
	switch {
	case c.IsOf(OfGPU) && in.GPUsJoinedBy == Shared, c.IsOf(OfHost) && in.HostJoinedBy == Shared:
		return string(Shared)
	case c.Field != nil:
		return in.Value(c).Format(c.Unit())
	}
	if text := findTextColumn(c.name); text != nil {
		return text.of(in)
	}
	return in.Labels().Get(c.label)
}
