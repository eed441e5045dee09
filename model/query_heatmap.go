package model

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Bin counts the observations above Low and up to High, which is +Inf for the open top.
type Bin struct{ Low, High, Count float64 }

// Histogram returns a distribution's observations in the window, from its lowest occupied bucket to its highest.
// Where servers' buckets differ, each is shared out over the finer bins that it covers.
func (f Figures) Histogram(field *Field) []Bin {
	bins := f.occupiedBins(field)
	return rebin(bins, edgesOf(bins))
}

func (f Figures) occupiedBins(field *Field) (bins []Bin) {
	if spread := f.reading(field).spread; spread != nil {
		for _, b := range spread.buckets {
			bins = append(bins, Bin{b.Low, b.High, b.Count})
		}
	}
	return bins
}

// edgesOf lists every bound once, and twice where a bin has no width, as one for exactly 0 has.
func edgesOf(bins []Bin) []float64 {
	var edges []float64
	for _, b := range bins {
		edges = append(edges, b.Low, b.High)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	if slices.ContainsFunc(bins, func(b Bin) bool { return b.High == 0 }) {
		edges = slices.Insert(edges, 0, 0)
	}
	return edges
}

func rebin(bins []Bin, edges []float64) []Bin {
	out := make([]Bin, max(len(edges)-1, 0))
	for i := range out {
		o := &out[i]
		o.Low, o.High = edges[i], edges[i+1]
		for _, b := range bins {
			switch {
			case b.High == 0, math.IsInf(b.High, 1):
				if o.High == b.High {
					o.Count += b.Count
				}
			case b.Low <= o.Low && o.High <= b.High:
				o.Count += b.Count * ((o.High - o.Low) / (b.High - b.Low))
			}
		}
	}
	return out
}

// Heatmap is a distribution over time, on the same axis as a Chart of the same question.
type Heatmap struct {
	From    time.Time
	Step    time.Duration
	Columns [][]Bin // the observations of each step, all in the same bins; nil where nothing was sampled
}

// Heatmap answers q for the distribution of its first column.
func (s *Store) Heatmap(q ChartQuestion) Heatmap {
	field := q.Columns[0].Field
	q.Columns, q.Window = q.Columns[:1], time.Millisecond
	r, scope := s.newReader(q.Question), s.scope(q.Scope)
	a := newAxis(q, len(scope))
	r.widen(a.step)
	points := s.charts.points(fmt.Sprint("heatmap", q.Scope, field.Name, a.step), a, func(at int64) (packed []float64) {
		figures := r.scopeAt(q.Scope, scope, at)
		if figures.reading(field).status != Absent {
			packed = []float64{}
		}
		for _, b := range figures.occupiedBins(field) {
			packed = append(packed, b.Low, b.High, b.Count)
		}
		return packed
	})
	heatmap := Heatmap{From: time.UnixMilli(a.first), Step: milliseconds(a.step), Columns: make([][]Bin, a.count)}
	for i, packed := range points {
		for b := range slices.Chunk(packed, 3) {
			heatmap.Columns[i] = append(heatmap.Columns[i], Bin{b[0], b[1], b[2]})
		}
	}
	edges := edgesOf(slices.Concat(heatmap.Columns...))
	for i, packed := range points {
		if packed != nil {
			heatmap.Columns[i] = rebin(heatmap.Columns[i], edges)
		}
	}
	return heatmap
}
