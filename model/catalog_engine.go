package model

import (
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/text/expression"
)

// Engine is what an engine file says: how to recognise a server, and which series give each field.
type Engine struct {
	Name   string
	Title  string
	Health string // a path that answers even while the metrics page is stuck
	Enable string // how to turn its metrics on
	Path   string // of its page, if that is not /metrics
	Info   string // path of a JSON document about the server, which is read once and joined to each page
	// PathFirst has Path tried before /metrics, which does harm to this engine.
	PathFirst bool
	Advice    map[string]string // by the id of a finding: what to change, in its own flags
	Stale     time.Duration     // how long its gauges can keep their values after traffic has stopped

	subject    subject
	about      map[fact][]string                  // labels, or series@label
	sliced     bool                               // its parts are slices of a GPU, and one alone is a part too
	prefixes   []string                           // spellings of one prefix; expressions use the first
	recognise  []expression.Expression            // the first that is on the page also names its instances
	model      []string                           // labels that name the model, or series@label
	instances  []string                           // labels that split a page into instances
	labels     []string                           // labels, or series@label, that become the instance's own
	parts      []string                           // labels that split an instance into parts
	mirrors    []string                           // labels whose series repeat one another
	signals    map[signal][]expression.Expression // alternatives
	hints      map[*Field]string                  // what would turn a missing field on
	jsonLabels map[string]string
	sources    map[*Field][]*source // alternatives, best first
}

// subject is what the instances of an engine file are.
type subject string

const (
	instanceSubject  subject = ""
	gpuSubject       subject = "gpu"
	machineSubject   subject = "machine"
	podSubject       subject = "pod"
	containerSubject subject = "container"
	processSubject   subject = "process"
)

func (s subject) fields() Subject {
	switch s {
	case instanceSubject:
		return OfInstance
	case gpuSubject:
		return OfGPU
	}
	return OfHost
}

// Subject says which fields the engine gives: a server's, or an exporter's of GPUs or hosts.
func (e *Engine) Subject() Subject { return e.subject.fields() }

// fact is something that labels say of a device, by which it is named and joined.
type fact string

const (
	uuidFact      fact = "uuid"
	indexFact     fact = "index"
	nameFact      fact = "name"
	hostFact      fact = "host"
	podFact       fact = "pod"
	namespaceFact fact = "namespace"
	portFact      fact = "port" // of a server on this machine
)

var allFacts = []fact{uuidFact, indexFact, nameFact, hostFact, podFact, namespaceFact, portFact}

// signal is something that a page says of the server itself.
type signal string

const (
	started     signal = "started" // changes at a restart
	uptime      signal = "uptime"  // seconds; falls at a restart
	awake       signal = "awake"   // 0 while asleep
	ready       signal = "ready"   // 0 while loading
	failing     signal = "failing" // the HTTP status with which a router refused to give its page
	prefillRole signal = "prefill" // present on a server that only prefills
	decodeRole  signal = "decode"
	workerRole  signal = "worker" // present on one that stands behind a router
	routerRole  signal = "router" // present on one that passes requests on
)

var (
	roles      = []signal{workerRole, decodeRole, prefillRole, routerRole} // of several, the last counts
	allSignals = append([]signal{started, uptime, awake, ready, failing}, roles...)
)

// source is one way to get a field.
type source struct {
	text       string // as written
	expression expression.Expression
	scale      float64
	atFinish   bool // its counters move only when a request ends
	estimated  bool
	isGauge    bool                   // the server has worked out the rate or ratio itself
	lifetime   bool                   // and over its whole life
	offAtZero  bool                   // a reading of 0 means that the feature is off
	newest     bool                   // only the series with the greatest value holds, and its row label lists names
	tally      string                 // "series", "nonzero" or "zero": the figure is how many there are
	fallback   *expression.Expression // stands in while the gauge is unknown
	zeroWhen   *expression.Expression // the server lists the series only once used; this shows that it will
	onlyIf     *expression.Expression // it is right only on a page that has this
	unless     *expression.Expression // it is wrong on a page that has this
	onceMoved  *expression.Expression // it is unknown while this is 0
	preferred  string                 // the row that stands for the whole whenever it has observations
	rowLabels  []string               // one for each of the field's By
	quantiles  []reportedSource       // percentiles that the server has worked out itself
	ceiling    float64                // which it reports for anything higher; 0 if there is none
	tracker    func() tracker         // Go code that stands in for the expression
}

type reportedSource struct {
	quantile   float64
	expression expression.Expression
}

// spellings lists the names under which a page may carry a series.
func (e *Engine) spellings(name string) []string {
	if len(e.prefixes) == 0 || !strings.HasPrefix(name, e.prefixes[0]) {
		return []string{name}
	}
	names := make([]string, len(e.prefixes))
	for i, prefix := range e.prefixes {
		names[i] = prefix + name[len(e.prefixes[0]):]
	}
	return names
}

// telltales returns the series by which the engine recognises a page.
func (e *Engine) telltales(l *Layout) []int32 {
	for _, expr := range e.recognise {
		found, _ := findAll(expr.Left, func(t expression.Term) []int32 {
			var selected []int32
			for _, name := range e.spellings(t.Name) {
				for _, i := range l.byName[name] {
					if selects(t, l.series[i]) {
						selected = append(selected, i)
					}
				}
			}
			return selected
		})
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// findAll returns the series of every term, and the term of each; nothing if a required term has none.
func findAll(terms []expression.Term, find func(expression.Term) []int32) (series []int32, of []*expression.Term) {
	for i := range terms {
		found := find(terms[i])
		if len(found) == 0 && !terms[i].Optional {
			return nil, nil
		}
		for _, at := range found {
			series, of = append(series, at), append(of, &terms[i])
		}
	}
	return series, of
}

// selects reports whether a series of a term's name belongs to the term.
func selects(t expression.Term, s Series) bool {
	return t.Matches(s.label) && (t.Label == "" || !isUnknown(s.labelNumber(t.Label)))
}
