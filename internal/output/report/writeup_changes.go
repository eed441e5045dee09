package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/incident"
	"github.com/llmtop/llmtop/model"
)

// This file says what changed just before an incident.

const (
	// A change of traffic takes about this long to become a queue.
	onsetLead = 10 * time.Second
	// Traffic at the onset is that of this span. The baseline before it must be at least the shortest.
	onsetSpan, shortestBaseline = 30 * time.Second, 10 * time.Second
	// For this long after an incident, what piled up in it still passes for traffic.
	aftermath = 30 * time.Second
	// A figure has changed if it is this many times what it was, or the reverse, over at least so many requests.
	notableChange, fewestRequests = 1.5, 15
	mostChangesOfFleet            = 3
)

// changesBefore has at least one phrase.
func (s *Summary) changesBefore(in model.Incident) []string {
	var changes []string
	for _, e := range slices.Backward(s.Events) {
		if changesFleet(e) && !e.Time.After(in.Since) && len(changes) < mostChangesOfFleet {
			changes = slices.Insert(changes, 0, fmt.Sprintf("%s %s at %s", e.Instance, e.Summary(), s.clock(e.Time)))
		}
	}
	marks := slices.DeleteFunc(slices.Clone(s.Marks), func(m model.TimeMark) bool { return m.Time.After(in.Since) })
	for _, m := range marks[max(len(marks)-mostChangesOfFleet, 0):] {
		changes = append(changes, fmt.Sprintf("marked %q at %s", m.Text, s.clock(m.Time)))
	}
	if p := s.previous; p != nil {
		changes = append(changes, fmt.Sprintf("incident %s (%s) cleared at %s", p.ID, p.Cause.ID, s.clock(p.Until)))
	}
	return append(changes, s.trafficChanges(in)...)
}

func changesFleet(e model.Event) bool {
	return e.Kind == model.Restart || e.Kind == model.Joined || e.Kind == model.Left
}

// baselineOf is the time before an incident's onset, and after the incident before it.
func (s *Summary) baselineOf(in model.Incident) (baseline model.Stretch, exists bool) {
	baseline = model.Stretch{From: s.From, To: in.Since.Add(-onsetLead)}
	if incident.IsBreakdown(in) {
		baseline.To = in.Since
	}
	if s.previous != nil {
		baseline.From = s.clamp(s.previous.Until.Add(aftermath))
	}
	return baseline, baseline.To.Sub(baseline.From) >= shortestBaseline
}

func (s *Summary) trafficChanges(in model.Incident) (changes []string) {
	baseline, _ := s.baselineOf(in)
	onset := model.Stretch{From: in.Since, To: s.clamp(in.Since.Add(onsetSpan))}
	if incident.IsBreakdown(in) { // what a broken server counts is an effect
		onset = model.Stretch{From: in.Since.Add(-onsetSpan), To: in.Since}
		baseline.To = onset.From
	}
	if baseline.To.Sub(baseline.From) < shortestBaseline {
		return []string{"too little calm time is recorded to compare the traffic"}
	}
	column := s.catalog.MustColumn
	ended := column("requests_per_second.total")
	watched := []struct {
		name, per string
		column    model.Column
	}{
		{name: "arrivals", per: "/s", column: column("arrivals_per_second")},
		{name: "mean prompts", per: " tokens", column: column("input_length.mean")},
		{name: "mean answers", per: " tokens", column: column("output_length.mean")},
	}
	columns := []model.Column{ended}
	for _, w := range watched {
		columns = append(columns, w.column)
	}
	before, after := s.figuresOf(in.Instances, baseline, columns), s.figuresOf(in.Instances, onset, columns)
	var steady []string
	for i, w := range watched {
		was, is := before.Value(w.column), after.Value(w.column)
		requests := min(before.Value(ended).Number, after.Value(ended).Number)
		if isRate := i == 0; isRate { // a rise from nothing counts
			requests = max(before.Value(ended).Number, after.Value(ended).Number)
		}
		if was.Status != model.Known || is.Status != model.Known || requests < fewestRequests {
			continue
		}
		span := fmt.Sprintf("from %s to %s%s", model.Count.Format(was.Number), model.Count.Format(is.Number), w.per)
		switch {
		case is.Number > was.Number*notableChange:
			changes = append(changes, w.name+" rose "+span)
		case was.Number > is.Number*notableChange:
			changes = append(changes, w.name+" fell "+span)
		default:
			steady = append(steady, w.name)
		}
	}
	if len(steady) > 0 {
		changes = append(changes, "little change in "+strings.Join(steady, ", "))
	}
	if len(changes) == 0 {
		return []string{"too few requests to compare the traffic"}
	}
	return changes
}
