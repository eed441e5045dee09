package ui

import (
	"fmt"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// objectiveSheet sets each objective's goal beside how it is met.
func objectiveSheet(f *frame) sheet {
	s := sheet{
		title:    "Objectives",
		headings: []string{"goal", "window " + model.FormatSpan(f.settings.window), "range " + model.FormatSpan(f.settings.span)},
	}
	attainments := f.attainments()
	if f.atFleet() {
		s.headings = append(s.headings, "replicas missing it")
	}
	for i, o := range f.objectives {
		row := sheetRow{label: plain(o.String()), cells: []span{muted(model.FormatGoal(o.Goal))}}
		if answered := i < len(attainments); answered {
			a := attainments[i]
			row.label = objectiveLabel(a)
			row.cells = append(row.cells, attained(a.Now, a.Outcome), attained(a.OverRange, a.RangeOutcome))
			if f.question.SkipRange { // it is another view's snapshot
				row.cells[len(row.cells)-1] = span{}
			}
			if f.atFleet() {
				row.cells = append(row.cells, plain(fmt.Sprint(countMissing(f.snapshot.Instances, i))))
			}
		}
		s.rows = append(s.rows, row)
	}
	return s
}

// countMissing counts the instances that miss one of the objectives in the window.
func countMissing(instances []model.Instance, objective int) (count int) {
	for i := range instances {
		if instances[i].Objectives[objective].Outcome == model.Missed {
			count++
		}
	}
	return count
}

func objectiveLabel(a model.Attainment) span {
	if a.Held > 0 {
		return plain(a.String() + ", ~" + model.Count.Format(a.Held) + " held")
	}
	return plain(a.String())
}

func attained(share model.Value, outcome model.Outcome) span {
	switch {
	case share.Status == model.Absent:
		return muted("n/a")
	case share.Status != model.Known:
		return muted(share.Format(model.Share))
	case outcome == model.Missed:
		return styled(themes.Warning, "▲"+share.FormatAttained())
	case outcome == model.Undecided: // the share is of only some of the requests
		return muted("unknown")
	}
	return styled(themes.Good, share.FormatAttained())
}
