package jsonout

import "github.com/llmtop/llmtop/model"

// Value writes null for a figure with no data, and nothing for one that is not exported.
func (e *Encoder) Value(key string, v model.Value) *Encoder {
	switch v.Status {
	case model.Known:
		e.Number(key, v.Number)
	case model.Empty:
		e.Null(key)
	}
	return e
}

// Device writes the members that GPUs and hosts share.
func (e *Encoder) Device(fields Fields, d *model.Device) {
	e.String("id", d.ID).String("host", d.Host).String("name", d.Name).Strings("instances", d.Instances)
	e.String("joined_by", string(d.JoinedBy)).Strings("sources", d.Sources)
	e.String("state", string(d.State)).String("error", d.Cause).Time("sampled", d.Sampled).Figures(fields, d.Figures)
}

// Objectives writes nothing if there are none.
func (e *Encoder) Objectives(all []model.Attainment) {
	if len(all) == 0 {
		return
	}
	Objects(e, "objectives", all, func(a *model.Attainment) {
		e.String("field", a.Within.Field.Name).Number("limit", a.Limit).Number("goal", a.Goal)
		e.Value("share", a.Now).observed("count", a.Count, a.Now)
		e.Value("range_share", a.OverRange).observed("range_count", a.RangeCount, a.OverRange)
		e.outcome("met", a.Outcome).outcome("range_met", a.RangeOutcome).Given("unknown_because", a.Doubt)
		e.Number("held", a.Held).Number("range_held", a.RangeHeld).Count("not_exported_by", a.NotExportedBy)
		e.Bool("estimated", a.Now.Mark == model.Estimate || a.OverRange.Mark == model.Estimate)
	})
}

// observed writes the count behind a share, which is unknown if nothing exports it.
func (e *Encoder) observed(key string, count float64, share model.Value) {
	if share.Status == model.Absent {
		e.Null(key)
		return
	}
	e.Number(key, count)
}

func (e *Encoder) outcome(key string, o model.Outcome) *Encoder {
	if o == model.Undecided {
		return e.Null(key)
	}
	return e.Bool(key, o == model.Met)
}

// Capacity writes what an estimate has besides its fields, or why there is none.
func (e *Encoder) Capacity(figures model.Figures) {
	c := figures.Capacity()
	if c == nil {
		return
	}
	if c.Unknown != "" {
		e.Null("limited_by").String("capacity_unknown_because", string(c.Unknown))
		return
	}
	e.String("limited_by", string(c.LimitedBy)).Bool("capacity_measured", c.IsMeasured)
	e.Object("ranges", func() {
		e.Numbers("capacity_output_tokens_per_second", c.OutputTokens.Low, c.OutputTokens.High)
		if c.Requests.Likely > 0 {
			e.Numbers("capacity_requests_per_second", c.Requests.Low, c.Requests.High)
		}
	})
	if c.Unless > 0 {
		e.Number("capacity_unless_batch_limit_below", c.Unless)
	}
}

// LeftOut names the instances whose requests the latencies lack. It writes nothing if there are none.
func (e *Encoder) LeftOut(all model.Omissions) {
	if len(all) == 0 {
		return
	}
	Objects(e, "latency_leaves_out", all, func(o *model.Omission) {
		e.String("instance", o.ID).String("why", o.Why).Bool("over", o.Over)
	})
}

// Evidence writes a finding's figures by their names.
func (e *Encoder) Evidence(figures []model.Evidence) {
	e.Object("evidence", func() {
		for _, figure := range figures {
			e.Number(figure.Name, figure.Number)
		}
	})
}
