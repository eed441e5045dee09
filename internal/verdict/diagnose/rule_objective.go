package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var sloMissedRule = rule{
	id:          findingid.SLOMissed,
	severity:    warning,
	firesAfter:  4 * time.Second,
	clearsAfter: 10 * time.Second,
	worstBy:     lowestShare,
}

// A server that just meets its goal misses it in half of all windows. To fire, the misses must be beyond such chance.
const (
	fewestMisses = 3
	missSigmas   = 2.5
)

func lowestShare(f model.Finding) float64 {
	least := 1.0
	for _, e := range f.Evidence {
		if e.Unit == model.Share {
			least = min(least, e.Number)
		}
	}
	return -least
}

func (s *Store) objectiveSigns(view *ownView) (signs []sign) {
	check := func(instance string, attainments []model.Attainment) {
		k := key{id: findingid.SLOMissed, instance: instance}
		open := s.tracker.isOpen(k)
		f := objectivesMissed(attainments, open)
		switch {
		case f != nil:
			signs = append(signs, sloMissedRule.sign(f, instance, view.Time))
		case open && len(attainments) > 0 && view.isBlind(instance):
			signs = append(signs, s.tracker.repeated(k, view.Time))
		}
	}
	for i := range view.Instances {
		check(view.Instances[i].ID, view.Instances[i].Objectives)
	}
	// The fleet's miss fires only where no instance has enough requests to show it. Once open, it stays until it is over.
	isOpen := s.tracker.isOpen(key{id: findingid.SLOMissed})
	if isOpen || (len(signs) == 0 && len(view.Instances) > 1) {
		check("", view.Fleet.Objectives)
	}
	return signs
}

// UnconfirmedMiss tells of objectives that the fleet misses at the end of a check, too briefly for a finding to have fired.
func UnconfirmedMiss(snap *model.Snapshot) []model.Finding {
	f := objectivesMissed(snap.Fleet.Objectives, false)
	if f == nil || slices.ContainsFunc(snap.Findings, func(f model.Finding) bool { return f.ID == findingid.SLOMissed }) {
		return nil
	}
	f.Since = snap.Time
	return []model.Finding{sloMissedRule.sign(f, "", snap.Time).Finding}
}

func objectivesMissed(attainments []model.Attainment, open bool) *model.Finding {
	f := model.Finding{
		Title:  "Objective missed",
		Advice: "Another finding may name the cause; if there is none, the objective asks for more than this load allows.",
	}
	var details []string
	for _, a := range attainments {
		o, share, count := a.Objective, a.Now, a.Count+a.Held
		if a.Outcome != model.Missed || share.Lifetime {
			continue
		}
		misses, allowed := count*(1-share.Number), count*(1-o.Goal)
		if !open {
			allowed = max(allowed+missSigmas*math.Sqrt(allowed*o.Goal), fewestMisses-0.5)
		}
		if misses <= allowed {
			continue
		}
		detail := fmt.Sprintf("%s for %s of %s (goal %s)", o, share.FormatAttained(), model.Count.Format(count), model.FormatGoal(o.Goal))
		add(&f, o.Within.Name(), share.Number, model.Share)
		add(&f, o.Within.Field.Name+".count", a.Count, model.Count)
		if a.Held > 0 {
			detail += ", about " + model.Count.Format(a.Held) + " of them unanswered"
			add(&f, o.Within.Field.Name+".held", a.Held, model.Count)
		}
		details = append(details, detail)
	}
	if len(details) == 0 {
		return nil
	}
	f.Detail = strings.Join(details, "; ")
	return &f
}
