package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

func findingLine(f model.Finding, now time.Time) string {
	return fmt.Sprintf("%s: %s: %s, began %s ago: %s", cmp.Or(f.Instance, "fleet"), f.Severity, f.ID, model.FormatSpan(now.Sub(f.Since).Truncate(time.Second)), f.Summary())
}

func attainedText(share model.Value) string {
	if share.Status != model.Known {
		return cmp.Or(share.Format(model.Share), notExported)
	}
	return share.FormatAttained()
}

func objectiveLines(all []model.Attainment) (text string) {
	for _, a := range all {
		text += fmt.Sprintf("objective %s for %s: %s now, %s over the range\n", a.Objective, model.FormatGoal(a.Goal), attainedText(a.Now), attainedText(a.OverRange))
	}
	return text
}

func (e *encoder) finding(f *model.Finding) {
	e.string("id", f.ID).string("severity", string(f.Severity)).string("instance", f.Instance).given("gpu", f.GPU)
	e.time("since", f.Since).string("summary", f.Summary())
	e.object("evidence", func() {
		for _, figure := range f.Evidence {
			e.number(figure.Name, figure.Number)
		}
	})
	e.string("advice", f.Advice)
}

func (e *encoder) objectives(all []model.Attainment) {
	if len(all) == 0 {
		return
	}
	objects(e, "objectives", all, func(a *model.Attainment) {
		e.string("field", a.Within.Field.Name).number("limit", a.Limit).number("goal", a.Goal)
		e.value("share", a.Now).number("count", a.Count).value("range_share", a.OverRange).number("range_count", a.RangeCount)
		e.literal("estimated", fmt.Sprint(a.Now.Mark == model.Estimate || a.OverRange.Mark == model.Estimate))
	})
}

// episode is a finding of a report, as it read when it fired.
type episode struct {
	model.Event
	since, until time.Time // until is zero if it had not cleared by the end of the source
}

func isFinding(e model.Event) bool { return e.Kind == model.Found || e.Kind == model.Cleared }

// episodes lists the findings that were open at some time of a range.
func episodes(events []model.Event, from, to time.Time) (all []episode) {
	type key struct{ instance, id string }
	open := map[key][]int{}
	for _, e := range events {
		k := key{e.Instance, e.Finding}
		if n := len(open[k]); e.Kind == model.Found && n > 0 && e.Began().Equal(all[open[k][n-1]].since) && e.Severity.Rank() > all[open[k][n-1]].Severity.Rank() {
			all[open[k][n-1]].Event = e // it has grown worse
		} else if e.Kind == model.Found && !e.Time.After(to) {
			open[k], all = append(open[k], len(all)), append(all, episode{Event: e, since: e.Began()})
		} else if e.Kind == model.Cleared && len(open[k]) > 0 {
			// Several cards of an instance can have one finding each.
			i := max(slices.IndexFunc(open[k], func(i int) bool { return all[i].since.Equal(e.Began()) }), 0)
			all[open[k][i]].until = e.Time
			open[k] = slices.Delete(open[k], i, i+1)
		}
	}
	return slices.DeleteFunc(all, func(e episode) bool { return !e.until.IsZero() && e.until.Before(from) })
}

func (s *Summary) findingSections() []section {
	found := section{Title: "Findings", Header: []string{"Since", "Lasted", "Severity", "Instance", "Finding"}, Texts: 5}
	advice := section{Title: "Advice", Header: []string{"Finding", "What to do"}, Texts: 2, wraps: true}
	shown := slices.Clone(s.findings)
	if len(shown) > mostEvents {
		slices.SortStableFunc(shown, func(a, b episode) int { return b.Severity.Rank() - a.Severity.Rank() })
		shown, found.Note = shown[:mostEvents], fmt.Sprintf("The worst %d of %d; --format json has them all.", mostEvents, len(shown))
	}
	slices.SortStableFunc(shown, func(a, b episode) int { return a.since.Compare(b.since) })
	for _, e := range shown {
		lasted := "to the end"
		if !e.until.IsZero() {
			lasted = model.FormatSpan(e.until.Sub(e.since).Round(time.Second))
		}
		found.Rows = append(found.Rows, []string{s.clock(e.since), lasted, string(e.Severity), cmp.Or(e.Instance, "fleet"), e.Cause})
		if row := []string{e.Finding, e.Advice}; !slices.ContainsFunc(advice.Rows, func(o []string) bool { return slices.Equal(o, row) }) {
			advice.Rows = append(advice.Rows, row)
		}
	}
	return []section{found, advice}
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
				sub.name(), a.String(), result, model.FormatGoal(a.Goal), attainedText(a.Now), cell(model.Value{Number: a.Count, Status: model.Known}, model.Count),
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
