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
	attainments := f.snapshot.Fleet.Objectives
	if f.atFleet() {
		s.headings = append(s.headings, "replicas missing it")
	} else {
		attainments = f.subject.instance.Objectives
	}
	for i, o := range f.objectives {
		row := sheetRow{label: plain(o.String()), cells: []span{muted(model.FormatGoal(o.Goal))}}
		if answered := i < len(attainments); answered {
			row.cells = append(row.cells, attained(attainments[i].Now, o.Goal), attained(attainments[i].OverRange, o.Goal))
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
		if a := instances[i].Objectives[objective]; misses(a.Now, a.Goal) {
			count++
		}
	}
	return count
}

func misses(share model.Value, goal float64) bool {
	return share.Status == model.Known && share.Number < goal
}

func attained(share model.Value, goal float64) span {
	switch {
	case share.Status != model.Known:
		return muted(share.Format(model.Share))
	case misses(share, goal):
		return styled(themes.Warning, "▲"+share.FormatAttained())
	}
	return styled(themes.Good, share.FormatAttained())
}
