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
// A top bucket has no end and cannot be shared out, so all that lies above its bound is one bin.
func (f Figures) Histogram(field *Field) []Bin {
	bins := f.occupiedBins(field)
	return rebin(bins, edgesOf(bins))
}

func (f Figures) occupiedBins(field *Field) (bins []Bin) {
	if spread := f.reading(field).spread; spread != nil {
		for _, b := range spread.buckets {
			bins = append(bins, Bin{Low: b.Low, High: b.High, Count: b.Count})
		}
	}
	return bins
}

// edgesOf lists every bound once, in order, except those inside a top bucket.
// If there is a bin for exactly 0, which has no width, 0 is listed twice.
func edgesOf(bins []Bin) []float64 {
	var edges []float64
	openFrom := math.Inf(1)
	for _, b := range bins {
		edges = append(edges, b.Low, b.High)
		if math.IsInf(b.High, 1) {
			openFrom = min(openFrom, b.Low)
		}
	}
	edges = slices.DeleteFunc(edges, func(edge float64) bool { return edge > openFrom && !math.IsInf(edge, 1) })
	slices.Sort(edges)
	edges = slices.Compact(edges)
	if slices.ContainsFunc(bins, func(b Bin) bool { return b.High == 0 }) {
		edges = slices.Insert(edges, 0, 0)
	}
	return edges
}

// rebin shares some bins out over those that lie between edges.
func rebin(bins []Bin, edges []float64) []Bin {
	out := make([]Bin, max(len(edges)-1, 0))
	for i := range out {
		out[i] = Bin{Low: edges[i], High: edges[i+1]}
		for _, b := range bins {
			out[i].Count += b.countIn(out[i])
		}
	}
	return out
}

// countIn is how many of its observations lie in another bin, if they are spread evenly.
func (b Bin) countIn(other Bin) float64 {
	if cannotBeShared := b.High == 0 || math.IsInf(b.High, 1); cannotBeShared {
		return b.Count * oneIf(other.High == b.High)
	}
	overlap := min(b.High, other.High) - max(b.Low, other.Low)
	return b.Count * (max(overlap, 0) / (b.High - b.Low))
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
	q.Columns = q.Columns[:1]
	q.Window = time.Millisecond // it is widened to the step, so that each observation is in one column
	r := s.newReader(q.Question)
	instances := s.instancesIn(q.Scope)
	a := newAxis(q, len(instances))
	r.widenTo(a.step)

	cacheKey := fmt.Sprint("heatmap", q.Scope, field.Name, a.step)
	points := s.charts.points(cacheKey, a, func(at int64) []float64 {
		r.longestWindow = 0
		figures := r.point(q.Scope, instances, at)
		if figures.reading(field).status == Absent {
			return nil
		}
		bins := figures.occupiedBins(field)
		// A scrape that spans several steps is in each of their columns, so they share its observations.
		if steps := float64(r.longestWindow) / float64(a.step); steps >= 1.5 {
			for i := range bins {
				bins[i].Count /= steps
			}
		}
		return flattenBins(bins)
	})
	columns := make([][]Bin, a.count)
	for i, flat := range points {
		columns[i] = unflattenBins(flat)
	}
	edges := edgesOf(slices.Concat(columns...))
	for i, flat := range points {
		if flat != nil {
			columns[i] = rebin(columns[i], edges)
		}
	}
	return Heatmap{From: time.UnixMilli(a.first), Step: milliseconds(a.step), Columns: columns}
}

// flattenBins writes bins as the chart cache can hold them. The result is never nil.
func flattenBins(bins []Bin) []float64 {
	flat := make([]float64, 0, 3*len(bins))
	for _, b := range bins {
		flat = append(flat, b.Low, b.High, b.Count)
	}
	return flat
}

func unflattenBins(flat []float64) (bins []Bin) {
	for b := range slices.Chunk(flat, 3) {
		bins = append(bins, Bin{Low: b[0], High: b[1], Count: b[2]})
	}
	return bins
}
