package model

import (
	"slices"
	"time"
)

// TimeMark is a moment that the user has named, such as a deploy.
type TimeMark struct {
	Time time.Time
	Text string
	// SilenceUntil is when the alerts that are held back from Time on may go again. It is zero for a mark that holds none back.
	SilenceUntil time.Time
}

// Silences reports whether the mark holds alerts back at a time.
func (m TimeMark) Silences(at time.Time) bool { return !at.Before(m.Time) && at.Before(m.SilenceUntil) }

// Summary tells the mark in words, without its time.
func (m TimeMark) Summary() string {
	if m.SilenceUntil.IsZero() {
		return m.Text
	}
	return m.Text + " (alerts held back for " + FormatSpan(m.SilenceUntil.Sub(m.Time).Round(time.Second)) + ")"
}

// WithMarks returns some events, which are oldest first, with one more for each mark.
func WithMarks(events []Event, marks []TimeMark) []Event {
	if len(marks) == 0 {
		return events
	}
	all := slices.Clone(events)
	for _, m := range marks {
		all = append(all, Event{Time: m.Time, Kind: Marked, Cause: m.Summary()})
	}
	slices.SortStableFunc(all, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return all
}
