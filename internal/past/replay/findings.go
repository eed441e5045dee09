package replay

import (
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// SetChecks adds the user's objectives and rules to what is looked for. It must come before any question.
func (p *Player) SetChecks(objectives []model.Objective, alerts []diagnose.Alert) {
	p.checks = diagnose.Options{Objectives: objectives, Alerts: alerts}
}

type findingKey struct {
	instance, id string
	since        int64
}

func keyOf(e model.Event) findingKey { return findingKey{e.Instance, e.Finding, e.Began().UnixMilli()} }

// cutOff ends the findings that were open when a run of the recorder ended.
func cutOff(recorded []model.Event, seams []seam) (ends []model.Event) {
	const shortestStop = 5 * time.Second // a shorter pause is a slow scrape
	cleared := map[findingKey]bool{}
	for _, e := range slices.Backward(recorded) {
		if e.Kind == model.Cleared {
			cleared[keyOf(e)] = true
		}
		if e.Kind != model.Found || cleared[keyOf(e)] {
			continue
		}
		if i := slices.IndexFunc(seams, func(s seam) bool { return !s.paused.Before(e.Time) && s.resumed.Sub(s.paused) > shortestStop }); i >= 0 {
			e.Kind, e.Cause = model.Cleared, e.Finding+", as the recording stopped"
			e.Time, e.Lasted = seams[i].paused, seams[i].paused.Sub(e.Began())
			ends = append(ends, e)
		}
	}
	return ends
}

// backdate gives the findings that began before a stretch the starts that were recorded.
func backdate(snap *model.Snapshot, events []model.Event, loadedFrom time.Time) {
	if len(snap.Findings) == 0 {
		return
	}
	began := map[findingKey]time.Time{}
	for _, e := range events {
		k := findingKey{instance: e.Instance, id: e.Finding}
		if e.Kind == model.Found && e.Began().Before(loadedFrom) {
			began[k] = e.Began()
		} else if e.Kind == model.Cleared && !e.Time.After(snap.Time) {
			delete(began, k)
		}
	}
	for _, in := range snap.Instances {
		began[findingKey{instance: in.ID, id: "down"}] = in.Since
	}
	for i, f := range snap.Findings {
		if since, ok := began[findingKey{instance: f.Instance, id: f.ID}]; ok && since.Before(f.Since) {
			snap.Findings[i].Since = since
		}
	}
	snap.SetFindings(snap.Findings, true)
}
