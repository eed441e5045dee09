// Package truth compares findings with faults that are known, because someone caused or simulated them.
package truth

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// Fault is one cause of trouble on one instance.
type Fault struct {
	Cause, Instance string
	From, To        time.Time
}

// Read reads a header, and then a row of from_ms, to_ms, instance and cause for each fault.
func Read(path string) (faults []Fault, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for i, row := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		var f Fault
		var from, to int64
		if _, err := fmt.Sscan(row, &from, &to, &f.Instance, &f.Cause); err != nil {
			return nil, fmt.Errorf("%s:%d: want from_ms, to_ms, instance and cause: %w", path, i+2, err)
		}
		f.From, f.To = time.UnixMilli(from), time.UnixMilli(to)
		faults = append(faults, f)
	}
	return faults, nil
}

// Log collects warnings and critical findings as they fire and clear.
type Log []diagnose.Change

// Note suits diagnose.Options.OnChange. It names an instance by its target.
func (l *Log) Note(c diagnose.Change) {
	c.Instance, _, _ = strings.Cut(c.Instance, "#")
	if c.Severity != model.SeverityInfo {
		*l = append(*l, c)
	}
}

// Outcome is how one fault was told.
type Outcome struct {
	Fired   time.Time // zero if it was missed
	Cleared time.Time // for the last time; zero if it never was
	Repeats int       // times that it fired again after clearing
}

// covers reports whether a finding came on the fault's instance while it lasted. Grace is how long its effects may still show.
func (f Fault) covers(c diagnose.Change, grace time.Duration) bool {
	return c.Instance == f.Instance && c.Episode.Fired.After(f.From) && c.Episode.Fired.Before(f.To.Add(grace))
}

// Outcome looks for a fault's cause on its instance.
func (l Log) Outcome(f Fault, grace time.Duration) (o Outcome) {
	for _, c := range l {
		switch {
		case c.ID != f.Cause || !f.covers(c, grace):
		case !c.Firing:
			o.Cleared = c.At
		case o.Fired.IsZero():
			o.Fired = c.At
		case !o.Cleared.IsZero():
			o.Cleared = time.Time{}
			o.Repeats++
		}
	}
	return o
}

// FalseAlarms returns the firings that no fault explains. A queue whose cause has not shown yet is no wrong cause.
func (l Log) FalseAlarms(faults []Fault, grace time.Duration) (alarms Log) {
	for _, c := range l {
		explains := func(f Fault) bool { return f.covers(c, grace) && (c.ID == f.Cause || c.ID == findingid.Overloaded) }
		if c.Firing && !slices.ContainsFunc(faults, explains) {
			alarms = append(alarms, c)
		}
	}
	return alarms
}
