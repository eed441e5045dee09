package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/output/grid"
	"github.com/llmtop/llmtop/internal/output/jsonout"
	"github.com/llmtop/llmtop/internal/stats/likeload"
	"github.com/llmtop/llmtop/model"
)

// By these shares the larger of two periods' figures may exceed the smaller.
const (
	mostLengthsDiffer = 0.2
	mostLoadsDiffer   = 0.25
)

const loadObstacle = "the load differs too much to compare latency"

// verdict sums up how a period did against another.
type verdict struct {
	this, against *Summary
	like          atLikeLoad
	unlikeLengths []string // those that differ too much, in words
	outcome       outcome
}

// apart is the share by which the larger figure exceeds the smaller, or 0 unless both are known and above 0.
func (d difference) apart() float64 {
	if by, _ := d.change(); math.IsNaN(by) || min(d.now.Number, d.before.Number) <= 0 {
		return 0
	}
	return max(d.now.Number, d.before.Number)/min(d.now.Number, d.before.Number) - 1
}

func (d difference) sides() string { return cell(d.now, d.unit) + " against " + cell(d.before, d.unit) }

func (v *verdict) fleets(m measure) difference {
	d := difference{key: m.key, title: m.title}
	d.now, d.unit = v.this.value(v.this.fleet, m)
	d.before, _ = v.against.value(v.against.fleet, m)
	return d
}

func (s *Summary) verdictOn(other *Summary) *verdict {
	v := &verdict{this: s, against: other, outcome: notCompared}
	unlike := 0.0
	for _, m := range []measure{{title: "prompts", column: "input_length.mean"}, {title: "answers", column: "output_length.mean"}} {
		d := v.fleets(m)
		unlike = max(unlike, d.apart())
		if d.apart() > mostLengthsDiffer {
			v.unlikeLengths = append(v.unlikeLengths, fmt.Sprintf("%s average %s tokens", m.title, d.sides()))
		}
	}
	v.like = s.atLikeLoad(other, unlike)
	if v.unlikeLengths != nil {
		v.like.bands = nil
	}
	found := map[outcome]bool{}
	for _, band := range v.like.bands {
		for i, d := range band.Differences {
			found[v.like.figures[i].outcome(d)] = true
		}
	}
	found[mixed] = found[better] && found[worse]
	for _, o := range []outcome{withinNoise, better, worse, mixed} {
		if found[o] {
			v.outcome = o
		}
	}
	return v
}

// hasUnlikeLoads reports whether the traffic as a whole was another, whatever its steps have in common.
func (v *verdict) hasUnlikeLoads() bool {
	if by, _ := v.like.offered.change(); !math.IsNaN(by) {
		return v.like.offered.apart() > mostLoadsDiffer
	}
	return v.like.bands == nil && v.unlikeLengths == nil && !v.like.isShort
}

func (v *verdict) sections() []section {
	against := "Against " + strings.Join(v.against.about(), " ")
	return []section{{Title: "Verdict", Paragraphs: v.lines(), isTerse: true, Note: against}, v.like.section()}
}

