package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// A severity has a look as a state has.
func lookOfSeverity(s model.Severity) model.State { return model.State(s) }

// lookOfInstance is that of its state or of its worst finding, whichever is worse.
func lookOfInstance(in *model.Instance) model.State {
	if in.Finding != nil && in.Finding.Severity != model.SeverityInfo && stateRank(lookOfSeverity(in.Finding.Severity)) < stateRank(in.State) {
		return lookOfSeverity(in.Finding.Severity)
	}
	return in.State
}

func (d *dashboard) findingAge(f model.Finding) string {
	return model.FormatSpan(d.feed.snapshot.Time.Sub(f.Since).Truncate(time.Second))
}

func (d *dashboard) findingText(f model.Finding) string {
	age := "for " + d.findingAge(f)
	if f.ID == "restarted" {
		age = d.findingAge(f) + " ago"
	}
	return strings.TrimSuffix(f.Title+" "+age+": "+f.Detail, ": ")
}

func nameOfFinding(f model.Finding, names map[string]string) string {
	return cmp.Or(names[f.Instance], f.Instance, "fleet")
}

// findingTroubles leaves out those that a state tells at once.
func (d *dashboard) findingTroubles() (problems []problem) {
	names := map[string]string{}
	for i := range d.feed.snapshot.Instances {
		if in := &d.feed.snapshot.Instances[i]; in.Finding != nil {
			names[in.ID] = in.Name
		}
	}
	for _, f := range d.feed.snapshot.Findings {
		if f.ID != "down" && f.ID != "unreadable" {
			problems = append(problems, problem{look: lookOfSeverity(f.Severity), name: nameOfFinding(f, names), text: d.findingText(f), cause: f.ID, isFinding: true})
		}
	}
	return problems
}

// cause is the findings of one id and severity, the oldest first.
type cause []model.Finding

func causesOf(findings []model.Finding) (causes []cause) {
	for _, f := range findings {
		i := slices.IndexFunc(causes, func(c cause) bool { return c[0].ID == f.ID && c[0].Severity == f.Severity })
		if i < 0 {
			i, causes = len(causes), append(causes, nil)
		}
		causes[i] = append(causes[i], f)
	}
	return causes
}

// andOthers says how many more have the same trouble.
func andOthers(others int) line {
	if others < 1 {
		return nil
	}
	return line{accent(fmt.Sprintf("and %d more: ", others))}
}

// describeCause gives a cause in full: what and where, its evidence, and the advice.
func (d *dashboard) describeCause(c cause, names map[string]string, width int) []line {
	const most = 3 // lines for each
	f := c[0]
	label := func(text string) line { return line{muted(text)}.padRight(len("Evidence  ")) }
	lines := hang(line{strong(canvas.Abridge(nameOfFinding(f, names), width/3) + " ")}, d.findingText(f), width, most)
	if len(c) > 1 {
		var others []string
		for _, other := range c[1:min(len(c), width)] {
			others = append(others, nameOfFinding(other, names))
		}
		lines = append(lines, hang(label("Also on"), strings.Join(slices.Compact(others), ", "), width, 1)...)
	}
	var figures []string
	for _, e := range f.Evidence {
		figures = append(figures, e.Name+"="+e.Unit.Format(e.Number))
	}
	if len(figures) > 0 {
		lines = append(lines, hang(label("Evidence"), strings.Join(figures, ", "), width, most)...)
	}
	return append(lines, hang(label("Advice"), f.Advice, width, most)...)
}

// objectiveSheet is empty without objectives.
func (d *dashboard) objectiveSheet(p *plan) sheet {
	all := d.feed.snapshot.Fleet.Objectives
	if p.instance != nil {
		all = p.instance.Objectives
	}
	s := sheet{title: "Objectives", headings: []string{"goal", "window " + model.FormatSpan(d.window), "range " + model.FormatSpan(d.span), "replicas missing it"}}
	if p.instance != nil {
		s.headings = s.headings[:3]
	}
	for i, o := range d.options.Question.Objectives {
		row := sheetRow{label: plain(o.String()), cells: []span{muted(model.FormatGoal(o.Goal))}}
		if i < len(all) {
			row.cells = append(row.cells, attained(all[i].Now, o.Goal), attained(all[i].OverRange, o.Goal))
		}
		if missing := 0; p.instance == nil && i < len(all) {
			for _, in := range d.feed.snapshot.Instances {
				if now := in.Objectives[i].Now; now.Status == model.Known && now.Number < o.Goal {
					missing++
				}
			}
			row.cells = append(row.cells, plain(fmt.Sprint(missing)))
		}
		s.rows = append(s.rows, row)
	}
	return s
}

func attained(share model.Value, goal float64) span {
	switch {
	case share.Status != model.Known:
		return muted(share.Format(model.Share))
	case share.Number < goal:
		return span{"▲" + share.FormatAttained(), themes.Warning}
	}
	return span{share.FormatAttained(), themes.Good}
}
