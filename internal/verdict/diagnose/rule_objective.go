package diagnose

import (
	"fmt"
	"math"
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

func (s *Store) objectiveSigns(snap *model.Snapshot) (signs []sign) {
	check := func(instance string, figures model.Figures) {
		open := s.tracker.isOpen(key{id: findingid.SLOMissed, instance: instance})
		if f := objectivesMissed(s.options.Objectives, figures, open); f != nil {
			signs = append(signs, sloMissedRule.sign(f, instance, snap.Time))
		}
	}
	for i := range snap.Instances {
		check(snap.Instances[i].ID, snap.Instances[i].Figures)
	}
	// The fleet's miss is told only where no instance has enough requests to show it.
	if len(signs) == 0 && len(snap.Instances) > 1 {
		check("", snap.Fleet.Figures)
	}
	return signs
}

func objectivesMissed(objectives []model.Objective, figures model.Figures, open bool) *model.Finding {
	f := model.Finding{
		Title:  "Objective missed",
		Advice: "Another finding may name the cause; if there is none, the objective asks for more than this load allows.",
	}
	var details []string
	for _, o := range objectives {
		share, count := o.Attained(figures)
		if share.Status != model.Known || share.Lifetime {
			continue
		}
		misses, allowed := count*(1-share.Number), count*(1-o.Goal)
		if !open {
			allowed = max(allowed+missSigmas*math.Sqrt(allowed*o.Goal), fewestMisses-0.5)
		}
		if misses > allowed {
			details = append(details, fmt.Sprintf("%s for %s of %s (goal %s)",
				o, share.FormatAttained(), model.Count.Format(count), model.FormatGoal(o.Goal)))
			add(&f, o.Within.Name(), share.Number, model.Share)
			add(&f, o.Within.Field.Name+".count", count, model.Count)
		}
	}
	if len(details) == 0 {
		return nil
	}
	f.Detail = strings.Join(details, "; ")
	return &f
}
