package sizing

import (
	"fmt"
	"math"

	"github.com/llmtop/llmtop/internal/output/jsonout"
	"github.com/llmtop/llmtop/model"
)

func costColumns(catalog *model.Catalog) []model.Column {
	return []model.Column{catalog.MustColumn("cost_per_hour"), catalog.MustColumn("cost_per_million_output_tokens")}
}

// poolCost is what a pool costs, with NaN for what is not known. A replica that is added is taken to cost what the present ones do.
type poolCost struct {
	isPriced                       bool
	hour, million                  float64
	millionAtCapacity, hourAsSized float64
}

func (a *Answer) costOf(p *pool) poolCost {
	columns := costColumns(a.catalog)
	c := poolCost{
		isPriced: p.Figures.Value(columns[0]).Status != model.Absent,
		hour:     number(p.Figures, columns[0]), million: number(p.Figures, columns[1]),
		millionAtCapacity: math.NaN(), hourAsSized: math.NaN(),
	}
	if p.typical == nil {
		return c
	}
	// One that is down is paid for but has no capacity, so a replica's price comes from the bills, and not from the pool's total.
	var sum, count float64
	for _, in := range p.replicas {
		sum, count = sum+number(in.Figures, columns[0]), count+1
	}
	ofReplica := (sum + a.costOfHelpers(p, columns[0])) / count
	c.millionAtCapacity = ofReplica * p.count / (p.Capacity().OutputTokens.Likely * 3600) * 1e6
	if p.needed.unknown == "" {
		c.hourAsSized = ofReplica * float64(p.needed.likely)
	}
	return c
}

// costOfHelpers is that of the servers which a pool's replicas cannot do without: prefill servers, and a replica's later nodes.
func (a *Answer) costOfHelpers(p *pool, hourly model.Column) (sum float64) {
	for i := range a.snapshot.Instances {
		in := &a.snapshot.Instances[i]
		if in.Model == p.Value && in.Capacity() == nil && in.State.HasFigures() && in.Role != "router" {
			sum += number(in.Figures, hourly)
		}
	}
	return sum
}

// costText is empty with no price.
func (a *Answer) costText(p *pool) string {
	c, money := a.costOf(p), model.Money.Format
	switch {
	case !c.isPriced:
		return ""
	case math.IsNaN(c.hour):
		return "unknown: " + p.CostUnknown()
	}
	text := money(c.hour) + " an hour"
	switch {
	case !math.IsNaN(c.million) && !math.IsNaN(c.millionAtCapacity):
		text += fmt.Sprintf("; a million tokens out cost %s now, and %s at capacity", money(c.million), money(c.millionAtCapacity))
	case !math.IsNaN(c.million):
		text += "; a million tokens out cost " + money(c.million)
	case !math.IsNaN(c.millionAtCapacity):
		text += "; a million tokens out would cost " + money(c.millionAtCapacity) + " at capacity"
	}
	if !math.IsNaN(c.hourAsSized) {
		text += fmt.Sprintf("; %s would cost %s an hour", replicas(p.needed.likely), money(c.hourAsSized))
	}
	return text
}

// writeCost writes nothing with no price.
func (a *Answer) writeCost(e *jsonout.Encoder, f model.Figures) {
	for _, c := range costColumns(a.catalog) {
		e.Value(c.Name(), f.Value(c))
	}
	e.Given("cost_unknown_because", f.CostUnknown())
}

func (a *Answer) writeSizedCost(e *jsonout.Encoder, p *pool) {
	if c := a.costOf(p); c.isPriced {
		e.Number("cost_per_million_output_tokens_at_capacity", c.millionAtCapacity).Number("cost_per_hour_of_replicas_needed", c.hourAsSized)
	}
}
