package expose

import (
	"regexp"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// Source answers questions from any goroutine.
type Source interface {
	Now() time.Time
	Snapshot(model.Question) model.Snapshot
}

// Options say what the page holds.
type Options struct {
	Catalog     *model.Catalog
	Objectives  []model.Objective
	Percentiles model.Percentiles
	Version     string
	IsSilenced  func() bool // whether alerts are held back for planned work; it may be nil
}

// window is also that of rates, so that scrapes up to that far apart miss no burst.
const window = model.DefaultWindow

// page turns a snapshot into series.
type page struct {
	version    string
	isSilenced func() bool
	figures    []figure
	question   model.Question
}

func newPage(o Options) *page {
	p := &page{
		version:    o.Version,
		isSilenced: o.IsSilenced,
		question: model.Question{
			Window: window, RateWindow: window, WindowOnly: true,
			Percentiles: o.Percentiles, GroupBy: o.Catalog.MustColumn("model"),
		},
	}
	for _, objective := range o.Objectives {
		isSame := func(other model.Objective) bool { return objectiveLabels(other) == objectiveLabels(objective) }
		if !slices.ContainsFunc(p.question.Objectives, isSame) {
			p.question.Objectives = append(p.question.Objectives, objective)
		}
	}
	for _, name := range mainFields {
		f := newFigure(o.Catalog, name)
		p.figures = append(p.figures, f)
		p.question.Columns = append(p.question.Columns, f.series[0].column)
	}
	return p
}

// scope is an instance, a model or the fleet.
type scope struct {
	labels     labels
	figures    model.Figures
	objectives []model.Attainment
}

// write has families of their own for models and the fleet, because percentiles and load cannot be added up afterwards.
func (p *page) write(snap *model.Snapshot, likelySize int) []byte {
	w := &writer{text: make([]byte, 0, likelySize+likelySize/16)}
	if snap.Simulated {
		w.common = w.common.with("simulated", "true")
	}
	var instances, models []scope
	for i := range snap.Instances {
		in := &snap.Instances[i]
		named := labels("").with("instance", in.ID).with("model", in.Model)
		instances = append(instances, scope{labels: named, figures: in.Figures, objectives: in.Objectives})
	}
	for _, g := range snap.Groups {
		if g.Value != "" {
			models = append(models, scope{labels: labels("").with("model", g.Value), figures: g.Figures, objectives: g.Objectives})
		}
	}

	w.family("build_info", gauge, "The version of llmtop.")
	w.series(1, labels("").with("version", p.version), "")
	w.family("silenced", gauge, "1 while llmtop holds its alerts back for planned work, else 0.")
	w.series(oneIf(p.isSilenced != nil && p.isSilenced()), "", "")
	writeFindings(w, snap.Findings)
	writeStates(w, snap, instances)
	p.writeScopes(w, "", instances)
	p.writeScopes(w, "model_", models)
	p.writeScopes(w, "fleet_", []scope{{figures: snap.Fleet.Figures, objectives: snap.Fleet.Objectives}})
	return w.text
}

func writeFindings(w *writer, findings []model.Finding) {
	w.family("finding", gauge, "1 while a finding fires. It has no series otherwise.")
	seen := map[labels]bool{}
	counts := map[model.Severity]float64{}
	for _, f := range findings {
		l := labels("").with("id", f.ID).with("severity", string(f.Severity)).with("instance", f.Instance).with("gpu", f.GPU)
		if !seen[l] {
			seen[l] = true
			counts[f.Severity]++
			w.series(1, l, "")
		}
	}
	w.family("fleet_findings", gauge, "Findings that fire now.")
	for _, severity := range []model.Severity{model.SeverityCritical, model.SeverityWarning, model.SeverityInfo} {
		w.series(counts[severity], labels("").with("severity", string(severity)), "")
	}
}

func writeStates(w *writer, snap *model.Snapshot, instances []scope) {
	w.family("instance_info", gauge, "An instance's engine, role, host and state, and its target's labels.")
	for i := range snap.Instances {
		in := &snap.Instances[i]
		about := labels("").with("name", in.Name).with("engine", in.Engine).with("role", in.Role).with("host", in.Host())
		w.series(1, instances[i].labels, about.with("state", string(in.State))+usersLabels(in.Labels()))
	}
	w.family("up", gauge, "1 if the instance's state is up, else 0. One that hangs can be up.")
	for i := range snap.Instances {
		w.series(oneIf(snap.Instances[i].State == model.Up), instances[i].labels, "")
	}
	w.family("fleet_instances", gauge, "Instances that are watched, in any state.")
	w.series(float64(snap.Fleet.Instances), "", "")
}

var unfitForLabel = regexp.MustCompile(`[^A-Za-z0-9_]`)

// usersLabels have a prefix, as those of kube-state-metrics do. Of two names that become one, the first is kept.
func usersLabels(all model.Labels) (l labels) {
	var taken []string
	for name, value := range all.All() {
		name = "label_" + unfitForLabel.ReplaceAllString(name, "_")
		if !slices.Contains(taken, name) {
			taken = append(taken, name)
			l = l.with(name, value)
		}
	}
	return l
}

func (p *page) writeScopes(w *writer, level string, scopes []scope) {
	for _, f := range p.figures {
		w.family(level+f.name, f.kind, f.help)
		for _, s := range scopes {
			for _, one := range f.series {
				if v := s.figures.Value(one.column); isOfWindow(v) {
					w.series(v.Number, s.labels, one.labels)
				}
			}
		}
	}
	w.family(level+"objective_attained_ratio", gauge, "Share within an objective's limit. Requests that got no answer count as misses.")
	p.eachAttainment(scopes, func(a *model.Attainment, ofScope, ofObjective labels) {
		w.series(a.Now.Number, ofScope, ofObjective)
	})
	w.family(level+"objective_met", gauge, "1 if an objective is met, and 0 if it is missed.")
	p.eachAttainment(scopes, func(a *model.Attainment, ofScope, ofObjective labels) {
		w.series(oneIf(a.Outcome == model.Met), ofScope, ofObjective)
	})
}

// eachAttainment skips an outcome that is not known, as a good share beside a silent instance would be a false calm.
func (p *page) eachAttainment(scopes []scope, write func(a *model.Attainment, ofScope, ofObjective labels)) {
	for i, objective := range p.question.Objectives {
		ofObjective := objectiveLabels(objective)
		for _, s := range scopes {
			if i >= len(s.objectives) {
				continue
			}
			if a := &s.objectives[i]; a.Outcome != model.Undecided && isOfWindow(a.Now) {
				write(a, s.labels, ofObjective)
			}
		}
	}
}

func objectiveLabels(o model.Objective) labels {
	return labels("").with("field", o.Within.Field.Name).with("limit", shortest(o.Limit)).with("goal", shortest(o.Goal))
}
