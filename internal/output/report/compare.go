package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/model"
)

// difference is one figure in two periods.
type difference struct {
	key, title  string
	now, before model.Value
	unit        model.Unit
}

// change is NaN unless both figures are known.
func (d difference) change() (by, ratio float64) {
	if d.now.Status != model.Known || d.before.Status != model.Known {
		return math.NaN(), math.NaN()
	}
	by = d.now.Number - d.before.Number
	if by == 0 {
		return 0, 0
	}
	return by, by / d.before.Number
}

func (d difference) row() []string {
	var byText, ratioText string
	switch by, ratio := d.change(); {
	case math.IsNaN(by):
	case by == 0:
		byText = "0"
	default:
		sign := "+"
		if by < 0 {
			sign = "-"
		}
		byText = sign + cell(model.Value{Number: math.Abs(by), Status: model.Known}, d.unit)
		if !math.IsInf(ratio, 0) {
			ratioText = fmt.Sprintf("%+.1f%%", 100*ratio)
		}
	}
	return []string{d.title, cell(d.now, d.unit), cell(d.before, d.unit), byText, ratioText}
}

// compare pairs a subject's figures with those that it has in another period.
func (s *Summary) compare(sub subject, other *Summary, before subject) (all []difference) {
	add := func(d difference) {
		if d.now.Status == model.Known || d.before.Status == model.Known {
			all = append(all, d)
		}
	}
	compared := slices.Clone(measures)
	for _, f := range s.catalog.Fields() {
		for _, statistic := range []string{"mean", "p50", "p95", "p99"} {
			if f.Kind == model.Distribution && f.Unit == model.Seconds {
				column := f.Name + "." + statistic
				compared = append(compared, measure{key: column, title: f.Title + " " + statistic, column: column})
			}
		}
	}
	for _, name := range peaked {
		add(difference{
			key: name + "_peak", title: "Peak " + name, unit: model.Count,
			now: sub.peaks[name].Value, before: before.peaks[name].Value,
		})
	}
	known := func(n int) model.Value { return model.Value{Number: float64(n), Status: model.Known} }
	add(difference{key: "restarts", title: "Restarts", unit: model.Count, now: known(sub.restarts), before: known(before.restarts)})
	for _, m := range compared {
		d := difference{key: m.key, title: m.title}
		d.now, d.unit = s.value(sub, m)
		d.before, _ = other.value(before, m)
		add(d)
	}
	return all
}

// pairs matches the fleets of two periods, and the groups and instances that are in both if there are several.
func (s *Summary) pairs(other *Summary) [][2]subject {
	pairs := [][2]subject{{s.fleet, other.fleet}}
	others := slices.Concat(other.groups, other.instances)
	for _, sub := range slices.Concat(s.groups, s.instances) {
		if i := slices.IndexFunc(others, func(o subject) bool { return o.id == sub.id }); i >= 0 && s.count+other.count > 2 {
			pairs = append(pairs, [2]subject{sub, others[i]})
		}
	}
	return pairs
}

// Unequal warns, if two periods differ in length, that their totals do not compare.
func (s *Summary) Unequal(other *Summary) string {
	this, that := s.To.Sub(s.From)-s.unrecorded(), other.To.Sub(other.From)-other.unrecorded()
	if (this - that).Abs() <= this/100 {
		return ""
	}
	return fmt.Sprintf("the periods differ in length, %s against %s; compare their rates and means, not their totals",
		model.FormatSpan(this), model.FormatSpan(that))
}

// comparison has the other period's incidents, findings and objectives, and then the figures side by side.
func (s *Summary) comparison(other *Summary) []section {
	sections := []section{other.incidentSection(), other.findingSections()[0], other.objectiveSection()}
	for i := range sections {
		sections[i].Title = "Against: " + strings.ToLower(sections[i].Title)
	}
	for i, pair := range s.pairs(other) {
		sec := section{Title: "Compared: " + pair[0].name(), Header: []string{"Figure", "This", "Against", "Difference", "Change"}, Texts: 1}
		if i == 0 {
			sec.Note = "These are of the whole periods, whatever their load, and are not tested against noise."
			if warning := s.Unequal(other); warning != "" {
				sec.Note += " Warning: " + warning + "."
			}
		}
		hadIdleTime := pair[0].duty.idle+pair[1].duty.idle > 0
		for _, d := range s.compare(pair[0], other, pair[1]) {
			if d.isWorthARow(hadIdleTime) {
				sec.Rows = append(sec.Rows, d.row())
			}
		}
		sections = append(sections, sec)
	}
	return sections
}

// dilutedByIdleTime are the keys of the figures that fall the longer a recorder goes on after the traffic.
var dilutedByIdleTime = []string{"requests_per_second", "output_tokens_per_second", "running_mean", "waiting_mean", "kv_usage_mean"}

// isWorthARow leaves to JSON what would mislead or say nothing, and the percentiles of a request's phases.
func (d difference) isWorthARow(hadIdleTime bool) bool {
	field, statistic, _ := strings.Cut(d.key, ".")
	switch {
	case d.now.Number == 0 && d.before.Number == 0:
		return false
	case slices.Contains(dilutedByIdleTime, d.key):
		return !hadIdleTime
	case d.key == busyTokens.key || d.key == busyRequests.key:
		return hadIdleTime
	}
	isPhase := slices.Contains([]string{"queue_time", "prefill_time", "decode_time", "inference_time"}, field)
	return !isPhase || statistic == "mean"
}
