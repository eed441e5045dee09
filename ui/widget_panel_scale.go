package ui

import (
	"math"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

const (
	// A guide stretches a scale by at most this factor. Further up it would flatten the series, and is left out.
	mostStretchForGuide = 4
	// A latency takes a log scale once its peak is this many times its usual value, and keeps it down to half of that.
	spikeForLogScale = 30
)

// scale fits the panel's lines. It stays as it was while that is a fair fit.
func (p panel) scale(a answers, previous chart.Scale) chart.Scale {
	first := p.columns[0]
	points := lineOf(a.dayBefore, first)
	for i, column := range p.columns {
		if i == 0 || len(a.dayBefore.Lines) == 0 {
			points = slices.Concat(points, lineOf(a.panels, column))
		}
	}
	peak := chart.Peak(points)
	if least, usual := leastAndUsual(lineOf(a.panels, first)); first.Unit() == model.Seconds && usual > 0 {
		isSpiky := peak > spikeForLogScale*usual || (previous.Log && peak > spikeForLogScale/2*usual)
		if isSpiky {
			return chart.LogScale(least/2, max(peak, p.limit))
		}
	}
	if guide := max(p.limit, lastKnown(p.ceilingOf(a.panels))); guide <= mostStretchForGuide*peak {
		peak = max(peak, guide)
	}
	return chart.Scale{Top: axisTop(first.Unit(), peak, previous.Top)}
}

// leastAndUsual looks at the points above 0. The usual one is the lower quartile, since a spike can last for most of a range.
func leastAndUsual(points []float64) (least, usual float64) {
	points = slices.DeleteFunc(slices.Clone(points), func(point float64) bool { return math.IsNaN(point) || point <= 0 })
	if len(points) == 0 {
		return 0, 0
	}
	slices.Sort(points)
	return points[0], points[len(points)/4]
}

func (p panel) ceilingOf(charts model.Chart) []float64 {
	for _, l := range charts.Lines {
		if l.Column.Name() == p.ceiling {
			return l.Points
		}
	}
	return nil
}

func (p panel) guides(f *frame) (guides []chart.Guide) {
	if ceiling := p.ceilingOf(f.answers.panels); ceiling != nil {
		guides = append(guides, chart.Guide{Values: ceiling, Label: "capacity", Style: f.palette.style(themes.Muted)})
	}
	if p.limit > 0 {
		label := "objective " + p.columns[0].Unit().Tick(p.limit)
		guides = append(guides, chart.Guide{Values: []float64{p.limit}, Label: label, Style: f.palette.style(themes.Muted)})
	}
	return guides
}

// lastKnown is 0 if no point is.
func lastKnown(points []float64) float64 {
	for _, point := range slices.Backward(points) {
		if !math.IsNaN(point) {
			return point
		}
	}
	return 0
}
