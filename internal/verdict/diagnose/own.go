package diagnose

import (
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// ownView is what the user's objectives and rules see at one examination.
type ownView struct {
	model.Snapshot
	silent    map[string]bool // by instance
	isHolding bool            // some instance is taken to be holding requests now
}

// ownSigns applies the user's checks, over the windows that screens have by default.
func (s *Store) ownSigns(at time.Time) (signs []sign) {
	if len(s.ownColumns) == 0 {
		return nil
	}
	q := model.Question{At: at, Columns: s.ownColumns}
	q.Silences = s.silencesFor(q)
	view := ownView{Snapshot: s.Store.Snapshot(q), silent: map[string]bool{}}
	q.Objectives = s.options.Objectives
	s.Judge(&view.Snapshot, q)
	isOfRule := func(f model.Finding) bool { return findingid.IsAlert(f.ID) }
	view.SetFindings(slices.DeleteFunc(s.tracker.findingsAt(at), isOfRule), true) // for rules such as finding=stalled
	for _, o := range view.Fleet.LeftOut {
		view.silent[o.ID] = !o.Over
	}
	for _, silence := range q.Silences {
		view.isHolding = view.isHolding || (silence.Open && silence.Until.Equal(at))
	}

	s.inertRules = InertRules(s.options.Alerts, s.catalog, &view.Snapshot)
	s.forgetWavering(at)
	for _, alert := range s.options.Alerts {
		signs = append(signs, s.alertSigns(alert, &view)...)
	}
	return append(signs, s.objectiveSigns(&view)...)
}

// RuleTrouble tells of the rules that could not have fired at the last examination. It is empty if there are none.
func (s *Store) RuleTrouble() string { return strings.Join(s.inertRules, "; ") }

// isBlind reports whether an instance's requests, or with no id much of the fleet's, are missing from the figures.
// A finding must not clear then: a hang makes the latencies look better.
func (v *ownView) isBlind(instance string) bool {
	if instance == "" {
		return v.isHolding || (v.Fleet.Available == 0 && len(v.Fleet.LeftOut) > 0)
	}
	return v.silent[instance]
}

// repeated returns the latest sign of an open finding, as if it had been seen again.
func (t *tracker) repeated(k key, at time.Time) sign {
	again := t.watches[k].sign
	again.seen = at
	return again
}
