package model

// Kind says how a field's figure arises.
type Kind string

// The kinds of field.
const (
	Gauge        Kind = "gauge"        // the latest reading
	Rate         Kind = "rate"         // an increase, divided by the time that it took
	Ratio        Kind = "ratio"        // one increase, divided by another
	Distribution Kind = "distribution" // observations, with a mean, a count and percentiles
)

// Unit is a field's base unit.
type Unit string

// The units.
const (
	Count     Unit = "count"
	PerSecond Unit = "per_second"
	Seconds   Unit = "seconds"
	Share     Unit = "share" // from 0 to 1
	Bytes     Unit = "bytes"
)

// Combine says how the figures of parts make an instance's, and those of instances a fleet's.
type Combine string

// The ways to combine.
const (
	Sum    Combine = "sum"
	Mean   Combine = "mean"
	Max    Combine = "max"
	Merged Combine = "merged" // from the summed numerators and denominators, or the merged buckets
	Alone  Combine = "none"   // parts add up, and a fleet has no figure
)

// Where is the place at which a field is measured.
type Where string

// The places.
const (
	InEngine Where = "engine"
	AtHTTP   Where = "HTTP edge"
)

// Field declares one figure. Columns, sorting, filters, JSON, CSV and help all read these.
type Field struct {
	Name    string // in flags, engine files, JSON and CSV
	Title   string // in a sentence or a row
	Header  string // above a column
	Kind    Kind
	Unit    Unit
	Combine Combine
	Where   Where
	Help    string
	By      []string // what its rows are told apart by, if it has rows

	Custom bool // an engine file of the user's defines it

	index    int
	perPart  bool     // kept for each part too
	ownWork  bool     // a prefill server and its decode server each have their own, so they add
	mappedAs string   // takes the series that engine files give to this other field
	peakOf   string   // the highest reading of this other field over the range
	meanOf   []string // the sum of these other fields, averaged over the window
	formula  *formula // worked out from other fields
}

// formula multiplies one figure of an instance by another.
type formula struct{ left, right string }

// mapped reports whether engine files name this field.
func (f *Field) mapped() bool {
	return f.mappedAs == "" && f.peakOf == "" && f.meanOf == nil && f.formula == nil
}

// additive reports whether counting a series twice would change a fleet's figure.
func (f *Field) additive() bool { return f.Combine == Sum || f.Kind == Distribution }
