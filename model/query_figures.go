package model

import (
	"math"
	"strings"
)

// Status says whether a Value has a number, and so keeps unknown apart from zero.
type Status uint8

// The statuses.
const (
	Absent Status = iota // the server does not export it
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
	readings []reading // by slot of asked
	capacity *learned

	costUnknown string
}

// Row is one line of a field that has rows.
type Row struct {
	Labels []string // one for each of the field's By
	Figures
}

// reading is one field's figure, with what it takes to combine it with others.
type reading struct {
	status            Status
	estimated         bool
	lifetime          bool
	atMost            bool
	increaseEstimated bool
	mostlyExact       bool // it is estimated, but only for a small share of those that it combines
	counted           bool // its observations were looked for, so that a count of 0 means none

	number      float64
	increase    float64 // for a rate: what its counter gained
	denominator float64 // for a ratio or a distribution's mean: what number was divided by
	worstOffset float64 // for several combined: the worst of their numbers, less this one's
	spread      *spread // for a distribution
	rows        []row
}

func exactly(number float64) reading { return reading{status: Known, number: number} }

type row struct {
	name string // see rowSeparator
	reading
}

// find returns a field's reading, or nil if the figures have no slot for it.
func (f Figures) find(field *Field) *reading {
	if slot := f.asked.slot(field); slot != noSlot && slot < len(f.readings) {
		return &f.readings[slot]
	}
	return nil
}

func (f Figures) reading(field *Field) reading {
	if rd := f.find(field); rd != nil {
		return *rd
	}
	return reading{}
}

// fillFrom takes over each reading of other's that says more than f's own.
func (f Figures) fillFrom(other Figures) {
	for slot, rd := range other.readings {
		if slot < len(f.readings) && rd.status > f.readings[slot].status {
			f.readings[slot] = rd
		}
	}
}

// Value returns a column's figure. It is Absent for a column that was not asked for.
func (f Figures) Value(c Column) Value {
	rd := f.reading(c.Field)
	v := Value{Number: rd.number, Status: rd.status, Lifetime: rd.lifetime}
	needsSpread := c.statistic == percentile || c.statistic == within
	if rd.status == Absent || (rd.status == Empty && needsSpread) {
		return v
	}
	switch c.statistic {
	case percentile:
		v = rd.spread.percentile(c.quantile, f.asked.method)
	case within:
		v = rd.spread.within(c.limit, f.asked.method)
	case increase:
		if rd.increase == 0 && rd.number > 0 {
			return Value{} // the server gives only the rate
		}
		v.Number = rd.increase
		if rd.increase > 0 { // a total can be known where no rate is, as when all of it was counted in a gap
			v.Status = Known
		}
		if rd.increaseEstimated {
			v.Mark = Estimate
		}
	case worst:
		v.Number += rd.worstOffset
	case observations:
		v.Number = rd.denominator
		if rd.counted {
			v.Status = Known
		}
	}
	v.Lifetime = rd.lifetime
	switch {
	case math.IsNaN(v.Number) || math.IsInf(v.Number, 0):
		return Value{}
	case rd.atMost:
		v.Mark = AtMost
	case rd.estimated && v.Mark == Exact && c.statistic != observations:
		v.Mark = Estimate
	}
	return v
}

// Estimated reports whether a field is derived or approximate here.
func (f Figures) Estimated(field *Field) bool {
	rd := f.reading(field)
	return rd.status != Absent && (rd.estimated || rd.atMost)
}

// IsRough reports whether an estimate is less certain than those of its kind usually are.
// Every percentile and every capacity is an estimate, so a screen marks only these.
func (f Figures) IsRough(c Column) bool {
	const fewObservations, wideBucket, wideRange = 5, 3, 2
	rd := f.reading(c.Field)
	switch {
	case c.Field.ofCapacity > arrivalsFigure && f.capacity != nil:
		return f.capacity.OutputTokens.High > wideRange*f.capacity.OutputTokens.Low
	case rd.estimated && !rd.mostlyExact:
		return true
	case c.statistic == percentile:
		v := f.Value(c)
		return rd.denominator < fewObservations || v.High > wideBucket*v.Low
	}
	return c.statistic == within || c.statistic == increase
}

// Rows returns a field's rows, if the question asked for detail.
func (f Figures) Rows(field *Field) []Row {
	rows := f.reading(field).rows
	if len(rows) == 0 {
		return nil
	}
	asked := f.asked.only(field)
	out := make([]Row, len(rows))
	for i, r := range rows {
		out[i] = Row{
			Labels:  strings.Split(r.name, rowSeparator)[:len(field.By)],
			Figures: Figures{asked: asked, readings: []reading{r.reading}},
		}
	}
	return out
}
