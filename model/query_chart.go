package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// ChartQuestion asks for the Columns of a scope over the Range that ends At.
type ChartQuestion struct {
	Question
	Points int // at most this many a line
}

// Chart holds lines whose points lie on the clock's multiples of Step, so that they keep still as time passes.
// The last is of the step under way, and is read at the time of the question, or for a big fleet up to 10 s before.
// A point is what a snapshot at that time gives, with its windows widened to at least Step
// and gauges averaged over Step. A chart never uses AllTime: it takes the default window.
type Chart struct {
	From       time.Time // of the first point
	Step       time.Duration
	Resolution time.Duration // of the coarsest history in the range
	Lines      []Line        // one for each column, in order
	Restarts   []time.Time
}

// Line is one column over time. A point with no figure is NaN.
type Line struct {
	Column Column
	Points []float64
}

var chartSteps = []int64{
	100, 250, 500, 1e3, 2e3, 3e3, 4e3, 5e3, 6e3, 10e3, 15e3, 20e3, 30e3, 60e3, 120e3, 180e3, 300e3, 600e3, 900e3,
	1800e3, 3600e3, 2 * 3600e3, 3 * 3600e3, 6 * 3600e3, 12 * 3600e3, 24 * 3600e3,
}

const (
	// A big fleet gets fewer points, so that no chart holds up the store for long.
	mostReadingsAChart = 60_000
	fewestPoints       = 30

	bigFleet        = 500
	bigFleetRefresh = 10e3
)

// axis is the times of a chart's points.
type axis struct {
	first, step, now int64
	count            int
}

func newAxis(q ChartQuestion, instances int) axis {
	span := cmp.Or(q.Range, DefaultRange).Milliseconds()
	a := axis{step: chartStep(span, q.Points, instances), now: q.At.UnixMilli()}
	// The newest point costs as much as a snapshot. A big fleet's is not read again for every frame.
	if instances >= bigFleet {
		a.now -= a.now % min(a.step, bigFleetRefresh)
	}
	a.count = min(int((span+a.step-1)/a.step)+1, max(q.Points, 1))
	a.first = (a.now+a.step-1)/a.step*a.step - int64(a.count-1)*a.step
	return a
}

func (a axis) time(i int) int64 { return a.first + int64(i)*a.step }

func (a axis) chart(columns ...Column) Chart {
	chart := Chart{From: time.UnixMilli(a.first), Step: milliseconds(a.step)}
	for _, c := range columns {
		chart.Lines = append(chart.Lines, Line{c, make([]float64, a.count)})
	}
	return chart
}

// Chart answers q.
func (s *Store) Chart(q ChartQuestion) Chart {
	r, scope := s.newReader(q.Question), s.scope(q.Scope)
	a := newAxis(q, r.effort(q.Scope, scope))
	r.widen(a.step)
	chart := a.chart(q.Columns...)
	key := fmt.Sprint(q.Scope, q.Columns, a.step, r.window, r.rateWindow, q.Percentiles)
	for i, values := range s.charts.points(key, a, func(at int64) []float64 { return r.scopeAt(q.Scope, scope, at).numbers(q.Columns) }) {
		for j, v := range values {
			chart.Lines[j].Points[i] = v
		}
	}
	for _, in := range scope {
		chart.Resolution = max(chart.Resolution, milliseconds(in.history.resolutionAfter(a.first)))
		for _, at := range in.restartTimes {
			if a.first <= at && at <= a.now {
				chart.Restarts = append(chart.Restarts, time.UnixMilli(at))
			}
		}
	}
	slices.SortFunc(chart.Restarts, time.Time.Compare)
	return chart
}

func chartStep(span int64, points, instances int) int64 {
	points = min(points, max(mostReadingsAChart/max(instances, 1), fewestPoints))
	least := span / int64(max(points-1, 1))
	for _, step := range chartSteps {
		if step >= least {
			return step
		}
	}
	return least
}

// effort is about how many histories one point of a chart reads.
func (r *reader) effort(ids []string, scope []*instance) int {
	if len(ids) == 0 && (r.asked.subjects[OfGPU] || r.asked.subjects[OfHost]) {
		return len(r.store.instanceByID)
	}
	return len(scope)
}

// scopeAt reads the scope's figures for one point.
func (r *reader) scopeAt(ids []string, scope []*instance, at int64) Figures {
	var members []member
	anyFresh := false
	eq := r.equipmentAt(ids, at, false)
	figuresOf := map[*instance]Figures{}
	for _, in := range scope {
		if !r.asked.subjects[OfInstance] {
			break
		}
		if now, ok := in.history.moment(at); ok && now.hasFigures() {
			anyFresh = anyFresh || now.state != Slow
			members = append(members, member{Figures: r.figures(in, now, ""), shape: now.shape})
			if len(eq.devices) > 0 {
				figuresOf[in] = members[len(members)-1].Figures
			}
		}
	}
	// Stale figures hold a fleet's total steady, but silence from all is a gap.
	if !anyFresh {
		members = nil
	}
	// One alone also has the fields that do not combine.
	switch {
	case len(scope) == 1 && len(members) == 1 && len(eq.devices) == 0:
		return members[0].Figures
	case len(scope) == 0 && len(eq.devices) == 1:
		return eq.figures[eq.devices[0]]
	}
	return r.total(members, eq, figuresOf)
}

func (f Figures) numbers(columns []Column) []float64 {
	values := make([]float64, len(columns))
	for i, c := range columns {
		values[i] = math.NaN()
		if v := f.Value(c); v.Status == Known {
			values[i] = v.Number
		}
	}
	return values
}

func milliseconds(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }
