package replay

import (
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// activity is the latest answer of Activity.
type activity struct {
	to     time.Time
	points []float64
}

// Activity returns the requests running, at so many times spread evenly over Span.
func (p *Player) Activity(points int) []float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	from, to := p.source.Span()
	span := max(to.Sub(from), time.Second)
	if points < 1 {
		return nil
	}
	hasGrownLittle := to.Sub(p.activity.to) < max(span/time.Duration(points), 5*time.Second)
	if len(p.activity.points) == points && hasGrownLittle {
		return p.activity.points
	}
	p.activity.to = to
	if p.source.Cost(from, to, quickSamples) < quickSamples && span < time.Duration(points)*time.Minute {
		p.activity.points = p.activityFromSamples(from, to, points) // the summaries, one a minute, would be too few
	} else {
		p.activity.points = p.activityFromSummaries(from, span, points)
	}
	return p.activity.points
}

func (p *Player) activityFromSamples(from, to time.Time, points int) []float64 {
	store := model.NewStore(p.catalog, p.budget/mostStretches)
	for sample := range p.samples(from.Add(-p.sampleGap(from)), to, false) {
		store.Add(sample)
	}
	return store.Activity(from, to, points)
}

func (p *Player) activityFromSummaries(from time.Time, span time.Duration, points int) []float64 {
	running := slices.Repeat([]float64{math.NaN()}, points)
	point := func(at time.Time) int {
		return min(int(float64(points)*at.Sub(from).Seconds()/span.Seconds()), points-1)
	}
	for _, chunk := range p.source.Activity() {
		for i := max(point(chunk.From), 0); i <= point(chunk.To); i++ {
			if math.IsNaN(running[i]) || chunk.Running > running[i] {
				running[i] = chunk.Running
			}
		}
	}
	return running
}
