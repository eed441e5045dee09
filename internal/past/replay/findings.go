package replay

import (
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// SetChecks adds the user's objectives and rules to what is looked for. It must come before any question.
func (p *Player) SetChecks(checks diagnose.Checks) { p.checks = diagnose.Options{Checks: checks} }

// Episodes returns the findings that were made while recording.
func (p *Player) Episodes() []model.Episode { return p.source.Episodes() }

// stopEvents tells of the findings that were open when a run of the recorder ended.
func stopEvents(episodes []model.Episode) (events []model.Event) {
	for _, e := range episodes {
		if e.CutShort && diagnose.HasEvents(e.ID) {
			events = append(events, model.Event{
				Time: e.Until, Kind: model.Cleared, Instance: e.Instance, GPU: e.GPU, Finding: e.ID, Severity: e.Severity,
				Cause: e.ID + ", as the recording stopped", Lasted: e.Until.Sub(e.Since),
			})
		}
	}
	return events
}

// backdate gives the findings that began before a stretch the starts that were recorded.
func backdate(snap *model.Snapshot, episodes []model.Episode, loadedFrom time.Time) {
	for i := range snap.Findings {
		f := &snap.Findings[i]
		for _, e := range episodes {
			stillOpen := e.Until.IsZero() || e.Until.After(snap.Time)
			if stillOpen && e.Since.Before(loadedFrom) && diagnose.SameSubject(e.Finding, *f) {
				f.Since = earlier(f.Since, e.Since)
			}
		}
		for _, in := range snap.Instances {
			if f.ID == findingid.Down && f.Instance == in.ID {
				f.Since = earlier(f.Since, in.Since)
			}
		}
	}
	snap.SetFindings(snap.Findings, true)
}
