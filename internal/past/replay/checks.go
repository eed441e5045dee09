package replay

import (
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// SetChecks gives objectives, or rules, in the place of those that the recording ran with. It must come before any question.
func (p *Player) SetChecks(given diagnose.Checks) { p.given = given }

// checksAt returns those in force at a time. Each run of the recorder can have had its own.
func (p *Player) checksAt(at time.Time) diagnose.Checks {
	checks := p.source.Checks(p.runStart(at))
	if len(p.given.Objectives) > 0 {
		checks.Objectives = p.given.Objectives
	}
	if len(p.given.Alerts) > 0 {
		checks.Alerts = p.given.Alerts
	}
	return checks
}

// Objectives returns the latest that are in force at any time of a range.
func (p *Player) Objectives(from, to time.Time) (latest []model.Objective) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, at := range p.runStarts(from, to) {
		if objectives := p.checksAt(at).Objectives; len(objectives) > 0 {
			latest = objectives
		}
	}
	return latest
}

// wouldFind reports whether the checks in force look for a finding as the recording's did at a time.
func (p *Player) wouldFind(id string, at time.Time) bool {
	if findingid.IsOfCapacity(id) && p.amend != nil { // the batch limits may be others
		return false
	}
	usesChecks := findingid.IsEffect(id) || findingid.IsOfCapacity(id)
	return !usesChecks || p.checksAt(at).Agree(p.source.Checks(at), id)
}

// hasOtherChecks reports whether any part of a range was recorded with other checks than those in force.
func (p *Player) hasOtherChecks(from, to time.Time) bool {
	if p.amend != nil {
		return true
	}
	for _, at := range p.runStarts(from, to) {
		if !p.checksAt(at).Equal(p.source.Checks(at)) {
			return true
		}
	}
	return false
}
