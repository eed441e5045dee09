package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/past"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// Period is a range of a source, and what is asked about it.
type Period struct {
	past.Period
	Source     string
	Objectives []model.Objective
	Filter     model.Filter // narrows what is told of instances, not the totals
	GroupBy    model.Column // zero for no groups
}

// Summary is what a report says of one period.
type Summary struct {
	Period
	Incidents []model.Incident // oldest first

	isWriteUp   bool            // of its only incident
	previous    *model.Incident // in a write-up, the last that ended before; or nil
	catalog     *model.Catalog
	percentiles model.Percentiles
	simulated   bool
	fleet       subject
	groups      []subject
	instances   []subject
	count       int // of instances, before the filter
	gpus        []model.Device
	restarts    map[string]int // by instance
	resolution  time.Duration  // of the history at the period's start, where it is coarsest
}

// subject is the fleet, a group or one instance, over a period.
type subject struct {
	id, engine, model string
	models            []string    // all that it served, in order
	members           []string    // the ids of its instances; nil for the fleet
	state             model.State // up if it gave figures at any time
	cause             string
	model.Figures
	objectives []model.Attainment
	leftOut    model.Omissions
	restarts   int
	peaks      map[string]peak
	days       []day
	duty       duty
}

type peak struct {
	model.Value
	at time.Time
}

type day struct {
	date string
	model.Figures
}

// Summarise works out a period's figures. Days begin at midnight in the zone of its From.
func Summarise(p Period, catalog *model.Catalog, percentiles model.Percentiles) *Summary {
	s := &Summary{Period: p, catalog: catalog, percentiles: percentiles}
	s.Events, s.Episodes = slices.Clone(p.Events), slices.Clone(p.Episodes)
	s.restarts = model.CountRestarts(s.Events)
	snap := p.Store.Snapshot(model.Question{
		From: p.From, At: p.To, Percentiles: percentiles, Detail: true, GroupBy: p.GroupBy,
		Objectives: p.Objectives, Silences: diagnose.Silences(p.Episodes, p.To),
	})
	s.resolution = snap.Step
	s.simulated, s.gpus, s.count = snap.Simulated, snap.GPUs, len(snap.Instances)
	s.fleet = s.subject(subject{Figures: snap.Fleet.Figures, objectives: snap.Fleet.Objectives, leftOut: snap.Fleet.LeftOut})
	for _, g := range snap.Groups {
		s.groups = append(s.groups, s.subject(subject{
			id: g.Key + "=" + g.Value, members: g.IDs, Figures: g.Figures, objectives: g.Objectives, leftOut: g.LeftOut,
		}))
	}
	hidden := map[string]bool{}
	for _, in := range snap.Instances {
		hidden[in.ID] = true
	}
	for _, in := range p.Filter.Apply(snap.Instances) {
		hidden[in.ID] = false
		s.instances = append(s.instances, s.subject(subject{
			id: in.ID, engine: in.Engine, model: in.Model, models: in.Models,
			members: []string{in.ID}, state: in.State, cause: in.Cause, Figures: in.Figures, objectives: in.Objectives,
		}))
	}
	s.findIncidents(hidden)
	s.Events = slices.DeleteFunc(s.Events, func(e model.Event) bool { return hidden[e.Instance] })
	s.Episodes = slices.DeleteFunc(s.Episodes, func(e model.Episode) bool { return hidden[e.Instance] })
	s.addDays()
	s.addDuties()
	return s
}

func (s *Summary) subject(sub subject) subject {
	q := model.Question{From: s.From, At: s.To, Scope: sub.members}
	sub.peaks = map[string]peak{}
	for _, name := range peaked {
		value, at := s.Store.Peak(q, s.catalog.MustColumn(name).Field)
		sub.peaks[name] = peak{value, at}
	}
	for id, restarts := range s.restarts {
		if sub.members == nil || slices.Contains(sub.members, id) {
			sub.restarts += restarts
		}
	}
	return sub
}

func (s *Summary) addDays() {
	var columns []model.Column
	for _, m := range s.dailyMeasures() {
		columns = append(columns, s.catalog.MustColumn(m.column))
	}
	places := map[string]int{}
	for i, in := range s.instances {
		places[in.id] = i
	}
	for _, stretch := range model.Days(s.From, s.To) {
		snap := s.Store.Snapshot(model.Question{From: stretch.From, At: stretch.To, Columns: columns, GroupBy: s.GroupBy})
		date := stretch.From.Format(time.DateOnly)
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
	}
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
	column, err := s.catalog.Column(m.column)
	if err != nil || column.Field.Custom && slices.Contains(costs, m) { // a user's field has taken the name
		return model.Value{}, model.Count
	}
	if m.whileBusy {
		return sub.duty.whileBusy(sub.Value(column)), column.Unit()
	}
	return sub.Value(column), column.Unit()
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
