package model

import (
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
// The last is of the step under way, and is read at the time of the question.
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
	mostCachedCharts   = 256
)

// Chart answers q.
func (s *Store) Chart(q ChartQuestion) Chart {
	r := s.newReader(q.Question)
	scope := s.scope(q.Scope)
	step := chartStep(r.span, q.Points, scope)
	count := min(int((r.span+step-1)/step)+1, max(q.Points, 1))
	now := q.At.UnixMilli()
	last := (now + step - 1) / step * step
	first := last - int64(count-1)*step
	r.widen(step)

	chart := Chart{From: time.UnixMilli(first), Step: milliseconds(step)}
	for _, c := range q.Columns {
		chart.Lines = append(chart.Lines, Line{c, make([]float64, count)})
	}
	key := fmt.Sprint(q.Scope, q.Columns, step, r.window, r.rateWindow, q.Percentiles)
	cached, points := s.charts.take(key), make(map[int64][]float64, count)
	for i := range count {
		at := first + int64(i)*step
		values, ok := cached[at]
		if !ok || at > now {
			values = r.point(scope, q.Columns, min(at, now))
		}
		if at <= now {
			points[at] = values
		}
		for j, v := range values {
			chart.Lines[j].Points[i] = v
		}
	}
	s.charts.keep(key, points, now)

	for _, in := range scope {
		chart.Resolution = max(chart.Resolution, milliseconds(in.history.resolutionAfter(first)))
		for _, at := range in.restartTimes {
			if first <= at && at <= now {
				chart.Restarts = append(chart.Restarts, time.UnixMilli(at))
			}
		}
	}
	slices.SortFunc(chart.Restarts, time.Time.Compare)
	return chart
}

func chartStep(span int64, points int, scope []*instance) int64 {
	points = min(points, max(mostReadingsAChart/max(len(scope), 1), fewestPoints))
	least := span / int64(max(points-1, 1))
	for _, step := range chartSteps {
		if step >= least {
			return step
		}
	}
	return least
}

// point reads the scope's figures at one time.
func (r *reader) point(scope []*instance, columns []Column, at int64) []float64 {
	var members []member
	for _, in := range scope {
		// Stale figures hold a fleet's total steady, but on its own chart a silent instance is a gap.
		if now, ok := in.history.moment(at); ok && now.hasFigures() && (now.state != Slow || len(scope) > 1) {
			members = append(members, member{r.figures(in, now, ""), now.shape.role})
		}
	}
	figures := r.combine(members)
	if len(scope) == 1 && len(members) == 1 {
		figures = members[0].Figures
	}
	values := make([]float64, len(columns))
	for i, c := range columns {
		values[i] = math.NaN()
		if v := figures.Value(c); v.Status == Known {
			values[i] = v.Number
		}
	}
	return values
}

// chartCache keeps the points of recent charts, so that each frame computes only the new ones.
type chartCache struct {
	recent, older map[string]map[int64][]float64
	through       int64 // no cached point is later
	staleFrom     int64 // a sample that ended then arrived after points were cached; 0 if none
}

// noteSample marks the points that a late sample changes.
func (c *chartCache) noteSample(end int64) {
	if end <= c.through && (c.staleFrom == 0 || end < c.staleFrom) {
		c.staleFrom = end
	}
}

func (c *chartCache) take(key string) map[int64][]float64 {
	if c.staleFrom != 0 {
		c.older = nil
		for _, points := range c.recent {
			for at := range points {
				if at >= c.staleFrom {
					delete(points, at)
				}
			}
		}
		c.staleFrom = 0
	}
	if points, ok := c.recent[key]; ok {
		return points
	}
	return c.older[key]
}

func (c *chartCache) keep(key string, points map[int64][]float64, through int64) {
	if c.recent == nil || len(c.recent) >= mostCachedCharts {
		c.older, c.recent = c.recent, map[string]map[int64][]float64{}
	}
	c.recent[key], c.through = points, max(c.through, through)
}

func milliseconds(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }
