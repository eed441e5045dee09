package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// Period is a stretch of a source, loaded for a report.
type Period struct {
	Source     string
	From, To   time.Time
	Store      *model.Store
	Events     []model.Event // of the whole source
	Thinned    bool          // it was read from one sample a minute
	Problems   []string
	Objectives []model.Objective
	Filter     model.Filter // narrows what is told of instances, not the totals
	GroupBy    model.Column // zero for no groups
}

// Summary is what a report says of one period.
type Summary struct {
	Period
	catalog     *model.Catalog
	percentiles model.Percentiles
	simulated   bool
	fleet       subject
	groups      []subject
	instances   []subject
	count       int // of instances, before the filter
	gpus        []model.Device
	findings    []episode
}

// subject is the fleet, a group or one instance, over a period.
type subject struct {
	id, engine, model string
	members           []string    // the ids of its instances; nil for the fleet
	state             model.State // up if it gave figures at any time
	cause             string
	model.Figures
	seconds  float64
	restarts int
	peaks    map[string]peak
	days     []day
}

type peak struct {
	model.Value
	at time.Time
}

type day struct {
	date string
	model.Figures
}

// measure is one figure of a report.
type measure struct {
	key, title, column string
	perSecond          bool // the column's total, over the whole period
}

var (
	outcomes = []measure{
		{key: "requests", title: "Requests", column: "requests_per_second.total"},
		{key: "stopped", title: "Stopped", column: "finish_stop_per_second.total"},
		{key: "length", title: "At length", column: "finish_length_per_second.total"},
		{key: "cancelled", title: "Cancelled", column: "finish_cancelled_per_second.total"},
		{key: "failed", title: "Failed", column: "finish_error_per_second.total"},
		{key: "rejected", title: "Rejected", column: "rejected_per_second.total"},
		{key: "preemptions", title: "Preemptions", column: "preemptions_per_second.total"},
	}
	tokens = []measure{
		{key: "input_tokens", title: "Tokens in", column: "input_tokens_per_second.total"},
		{key: "output_tokens", title: "Tokens out", column: "output_tokens_per_second.total"},
	}
	loads = []measure{
		{key: "requests_per_second", title: "Requests/s", column: "requests_per_second.total", perSecond: true},
		{key: "output_tokens_per_second", title: "Tokens/s out", column: "output_tokens_per_second.total", perSecond: true},
		{key: "running_mean", title: "Mean running", column: "running"},
		{key: "waiting_mean", title: "Mean waiting", column: "waiting"},
		{key: "input_length_mean", title: "Mean prompt", column: "input_length.mean"},
		{key: "output_length_mean", title: "Mean answer", column: "output_length.mean"},
		{key: "kv_usage_mean", title: "Mean KV", column: "kv_usage"},
		{key: "prefix_hit_ratio", title: "Prefix hits", column: "prefix_hit_ratio"},
	}
	gpuUse = []measure{
		{key: "gpu_count", title: "GPUs", column: "gpu_count"},
		{key: "gpu_utilization_mean", title: "Mean GPU use", column: "gpu_utilization"},
		{key: "gpu_memory_usage_mean", title: "Mean GPU memory", column: "gpu_memory_usage"},
		{key: "gpu_power_watts_mean", title: "Mean power", column: "gpu_power_watts"},
		{key: "gpu_temperature_celsius_worst", title: "Hottest GPU's mean", column: "gpu_temperature_celsius.worst"},
		{key: "gpu_tokens_per_joule", title: "Tokens/J", column: "gpu_tokens_per_joule"},
	}
	measures = slices.Concat(outcomes, tokens, loads, gpuUse)
	daily    = slices.Concat(outcomes[:1], outcomes[4:6], tokens)
	peaked   = []string{"running", "waiting"}
)

// Summarise works out a period's figures. Days begin at midnight in the zone of its From.
func Summarise(p Period, catalog *model.Catalog, percentiles model.Percentiles) *Summary {
	s := &Summary{Period: p, catalog: catalog, percentiles: percentiles, findings: episodes(p.Events, p.From, p.To)}
	s.Events = slices.DeleteFunc(slices.Clone(p.Events), func(e model.Event) bool { return isFinding(e) || e.Time.Before(p.From) || e.Time.After(p.To) })
	snap := p.Store.Snapshot(model.Question{From: p.From, At: p.To, Percentiles: percentiles, Detail: true, GroupBy: p.GroupBy})
	s.simulated, s.gpus, s.count = snap.Simulated, snap.GPUs, len(snap.Instances)
	s.fleet = s.subject(subject{Figures: snap.Fleet.Figures})
	for _, g := range snap.Groups {
		s.groups = append(s.groups, s.subject(subject{id: g.Key + "=" + g.Value, members: g.IDs, Figures: g.Figures}))
	}
	hidden := map[string]bool{}
	for _, in := range snap.Instances {
		hidden[in.ID] = true
	}
	for _, in := range p.Filter.Apply(snap.Instances) {
		hidden[in.ID] = false
		s.instances = append(s.instances, s.subject(subject{
			id: in.ID, engine: in.Engine, model: in.Model, members: []string{in.ID}, state: in.State, cause: in.Cause, Figures: in.Figures,
		}))
	}
	s.Events = slices.DeleteFunc(s.Events, func(e model.Event) bool { return hidden[e.Instance] })
	s.findings = slices.DeleteFunc(s.findings, func(e episode) bool { return hidden[e.Instance] })
	s.addDays()
	return s
}

