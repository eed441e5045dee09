package model

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
)

// Severity says how urgent a finding is.
type Severity string

// The severities.
const (
	SeverityInfo     Severity = "info"
	SeverityWarning  Severity = "warning"
	SeverityCritical Severity = "critical"
)

// Rank rises with urgency. It is 0 for no severity.
func (s Severity) Rank() int {
	return 1 + slices.Index([]Severity{SeverityInfo, SeverityWarning, SeverityCritical}, s)
}

// Finding is a cause of trouble that the figures show.
type Finding struct {
	ID       string // such as kv-exhausted; for a rule of the user's, alert:RULE
	Severity Severity
	Instance string // its id; that of an exporter's target; OfModel(name); or empty for the whole fleet
	GPU      string // the id of the card that it is about, if any
	Since    time.Time
	Title    string // the cause in a few words, the same for every instance that has it
	Detail   string // its figures, in words
	Evidence []Evidence
	Advice   string
}

// OfModel stands for an instance's id in a finding about all the replicas of a model. Those that name no model are the fleet.
func OfModel(name string) string {
	if name == "" {
		return ""
	}
	return modelPrefix + name
}

const modelPrefix = "model="

// Episode is one finding on an instance or a card, from its start to its end.
// Live, replay and report all have theirs from the rules that found it.
type Episode struct {
	Finding           // as it read at its worst
	Fired   time.Time // when it had lasted long enough to be told
	Until   time.Time // when it cleared; zero while it is open

	// CutShort says that the recording stopped while it was open. Until is then when.
	CutShort bool
}

// IsOpenAt reports whether the finding had fired by a time, and had not cleared.
func (e Episode) IsOpenAt(at time.Time) bool {
	isLastSeen := e.CutShort && e.Until.Equal(at)
	return !e.Fired.After(at) && (e.Until.IsZero() || e.Until.After(at) || isLastSeen)
}

// Evidence is one figure behind a finding, in its base unit.
type Evidence struct {
	Name   string
	Number float64
	Unit   Unit
}

// Summary tells the finding in one line, without its instance and time.
func (f Finding) Summary() string {
	if f.Detail == "" {
		return f.Title
	}
	return f.Title + ": " + f.Detail
}

// compareFindings puts the worst first, then causes before effects, then the oldest.
func compareFindings(a, b Finding) int {
	// The user's objectives and rules tell of an effect, and not of its cause.
	isEffect := func(f Finding) float64 { return oneIf(findingid.IsEffect(f.ID)) }
	return cmp.Or(
		cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
		cmp.Compare(isEffect(a), isEffect(b)),
		a.Since.Compare(b.Since),
		cmp.Compare(a.Instance, b.Instance),
		cmp.Compare(a.ID, b.ID),
		cmp.Compare(a.GPU, b.GPU),
	)
}

// SetFindings gives a snapshot those findings that concern its scope: the worst first, then causes, then the oldest.
func (s *Snapshot) SetFindings(findings []Finding, wholeFleet bool) {
	s.Findings = nil
	if len(findings) == 0 {
		return
	}
	instances := make(map[string]*Instance, len(s.Instances))
	models := map[string]bool{}
	for i := range s.Instances {
		in := &s.Instances[i]
		in.Finding = nil
		instances[in.ID] = in
		models[in.Model] = true
	}
	inScope := func(f Finding) bool {
		isItsGPU := func(d Device) bool { return d.ID == f.GPU }
		name, isOfModel := strings.CutPrefix(f.Instance, modelPrefix)
		return wholeFleet || instances[f.Instance] != nil || (isOfModel && models[name]) || slices.ContainsFunc(s.GPUs, isItsGPU)
	}
	s.Findings = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return !inScope(f) })
	slices.SortFunc(s.Findings, compareFindings)
	for i := range s.Findings {
		if in := instances[s.Findings[i].Instance]; in != nil && in.Finding == nil {
			in.Finding = &s.Findings[i]
		}
	}
}
