package sizing

import (
	"io"
	"math"

	"github.com/llmtop/llmtop/internal/output/jsonout"
	"github.com/llmtop/llmtop/model"
)

// WriteJSON writes the answer as one line.
func (a *Answer) WriteJSON(w io.Writer) error {
	e := &jsonout.Encoder{}
	_, err := w.Write(e.Line(func() {
		e.Count("schema", jsonout.Schema).Time("from", a.From).Time("to", a.To)
		if a.snapshot.Simulated {
			e.Bool("simulated", true)
		}
		e.Object("fleet", func() {
			e.Count("instances", a.snapshot.Fleet.Instances)
			a.writeFigures(e, a.snapshot.Fleet.Figures)
			a.writeNeed(e, a.replicasNeeded())
		})
		jsonout.Objects(e, "models", a.pools, func(p *pool) {
			e.Quoted("model", p.Value).Number("replicas", math.Round(p.count))
			a.writeFigures(e, p.Figures)
			a.writeNeed(e, p.needed)
			a.writeSizedCost(e, p)
			p.curve.writeJSON(e)
		})
		jsonout.Objects(e, "instances", a.snapshot.Instances, func(in *model.Instance) {
			e.String("id", in.ID).String("name", in.Name).String("engine", in.Engine).String("model", in.Model).String("state", string(in.State))
			a.writeFigures(e, in.Figures)
			if c := in.Capacity(); c != nil && c.Unknown == "" {
				writeConditions(e, c)
			}
		})
	}))
	return err
}

func (a *Answer) writeFigures(e *jsonout.Encoder, f model.Figures) {
	for _, c := range a.columns.all() {
		e.Value(c.Name(), f.Value(c))
	}
	e.Capacity(f)
	a.writeCost(e, f)
}

func (a *Answer) writeNeed(e *jsonout.Encoder, n need) {
	if n.unknown != "" || !a.HasFigures() {
		e.Null("replicas_needed").Given("replicas_unknown_because", n.unknown)
		return
	}
	e.Count("replicas_needed", n.likely).Numbers("replicas_needed_range", float64(n.fewest), float64(n.most))
}

func writeConditions(e *jsonout.Encoder, c *model.Capacity) {
	e.Number("running_at_capacity", c.Batch*float64(c.Engines))
	if c.BatchLimit > 0 {
		e.Number("batch_limit", c.BatchLimit).String("batch_limit_from", string(c.LimitSource))
	}
	if c.Lengths.AreKnown {
		e.Object("lengths", func() {
			e.Number("input", c.Lengths.Prompt).Number("computed", c.Lengths.Computed).Number("output", c.Lengths.Output)
		})
	}
	if remedy, isKnown := c.Remedy(); isKnown {
		e.Number("gain_if_raised", remedy.Gain)
	}
}

func (c curve) writeJSON(e *jsonout.Encoder) {
	if c.points == nil {
		return
	}
	e.Object("latency", func() {
		e.String("column", c.column.Name())
		jsonout.Objects(e, "points", c.points, func(pt *point) {
			e.Number("load", pt.load).Number("requests_per_second", pt.requests)
			e.Number("predicted", pt.predicted).Number("measured", pt.measured).Count("windows", pt.windows)
		})
	})
}
