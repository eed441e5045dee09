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

	BytesPerSecond Unit = "bytes_per_second"
	BitsPerSecond  Unit = "bits_per_second"
	Celsius        Unit = "celsius"
	Watts          Unit = "watts"
	Hertz          Unit = "hertz"
	FLOPS          Unit = "flops"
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
	AtClient Where = "client"
	OnGPU    Where = "GPU"
	OnHost   Where = "host"
)

// Subject is what a field tells of. It also starts the names of the fields of GPUs and hosts.
type Subject string

// The subjects.
const (
	OfInstance Subject = ""
	OfGPU      Subject = "gpu_"
	OfHost     Subject = "host_"
)

// Extreme is the end of a field's range at which trouble lies.
type Extreme int8

// The extremes.
const (
	Highest Extreme = 1
	Lowest  Extreme = -1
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
	Subject Subject
	Worst   Extreme  // if set, several also have a .worst
	By      []string // what its rows are told apart by, if it has rows

	Custom bool // an engine file of the user's defines it

	index        int
	perPart      bool     // kept for each part too
	ownWork      bool     // a prefill server and its decode server each have their own, so they add
	mappedAs     string   // takes the series that engine files give to this other field
	peakOf       string   // the highest reading of this other field over the range
	meanOf       []string // the sum of these other fields, averaged over the window
	ofPeak       string   // this other field times the board's peak
	ofMachine    bool     // every GPU of a machine shows the same count
	keepsRows    bool     // its rows are needed to judge others
	floorsAtZero bool     // a negative reading is 0, not "off"
	formula      *formula // worked out from other fields
}

// formula multiplies or divides one figure by another. A product is an estimate.
type formula struct {
	left     string
	operator byte
	right    string
}

// needs names the fields, or their statistics, that a field is worked out from.
func (f *Field) needs() []string {
	switch {
	case f.formula != nil:
		return []string{f.formula.left, f.formula.right}
	case f.ofPeak != "":
		return []string{f.ofPeak}
	}
	return judgedFrom[f.Name]
}

// mapped reports whether engine files name this field.
func (f *Field) mapped() bool {
	return f.mappedAs == "" && f.peakOf == "" && f.meanOf == nil && f.needs() == nil
}

// additive reports whether counting a series twice would change a fleet's figure.
func (f *Field) additive() bool { return f.Combine == Sum && !f.ofMachine || f.Kind == Distribution }

// mostPlausible holds, for GPUs, the most that a reading in each unit can be.
var mostPlausible = map[Unit]float64{Share: 1, Celsius: 200, Watts: 10e3, Hertz: 10e9, Bytes: 1e13, BytesPerSecond: 1e14}

// isBlank reports whether a raw value is one of those that DCGM and NVML write for "no reading".
func isBlank(v float64) bool {
	return 2147483632 <= v && v <= 2147483635 || 1<<47 <= v && v <= 1<<47+3 || v == 1<<32-1 || v > 9.2e18
}