func (v *verdict) lines() []string {
	lines := []string{v.headline()}
	if v.outcome != withinNoise && v.outcome != notCompared {
		for _, band := range v.like.bands {
			lines = append(lines, v.bandLine(band))
		}
	}
	lines = append(lines, v.trafficLine(), v.objectivesLine(), v.findingsLine())
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

func (v *verdict) headline() string {
	text := map[outcome]string{
		better:      "Better at like load",
		worse:       "Worse at like load",
		mixed:       "Better in some ways and worse in others, at like load",
		withinNoise: "No difference beyond noise at like load",
	}[v.outcome]
	if v.outcome == notCompared {
		text = "No verdict, as " + v.obstacle()
	}
	if v.outcome == withinNoise && v.like.isNoisy() {
		text += ", though the noise could hide a factor of two or more"
	}
	// A server that hangs or is down has no latency to show for it.
	if troubles := v.newTroubles(); len(troubles) > 0 {
		text += ". Findings that only this period has: " + strings.Join(troubles, ", ")
	}
	return text + "."
}

func (v *verdict) obstacle() string {
	switch {
	case v.this.fleet.duty.busy() == 0 || v.against.fleet.duty.busy() == 0:
		return "a period had no traffic"
	case v.like.isShort:
		return "a period is too short to tell a difference from noise; it takes " +
			model.FormatSpan(likeload.FewestSteps*v.like.step) + " of this traffic at least"
	case v.unlikeLengths != nil:
		return "the lengths differ too much: " + strings.Join(v.unlikeLengths, ", and ")
	case v.like.bands == nil && v.hasUnlikeLoads():
		return loadObstacle
	}
	return "the periods have too few measurements at the same load"
}

func (v *verdict) bandLine(band likeload.Band) string {
	var parts []string
	for _, wanted := range []outcome{better, worse} {
		var figures []string
		for i, d := range band.Differences {
			if c := v.like.figures[i]; c.outcome(d) == wanted {
				figures = append(figures, fmt.Sprintf("%s (%s against %s)", strings.ToLower(c.title), c.format(d.This), c.format(d.Against)))
			}
		}
		if figures != nil {
			parts = append(parts, string(wanted)+" "+strings.Join(figures, ", "))
		}
	}
	return fmt.Sprintf("At %s: %s.", v.like.loadText(band), cmp.Or(strings.Join(parts, "; "), "no difference beyond noise"))
}

func (v *verdict) trafficLine() string {
	var rates []string
	if d := v.like.offered; d.now.Status == model.Known || d.before.Status == model.Known {
		rates = append(rates, d.sides()+" requests/s came in")
	}
	if d := v.fleets(busyTokens); d.now.Status == model.Known || d.before.Status == model.Known {
		rates = append(rates, d.sides()+" tokens/s went out while busy")
	}
	if rates == nil {
		return ""
	}
	text := "Traffic: " + strings.Join(rates, ", and ") + "."
	isInHeadline := v.outcome == notCompared && v.obstacle() == loadObstacle
	if v.hasUnlikeLoads() && !isInHeadline {
		text += " The load differs too much for the whole periods' latencies to compare."
	}
	if ours, theirs := v.this.fleet.duty.idle, v.against.fleet.duty.idle; ours+theirs > 0 {
		text += fmt.Sprintf(" Idle time is left out: %s against %s.", roundSpan(ours), roundSpan(theirs))
	}
	return text
}

func roundSpan(span time.Duration) string { return model.FormatSpan(span.Round(time.Second)) }

func (v *verdict) objectivesLine() string {
	result := func(a model.Attainment) string { return fmt.Sprintf("%s (%s)", a.Outcome, grid.Attained(a.Now)) }
	var parts []string
	for _, ours := range v.this.fleet.objectives {
		for _, theirs := range v.against.fleet.objectives {
			if ours.Within.Name() == theirs.Within.Name() && ours.Goal == theirs.Goal {
				parts = append(parts, fmt.Sprintf("%s %s against %s", ours.String(), result(ours), result(theirs)))
			}
		}
	}
	if parts == nil {
		return ""
	}
	return "Objectives: " + strings.Join(parts, "; ") + "."
}

// troubles lists the ids of the findings that call for action, the worst first.
func (s *Summary) troubles() (ids []string) {
	episodes := slices.Clone(s.Episodes)
	slices.SortStableFunc(episodes, func(a, b model.Episode) int { return b.Severity.Rank() - a.Severity.Rank() })
	for _, e := range episodes {
		if e.Severity != model.SeverityInfo && !slices.Contains(ids, e.ID) {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

func (v *verdict) newTroubles() []string {
	known := v.against.troubles()
	return firstFew(slices.DeleteFunc(v.this.troubles(), func(id string) bool { return slices.Contains(known, id) }))
}

func firstFew(ids []string) []string {
	const most = 4
	if len(ids) <= most {
		return ids
	}
	return append(ids[:most:most], fmt.Sprintf("%d more", len(ids)-most))
}

func (v *verdict) findingsLine() string {
	list := func(s *Summary) string { return cmp.Or(strings.Join(firstFew(s.troubles()), ", "), "none") }
	if len(v.this.troubles())+len(v.against.troubles()) == 0 {
		return "Neither period had a warning or a critical finding."
	}
	return fmt.Sprintf("Findings: %s; against %s.", list(v.this), list(v.against))
}

func (v *verdict) encode(e *jsonout.Encoder) {
	e.String("outcome", strings.ReplaceAll(string(v.outcome), " ", "_")).Strings("lines", v.lines())
	e.Bool("load_differs", v.hasUnlikeLoads()).Bool("lengths_differ", v.unlikeLengths != nil)
	jsonout.Objects(e, "like_load", v.like.bands, func(band *likeload.Band) {
		e.String("by", v.like.gauge.key).Number("from", band.Low).Number("to", band.High)
		e.Number("seconds", float64(band.Steps)*v.like.step.Seconds())
		for i, d := range band.Differences {
			c := v.like.figures[i]
			e.Object(strings.TrimSuffix(c.column, ".mean"), func() {
				e.Number("value", d.This).Number("against", d.Against).Number("change", d.This/d.Against-1).Number("noise", d.Margin())
				e.String("outcome", strings.ReplaceAll(string(c.outcome(d)), " ", "_"))
			})
		}
	})
}
