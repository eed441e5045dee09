package diagnose

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

// Alert is a rule of the user's.
type Alert struct {
	text    string
	filter  model.Filter
	hold    time.Duration
	ofFleet bool
}

var (
	alertParts   = regexp.MustCompile(`(?s)^(?:(fleet)(?:\s*:\s*|\s+))?(.*?)(?:\s+for(?:\s+(.*))?)?$`)
	errAlertForm = errors.New("write a comparison and how long it must hold, as in 'ttft.p95 > 2s for 1m'")
)

// ParseAlert reads a rule such as "ttft.p95 > 2s for 1m", or "fleet: waiting > 100" for the fleet's totals.
func ParseAlert(catalog *model.Catalog, text string) (Alert, error) {
	text = strings.Join(strings.Fields(text), " ")
	parts := alertParts.FindStringSubmatch(text)
	a := Alert{text: model.Printable(text), ofFleet: parts[1] != ""}
	var err error
	if a.filter, err = catalog.Filter(parts[2]); err != nil {
		return a, err
	}
	// A stray word would be looked for in instances' names, and the rule would never fire.
	if !a.filter.OnlyCompares() {
		return a, errAlertForm
	}
	if parts[3] != "" || strings.HasSuffix(text, " for") {
		if a.hold, err = time.ParseDuration(parts[3]); err != nil || a.hold < 0 {
			return a, fmt.Errorf("%q is no duration; write one such as 30s or 5m", parts[3])
		}
	}
	return a, nil
}

// String is the rule as it was written.
func (a Alert) String() string { return a.text }

// Outlasts reports whether the rule must hold for too long to fire within a span.
func (a Alert) Outlasts(span time.Duration) bool { return a.hold >= span }

// ownSigns checks the user's objectives and alerts, over the windows that screens have by default.
func (s *Store) ownSigns(at time.Time) (signs []sign) {
	var columns []model.Column
	for _, o := range s.options.Objectives {
		columns = append(columns, o.Within)
	}
	for _, a := range s.options.Alerts {
		columns = append(columns, a.filter.Columns()...)
	}
	if len(columns) == 0 {
		return nil
	}
	snap := s.Store.Snapshot(model.Question{At: at, Columns: columns})
	fleet := model.Instance{State: model.Up, Figures: snap.Fleet.Figures}
	for _, a := range s.options.Alerts {
		subjects := snap.Instances
		if a.ofFleet {
			subjects = []model.Instance{fleet}
		}
		for _, in := range a.filter.Apply(subjects) {
			signs = append(signs, sign{Finding: a.finding(&in), timing: timing{a.hold, min(a.hold, 10*second)}, seen: at})
		}
	}
	subjects := snap.Instances
	if len(subjects) > 1 {
		subjects = append(slices.Clip(subjects), fleet)
	}
	missed := false
	for i := range subjects {
		// The fleet's is told only where no instance has enough requests to show it.
		if f := s.objectivesMissed(&subjects[i]); f != nil && (f.Instance != "" || !missed) {
			signs, missed = append(signs, sign{Finding: *f, timing: timing{4 * second, 10 * second}, seen: at}), true
		}
	}
	return signs
}

func (a Alert) finding(in *model.Instance) model.Finding {
	f := model.Finding{ID: "alert:" + a.text, Severity: warning, Instance: in.ID, Title: a.text, Advice: "This is a rule of your own."}
	var figures []string
	for _, column := range a.filter.Columns() {
		if figures = append(figures, column.Name()+" is "+column.Text(in)); column.Field != nil {
			add(&f, column.Name(), in.Value(column).Number, column.Unit())
		}
	}
	f.Detail = strings.Join(figures, ", ")
	return f
}

func (s *Store) objectivesMissed(in *model.Instance) *model.Finding {
	const fewestMisses, sigmas = 3, 2.5
	f := model.Finding{
		ID: "slo-missed", Severity: warning, Instance: in.ID, Title: "Objective missed",
		Advice: "Another finding may name the cause; if there is none, the objective asks for more than this load allows.",
	}
	var details []string
	for _, o := range s.options.Objectives {
		share, count := o.Attained(in.Figures)
		misses, allowed := count*(1-share.Number), count*(1-o.Goal)
		// A server that just meets its goal misses it in half of all windows.
		if !s.tracker.isOpen(key{id: f.ID, instance: in.ID}) {
			allowed = max(allowed+sigmas*math.Sqrt(allowed*o.Goal), fewestMisses-0.5)
		}
		if share.Status == model.Known && !share.Lifetime && misses > allowed {
			details = append(details, fmt.Sprintf("%s for %s of %s (goal %s)", o, share.FormatAttained(), model.Count.Format(count), model.FormatGoal(o.Goal)))
			add(&f, o.Within.Name(), share.Number, model.Share)
			add(&f, o.Within.Field.Name+".count", count, model.Count)
		}
	}
	if f.Detail = strings.Join(details, "; "); f.Detail == "" {
		return nil
	}
	return &f
}