func (s *Summary) subject(sub subject) subject {
	q := model.Question{From: s.From, At: s.To, Scope: sub.members}
	sub.seconds, sub.peaks = s.To.Sub(s.From).Seconds(), map[string]peak{}
	for _, name := range peaked {
		value, at := s.Store.Peak(q, s.catalog.MustColumn(name).Field)
		sub.peaks[name] = peak{value, at}
	}
	for _, e := range s.Events {
		if sub.members != nil && !slices.Contains(sub.members, e.Instance) {
			continue
		}
		if sub.restarts = max(sub.restarts-e.Undoes, 0); e.Kind == model.Restart {
			sub.restarts++
		}
	}
	return sub
}

func (s *Summary) addDays() {
	var columns []model.Column
	for _, m := range daily {
		columns = append(columns, s.catalog.MustColumn(m.column))
	}
	places := map[string]int{}
	for i, in := range s.instances {
		places[in.id] = i
	}
	for from := s.From; from.Before(s.To); {
		to := nextDay(from)
		snap := s.Store.Snapshot(model.Question{From: from, At: slices.MinFunc([]time.Time{to, s.To}, time.Time.Compare), Columns: columns, GroupBy: s.GroupBy})
		date := from.Format(time.DateOnly)
		s.fleet.days = append(s.fleet.days, day{date, snap.Fleet.Figures})
		for _, g := range snap.Groups {
			if i := slices.IndexFunc(s.groups, func(sub subject) bool { return sub.id == g.Key+"="+g.Value }); i >= 0 {
				s.groups[i].days = append(s.groups[i].days, day{date, g.Figures})
			}
		}
		for _, in := range snap.Instances {
			if i, ok := places[in.ID]; ok {
				s.instances[i].days = append(s.instances[i].days, day{date, in.Figures})
			}
		}
		from = to
	}
}

// nextDay returns when the day after t's begins.
func nextDay(t time.Time) time.Time {
	next := time.Date(t.Year(), t.Month(), t.Day()+1, 0, 0, 0, 0, t.Location())
	for next.Day() == t.Day() { // the clocks skip midnight
		next = next.Add(15 * time.Minute)
	}
	return next
}

// Unequal warns, if two periods differ in length, that their totals do not compare.
func (s *Summary) Unequal(other *Summary) string {
	this, that := s.To.Sub(s.From), other.To.Sub(other.From)
	if (this - that).Abs() <= this/100 {
		return ""
	}
	return "the periods differ in length, " + model.FormatSpan(this) + " against " + model.FormatSpan(that) + "; compare their rates and means, not their totals"
}

// subjects lists the fleet, its groups and its instances, or a lone instance alone.
func (s *Summary) subjects() []subject {
	if s.count == 1 && len(s.instances) == 1 {
		return s.instances
	}
	return slices.Concat([]subject{s.fleet}, s.groups, s.instances)
}

func (sub subject) name() string { return cmp.Or(sub.id, "fleet") }

func (s *Summary) value(sub subject, m measure) (model.Value, model.Unit) {
	column := s.catalog.MustColumn(m.column)
	v := sub.Value(column)
	if !m.perSecond {
		return v, column.Unit()
	}
	if v.Number /= sub.seconds; sub.seconds == 0 {
		v = model.Value{}
	}
	return v, model.PerSecond
}

// latencies lists the distributions of time that a subject has observations of.
func (s *Summary) latencies(sub subject) (fields []*model.Field) {
	for _, f := range s.catalog.Fields() {
		if f.Kind == model.Distribution && f.Unit == model.Seconds && sub.Value(s.catalog.MustColumn(f.Name+".count")).Number > 0 {
			fields = append(fields, f)
		}
	}
	return fields
}

type statusCount struct {
	status string
	count  float64
}

// statuses adds up a subject's HTTP answers by status.
func (s *Summary) statuses(sub subject) (counts []statusCount) {
	column := s.catalog.MustColumn("http_requests_per_second.total")
	for _, row := range sub.Rows(column.Field) {
		status, count := row.Labels[slices.Index(column.Field.By, "status")], row.Value(column).Number
		if i := slices.IndexFunc(counts, func(c statusCount) bool { return c.status == status }); i >= 0 {
			counts[i].count += count
		} else if count > 0 {
			counts = append(counts, statusCount{status, count})
		}
	}
	slices.SortFunc(counts, func(a, b statusCount) int { return cmp.Compare(a.status, b.status) })
	return counts
}

// difference is one figure in two periods.
type difference struct {
	key, title  string
	now, before model.Value
	unit        model.Unit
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
				compared = append(compared, measure{key: f.Name + "." + statistic, title: f.Title + " " + statistic, column: f.Name + "." + statistic})
			}
		}
	}
	for _, name := range peaked {
		add(difference{name + "_peak", "Peak " + name, sub.peaks[name].Value, before.peaks[name].Value, model.Count})
	}
	known := func(n int) model.Value { return model.Value{Number: float64(n), Status: model.Known} }
	add(difference{"restarts", "Restarts", known(sub.restarts), known(before.restarts), model.Count})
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
