package diagnose

import (
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// This file is for findings that began before a store did: in an earlier part of a recording, or in an earlier run.

// SameSubject reports whether a recorded finding is of the same cause, instance and card as another.
// The first release's recordings name a card only at the start of the detail.
func SameSubject(recorded, f model.Finding) bool {
	if recorded.ID != f.ID || recorded.Instance != f.Instance {
		return false
	}
	if recorded.GPU != "" || f.GPU == "" {
		return recorded.GPU == f.GPU
	}
	card, _, _ := strings.Cut(f.Detail, ", ")
	return strings.HasPrefix(recorded.Detail, card+", ")
}

// Redate gives a finding another start, with the age that goes with it.
func Redate(f model.Finding, since time.Time) model.Finding {
	earlier := f.Since.Sub(since)
	if earlier == 0 {
		return f
	}
	f.Since = since
	f.Evidence = slices.Clone(f.Evidence)
	for i := range f.Evidence {
		if e := &f.Evidence[i]; isAge(f.ID, e.Name) {
			age := time.Duration(e.Number * float64(time.Second))
			e.Number = max(e.Number+earlier.Seconds(), 0)
			f.Detail = strings.Replace(f.Detail, "for "+ageText(age), "for "+ageText(age+earlier), 1)
		}
	}
	return f
}

func isAge(id, evidence string) bool {
	return slices.ContainsFunc(slices.Concat(stateRules, loadRules), func(r *rule) bool { return r.id == id && r.ageEvidence == evidence })
}

func ageText(age time.Duration) string { return model.FormatSpan(age.Round(time.Second)) }

// Sign is something that a rule sees now. It may be too young to have fired.
type Sign struct {
	model.Finding
	FirstSeen time.Time
}

// Signs returns them as of the latest examination.
func (s *Store) Signs() (signs []Sign) {
	for _, w := range s.tracker.watches {
		signs = append(signs, Sign{Finding: w.Finding, FirstSeen: w.first})
	}
	return signs
}

// Outlook says what has become of a finding that an earlier run left open.
type Outlook int

// The outlooks.
const (
	Undecided Outlook = iota
	FiresAgain
	Over
)

// Outlook takes how long this store has been given samples, and how often.
func (s *Store) Outlook(f model.Finding, watched, interval time.Duration) Outlook {
	if s.tracker.isOpen(keyOf(f)) {
		return FiresAgain
	}
	needed := recentMemory // to see a queue or a stall
	if findingid.RepeatsState(f.ID) {
		needed = 2 * Tick
	}
	if watched < needed+2*interval || s.tracker.watches[keyOf(f)] != nil {
		return Undecided
	}
	if p := s.patients[f.Instance]; p != nil && p.maySoonShow(f.ID) {
		return Undecided
	}
	return Over
}

// maySoonShow covers the rules that hold their sign back while a long prompt would look the same.
func (p *patient) maySoonShow(id string) bool {
	hasNotAnswered := p.State == model.Slow || (p.State == model.Starting && p.Cause == "")
	// A new run does not know that a server had served before, or why it ended.
	isStillOut := (id == findingid.NotReady || id == findingid.CrashLoop || id == findingid.OOMKilled) && p.isOut()
	return hasNotAnswered || isStillOut || (id == findingid.Stalled && p.mayBeStalling())
}

// Interrupt ends every finding and forgets every instance's past, because nothing was recorded for a time.
// No later sample of that tick sets off an examination: some targets have not been heard from yet.
func (s *Store) Interrupt(gap model.Stretch) []model.Episode {
	changes := s.tracker.closeAll(gap.From)
	s.announce(changes)
	clear(s.patients)
	s.pools = pools{}
	clear(s.rounds.due)
	s.examined = gap.To
	clear(s.scrapeLogs)
	clear(s.departures)
	return closedBy(changes)
}

// includes reports whether a finding is built in, or comes from one of the rules. Any objective counts for slo-missed.
func (c Checks) includes(id string) bool {
	if rule, isAlert := findingid.AlertRule(id); isAlert {
		return slices.ContainsFunc(c.Alerts, func(a Alert) bool { return a.text == rule })
	}
	return id != findingid.SLOMissed || len(c.Objectives) > 0
}

// Agree reports whether two sets of checks look for a finding in the same way.
func (c Checks) Agree(other Checks, id string) bool {
	usesObjectives := id == findingid.SLOMissed || findingid.IsOfCapacity(id)
	if usesObjectives && !c.sameObjectives(other) {
		return false
	}
	return c.includes(id) && other.includes(id)
}

// Equal reports whether they are the same objectives and rules.
func (c Checks) Equal(other Checks) bool {
	return c.sameObjectives(other) && slices.EqualFunc(c.Alerts, other.Alerts, func(a, b Alert) bool { return a.text == b.text })
}

func (c Checks) sameObjectives(other Checks) bool {
	return slices.EqualFunc(c.Objectives, other.Objectives, func(a, b model.Objective) bool {
		return a.Within.Field == b.Within.Field && a.Limit == b.Limit && a.Goal == b.Goal
	})
}
