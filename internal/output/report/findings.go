package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/output/grid"
	"github.com/llmtop/llmtop/model"
)

func (s *Summary) findingSections() []section {
	found := section{Title: "Findings", Header: []string{"Since", "Lasted", "Severity", "Instance", "Finding, at its worst"}, Texts: 5}
	advice := section{Title: "Advice", Header: []string{"Finding", "What to do"}, Texts: 2, wraps: true}
	shown := slices.Clone(s.Episodes)
	if len(shown) > mostEvents {
		slices.SortStableFunc(shown, func(a, b model.Episode) int { return b.Severity.Rank() - a.Severity.Rank() })
		found.Note = fmt.Sprintf("The worst %d of %d; --format json has them all.", mostEvents, len(shown))
		shown = shown[:mostEvents]
	}
	slices.SortStableFunc(shown, func(a, b model.Episode) int { return a.Since.Compare(b.Since) })
	for _, e := range shown {
		found.Rows = append(found.Rows, []string{s.clock(e.Since), s.length(e), string(e.Severity), cmp.Or(e.Instance, "fleet"), e.Summary()})
		row := []string{e.ID, e.Advice}
		if !slices.ContainsFunc(advice.Rows, func(o []string) bool { return slices.Equal(o, row) }) {
			advice.Rows = append(advice.Rows, row)
		}
	}
	return []section{found, advice}
}

func (s *Summary) length(e model.Episode) string {
	text := model.FormatSpan(cmp.Or(e.Until, s.End).Sub(e.Since).Round(time.Second))
	switch {
	case e.Until.IsZero():
		return text + ", to the end"
	case e.CutShort:
		return text + ", until recording stopped"
	}
	return text
}

func (s *Summary) objectiveSection() section {
	sec := section{Title: "Objectives", Header: []string{"Instance", "Objective", "Result", "Goal", "Within it", "Count"}, Texts: 3}
	for _, sub := range s.subjects() {
		for _, a := range s.attainments(sub) {
			result := "missed"
			if a.Now.Status != model.Known {
				result = "no data"
			} else if a.Now.Number >= a.Goal {
				result = "met"
			}
			sec.Rows = append(sec.Rows, []string{
				sub.name(), a.String(), result, model.FormatGoal(a.Goal), grid.Attained(a.Now), countCell(a.Count),
			})
		}
	}
	return sec
}

func (s *Summary) attainments(sub subject) (all []model.Attainment) {
	for _, o := range s.Objectives {
		share, count := o.Attained(sub.Figures)
		all = append(all, model.Attainment{Objective: o, Now: share, OverRange: share, Count: count, RangeCount: count})
	}
	return all
}
