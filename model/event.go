package model

import (
	"slices"
	"time"
)

// EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	Restart  EventKind = "restart"
	Outage   EventKind = "outage" // it went into a state other than up, or from one of those to another
	Recovery EventKind = "recovery"
	Joined   EventKind = "joined"
	Left     EventKind = "left"
	Found    EventKind = "finding"
	Cleared  EventKind = "cleared"
)

// Event is something that happened to an instance, to an exporter, or to a GPU that left its page.
type Event struct {
	Time     time.Time
	Kind     EventKind
	Instance string // its id; an exporter's target's id
	State    State  // the one that an outage brought, or that a recovery ended
	Cause    string
	Lasted   time.Duration // the outage, for a recovery; so far, for a finding
	Undoes   int           // how many restarts before this turned out to be several processes answering in turn
	Finding  string        // the id of the one that was found or has cleared
	GPU      string        // the id of the card that the finding is about, if any
	Severity Severity
	Advice   string
}

// Began is when the outage or the finding that the event tells of began.
func (e Event) Began() time.Time { return e.Time.Add(-e.Lasted) }

// Summary tells the event in words, without its time and instance.
func (e Event) Summary() string {
	switch e.Kind {
	case Restart:
		return "restarted"
	case Outage:
		return string(e.State) + ": " + e.Cause
	case Recovery:
		return "up again after " + FormatSpan(e.Lasted) + " " + string(e.State)
	case Left, Found:
		return e.Cause
	case Cleared:
		return "cleared after " + FormatSpan(e.Lasted) + ": " + e.Cause
	}
	return "appeared"
}

// Confirmed sorts events by time, and drops the restarts that turned out to be several processes answering in turn.
func Confirmed(events []Event) []Event {
	var kept []Event
	undone := map[string]int{}
	for _, e := range slices.Backward(events) {
		if e.Kind == Restart && undone[e.Instance] > 0 {
			undone[e.Instance]--
			continue
		}
		undone[e.Instance] += e.Undoes
		kept = append(kept, e)
	}
	slices.Reverse(kept)
	slices.SortStableFunc(kept, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return kept
}

// CountRestarts counts the confirmed restarts among some events, by instance.
func CountRestarts(events []Event) map[string]int {
	counts := map[string]int{}
	for _, e := range Confirmed(events) {
		if e.Kind == Restart {
			counts[e.Instance]++
		}
	}
	return counts
}

const mostEvents = 10_000

// Events returns what has happened, in the order in which it was noticed, from the one of this number on.
// Only the latest are kept. Next is the number to give for those that are still to come.
func (s *Store) Events(from int) (events []Event, next int) {
	return slices.Clone(s.events[min(max(from-s.eventsDropped, 0), len(s.events)):]), s.eventsDropped + len(s.events)
}

// Note adds an event.
func (s *Store) Note(e Event) {
	if s.events = append(s.events, e); len(s.events) > mostEvents {
		s.events, s.eventsDropped = s.events[1:], s.eventsDropped+1
	}
}

// noteChange turns a change of an instance's status into events.
func (s *Store) noteChange(in *instance, was, now *status, at int64) {
	t := in.target
	event := Event{Time: time.UnixMilli(at), Instance: in.id, State: now.state, Cause: now.cause}
	note := func(kind EventKind) {
		event.Kind = kind
		s.Note(event)
	}
	if in.subject != instanceSubject {
		event.Instance = t.ID
		switch {
		case now.state == gone && in.subject == gpuSubject:
			event.State, event.Cause = Down, "stopped listing "+in.plan.suffix
			note(Left)
			return
		case now.state.hidden() && was.cause == "", now.state == gone, t.noted == at, t.served() > 0:
			return // the exporter as a whole has one event
		}
		t.noted = at
	}
	wasOut := was.cause != ""
	switch {
	case now.state == was.state:
	case now.state == Removed && in.subject == instanceSubject:
		event.State, event.Cause = "", "is no longer among the targets"
		note(Left)
	case in.subject == instanceSubject && (was.state == Removed || was.state == "" && at-s.began > 5e3 && in.plan == nil):
		note(Joined)
	case now.state == gone && was.shape != nil:
		event.State, event.Cause = "", "is no longer listed by its server"
		note(Left)
	case now.state == gone:
	case now.cause != "":
		if event.Undoes = max(was.restarts-now.restarts, 0); !wasOut {
			in.outageBegan = at
		}
		note(Outage)
	case wasOut:
		event.State, event.Lasted = was.state, milliseconds(at-in.outageBegan)
		note(Recovery)
	case now.state == Up && in.subject == instanceSubject && t.pages > 1 && was.state != Starting:
		note(Joined)
	}
	if now.restarts > was.restarts {
		event.State, event.Cause, event.Lasted = "", "", 0
		note(Restart)
	}
}
