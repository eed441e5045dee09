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
	Money          Unit = "money" // in the currency of the user's prices
	KilowattHours  Unit = "kwh"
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
	atRouter Where = "router"
)

// Subject is what a field is about. For GPUs and hosts it is also the prefix of the field's name.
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
	Worst   Extreme  // if set, the field has a .worst column, which gives the worst of several devices
	By      []string // what its rows are told apart by, if it has rows

	Custom bool // an engine file of the user's defines it

	index        int  // in the catalog's list
	perPart      bool // each part has a figure of its own too
	ownWork      bool // a prefill server and its decode server measure different work, so their figures add
	ofMachine    bool // every GPU of a machine shows the same count, so a total takes it once
	keepsRows    bool // its rows are read even when no detail is asked for, because other fields need them
	floorsAtZero bool // a negative reading means 0, not "off"
	meanOfParts  bool // a rate whose parts are averaged, and not added
	isFailure    bool // it counts requests that a router can fail or refuse before any server sees them
	givesWay     bool // to a user's field of the same name

	// If set, routers that list the same back ends each report the same thing. A fleet takes the figure that lies at this end.
	ofPool Extreme

	// A field with one of these is derived: engine files do not name it.
	seriesOf   string   // it reads the series of this other field, and combines them in its own way
	peakOf     string   // it is the highest reading of this other field over the range
	meanOf     []string // it is the sum of these other fields, averaged over the window
	ofActivity string   // it is this other field times the board's peak
	formula    *formula
	ofCapacity capacityFigure
	ofCost     costFigure
	isAge      bool // it is the time since the newest figures were taken
}

// formula works a field out from two columns.
type formula struct {
	left, right string
	isProduct   bool // which is marked as an estimate; otherwise it is left's share of right
}

func product(left, right string) *formula { return &formula{left: left, right: right, isProduct: true} }

func quotient(part, total string) *formula { return &formula{left: part, right: total} }

func (f *formula) String() string {
	if f.isProduct {
		return f.left + " x " + f.right
	}
	return f.left + " / " + f.right
}

// needs names the columns that must be read before the field can be worked out.
func (f *Field) needs() []string {
	switch {
	case f.formula != nil:
		return []string{f.formula.left, f.formula.right}
	case f.ofActivity != "":
		return []string{f.ofActivity}
	case f.ofCost == idleCostFigure:
		return []string{"gpu_power_watts", "output_tokens_per_second", "load"}
	case f.ofCost != 0:
		return []string{"gpu_power_watts", "output_tokens_per_second"}
	case f.ofCapacity == arrivalsFigure:
		return []string{"running", "requests_per_second", "rejected_per_second"}
	case f.ofCapacity != 0:
		return []string{"running", "requests_per_second", "rejected_per_second", "output_tokens_per_second"}
	}
	return gpuFieldNeeds[f.Name]
}

// CanPassOne reports whether a share can be above 100%.
func (f *Field) CanPassOne() bool { return f.ofCapacity == loadFigure }

// isDerived reports whether the field comes from other fields, so that engine files cannot name it.
func (f *Field) isDerived() bool {
	overTime := f.peakOf != "" || f.meanOf != nil || f.isAge
	return overTime || f.seriesOf != "" || f.needs() != nil
}

// repeatsAtRouter reports whether the field is another's figure, taken from routers alone.
func (f *Field) repeatsAtRouter() bool { return f.Where == atRouter && f.seriesOf != "" }

// isAdditive reports whether counting a series twice would change a fleet's figure.
func (f *Field) isAdditive() bool {
	return f.Kind == Distribution || (f.Combine == Sum && !f.ofMachine)
}

// isFaultCount reports whether the field is a card's count of errors, or a code. A mean of those says nothing.
func (f *Field) isFaultCount() bool {
	isMeasure := f.Name == "gpu_count" || f.Name == "gpu_tokens_per_joule"
	return f.Subject == OfGPU && f.Unit == Count && !isMeasure
}
