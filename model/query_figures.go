package model

import (
	"math"
	"strings"
)

// Status keeps unknown apart from zero.
type Status uint8

// The statuses.
const (
	Absent Status = iota // the source does not export it
	Empty                // exported, with no data in the window
	Known
)

// Mark says how far a value can be trusted.
type Mark uint8

// The marks.
const (
	Exact    Mark = iota
	Estimate      // derived, or placed inside a bucket
	Above         // known only to lie above Low
	Below         // known only to lie below High
	AtMost        // an upper bound
)

// Value is one figure, in its base unit.
type Value struct {
	Number    float64
	Low, High float64 // a percentile's bucket; High is +Inf for the open top
	Status    Status
	Mark      Mark
	Lifetime  bool // covers the server's whole life, not the window
}

// Figures holds the values of one instance, part, row or fleet. Its zero value holds none.
type Figures struct {
	asked    *selection
	readings []reading
}

// Row is one line of a field that has rows.
type Row struct {
	Labels []string // one for each of the field's By
	Figures
}

// reading is one field's figure, with what it takes to combine it with others.
type reading struct {
	status    Status
	estimated bool
	lifetime  bool
	atMost    bool
	number    float64
	total     float64 // a rate's increase
	beyond    float64 // how far the worst of those combined lies from number
	over      float64 // for a ratio or a mean, the denominator that number was divided by
	spread    *spread
	rows      []row
}

type row struct {
	name string // its labels, each followed by rowSeparator
	reading
}

const rowSeparator = "\x00"

// selection lists the fields that a question needs.
type selection struct {
	fields      []*Field
	ofInstances int   // so many come first, and a server needs readings of only those
	slots       []int // by field index: its place in fields, or -1
	percentiles Percentiles
	subjects    map[Subject]bool
}

func (s *selection) slot(f *Field) int {
	if s == nil || f == nil || f.index >= len(s.slots) {
		return -1
	}
	return s.slots[f.index]
}

func (f Figures) reading(field *Field) reading {
	if slot := f.asked.slot(field); slot >= 0 && slot < len(f.readings) {
		return f.readings[slot]
	}
	return reading{}
}

// Value returns a column's figure. It is Absent for a column that was not asked for.
func (f Figures) Value(c Column) Value {
	r := f.reading(c.Field)
	v := Value{Number: r.number, Status: r.status, Lifetime: r.lifetime}
	if r.status == Absent {
		return v
	}
	switch c.statistic {
	case percentile:
		if r.status == Empty {
			return v
		}
		v = r.spread.percentile(c.quantile, f.asked.percentiles.method())
		v.Lifetime = r.lifetime
	case within:
		if r.status == Empty {
			return v
		}
		v = r.spread.within(c.limit, f.asked.percentiles.method())
		v.Lifetime = r.lifetime
	case increase:
		if v.Number = r.total; r.total == 0 && r.number > 0 {
			return Value{} // the server gives only the rate
		}
	case worst:
		v.Number += r.beyond
	case observations:
		v.Number, v.Status = r.over, Known
	}
	switch {
	case math.IsNaN(v.Number) || math.IsInf(v.Number, 0):
		return Value{}
	case r.atMost:
		v.Mark = AtMost
	case r.estimated && v.Mark == Exact && c.statistic != observations:
		v.Mark = Estimate
	}
	return v
}

// Estimated reports whether a field is derived or approximate here.
func (f Figures) Estimated(field *Field) bool {
	r := f.reading(field)
	return r.status != Absent && (r.estimated || r.atMost)
}

// Rows returns a field's rows, if the question asked for detail.
func (f Figures) Rows(field *Field) []Row {
	rows := f.reading(field).rows
	if len(rows) == 0 {
		return nil
	}
	only := &selection{fields: []*Field{field}, slots: make([]int, field.index+1), percentiles: f.asked.percentiles}
	for i := range field.index {
		only.slots[i] = -1
	}
	out := make([]Row, len(rows))
	for i, r := range rows {
		out[i] = Row{strings.Split(r.name, rowSeparator)[:len(field.By)], Figures{only, []reading{r.reading}}}
	}
	return out
}
