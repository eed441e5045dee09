package model

import (
	"cmp"
	"slices"
	"strings"
)

// Entry is a row of a table, as an Order and a Filter see it. An *Instance is one. A list of groups or devices brings its own.
type Entry interface {
	Value(Column) Value
	// Text gives the columns that are no figure, by their Name. Every entry has a "name".
	Text(Column) string
	// Words is the text that a filter's words are looked for in.
	Words() string
	// Severity is that of its worst finding, or empty.
	Severity() Severity
}

// Text is what a table shows of the instance in a column.
func (in *Instance) Text(c Column) string { return c.Text(in) }

// Severity is that of the instance's worst finding, or empty.
func (in *Instance) Severity() Severity {
	if in.Finding == nil {
		return ""
	}
	return in.Finding.Severity
}

// Order is a way to sort instances. Its zero value sorts by name.
type Order struct {
	Column     Column
	Descending bool
}

// Order reads a column's name. Figures go from high to low and texts from A to Z,
// unless a leading + (ascending) or - (descending) says otherwise.
func (c *Catalog) Order(text string) (Order, error) {
	column, err := c.Column(strings.TrimLeft(text, "+-"))
	order := Order{Column: column, Descending: column.Field != nil}
	switch {
	case strings.HasPrefix(text, "-"):
		order.Descending = true
	case strings.HasPrefix(text, "+"):
		order.Descending = false
	}
	return order, err
}

// Sort orders instances in place. Those with no figure come last, and ties go by name.
func (o Order) Sort(instances []Instance) {
	unsorted := slices.Clone(instances)
	entries := make([]*Instance, len(unsorted))
	for i := range unsorted {
		entries[i] = &unsorted[i]
	}
	SortEntries(o, entries)
	for i, in := range entries {
		instances[i] = *in
	}
}

// SortEntries is Order.Sort for the rows of any table.
func SortEntries[E Entry](o Order, entries []E) {
	keys := make([]*sortKey, len(entries))
	for i, entry := range entries {
		keys[i] = o.keyOf(entry, i)
	}
	slices.SortFunc(keys, o.compare)
	unsorted := slices.Clone(entries)
	for i, key := range keys {
		entries[i] = unsorted[key.place]
	}
}

// sortKey is read once for each entry, because a percentile is costly to work out.
type sortKey struct {
	value      Value
	text, name string
	place      int // before sorting
}

func (o Order) keyOf(entry Entry, place int) *sortKey {
	key := &sortKey{name: entry.Text(Column{name: "name"}), place: place}
	switch {
	case o.Column == Column{}:
		key.text = key.name
	case o.Column.Field != nil:
		key.value = entry.Value(o.Column)
	default:
		key.text = entry.Text(o.Column)
	}
	// The finding column sorts by severity first, and so puts the sickest on top.
	if o.Column.name == findingColumn && entry.Severity() != "" {
		key.value = Value{Number: -float64(entry.Severity().Rank()), Status: Known}
	}
	return key
}

func (o Order) compare(a, b *sortKey) int {
	if knownFirst := cmp.Compare(b.value.Status, a.value.Status); knownFirst != 0 {
		return knownFirst
	}
	order := cmp.Or(cmp.Compare(a.value.Number, b.value.Number), compareNatural(a.text, b.text))
	if o.Descending {
		order = -order
	}
	if order != 0 {
		return order
	}
	return cmp.Or(compareNatural(a.name, b.name), a.place-b.place)
}
