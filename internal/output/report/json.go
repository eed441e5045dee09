package report

import (
	"cmp"
	"strings"

	"github.com/llmtop/llmtop/internal/output/jsonout"
	"github.com/llmtop/llmtop/model"
)

// encoder writes the parts of one summary.
type encoder struct {
	*jsonout.Encoder
	s      *Summary
	fields jsonout.Fields
}

func (s *Summary) json(against *Summary) string {
	e, fields := new(jsonout.Encoder), jsonout.NewFields(s.catalog, nil)
	return string(e.Line(func() {
		e.Count("schema", jsonout.Schema)
		encoder{Encoder: e, s: s, fields: fields}.summary()
		if against == nil {
			return
		}
		e.Object("verdict", func() { s.verdictOn(against).encode(e) })
		e.Object("against", encoder{Encoder: e, s: against, fields: fields}.summary)
		jsonout.Objects(e, "differences", s.pairs(against), func(pair *[2]subject) {
			e.String("instance", pair[0].id)
			for _, d := range s.compare(pair[0], against, pair[1]) {
				by, ratio := d.change()
				e.Object(d.key, func() {
					e.Value("value", d.now).Value("against", d.before).Number("difference", by).Number("change", ratio)
				})
			}
		})
	}))
}

func (e encoder) heading() {
	s := e.s
	e.String("source", model.Printable(s.Source)).Time("from", s.From).Time("to", s.To).Bool("thinned", s.Thinned)
	if s.simulated {
		e.Bool("simulated", true)
	}
	e.Strings("problems", s.Problems)
	jsonout.Objects(e.Encoder, "gaps", s.Gaps, func(gap *model.Stretch) { e.Time("from", gap.From).Time("to", gap.To) })
}

func (e encoder) summary() {
	s := e.s
	e.heading()
	jsonout.Objects(e.Encoder, "incidents", s.Incidents, e.incident)
	e.Object("fleet", func() {
		e.Count("instances", s.count)
		e.subject(s.fleet)
	})
	jsonout.Objects(e.Encoder, "groups", s.groups, func(sub *subject) {
		key := s.GroupBy.Name()
		e.String("key", key).Quoted("value", strings.TrimPrefix(sub.id, key+"=")).Count("instances", len(sub.members))
		e.subject(*sub)
	})
	jsonout.Objects(e.Encoder, "instances", s.instances, func(sub *subject) {
		e.String("id", sub.id).String("engine", sub.engine).String("model", sub.model)
		e.Strings("models", sub.models)
		e.String("state", string(sub.state)).String("error", sub.cause)
		e.subject(*sub)
	})
	gpuFields := e.fields.Of(model.OfGPU)
	jsonout.Objects(e.Encoder, "gpus", s.gpus, func(d *model.Device) {
		e.String("uuid", d.UUID).String("health", string(d.Health)).Strings("problems", d.Problems)
		e.Device(gpuFields, d)
	})
	jsonout.Objects(e.Encoder, "findings", s.Episodes, e.episode)
	e.marks()
	jsonout.Objects(e.Encoder, "events", s.Events, func(event *model.Event) {
		e.Time("time", event.Time).String("kind", string(event.Kind)).String("instance", event.Instance).String("summary", event.Summary())
	})
}

func (e encoder) episode(f *model.Episode) {
	e.String("id", f.ID).String("severity", string(f.Severity)).String("instance", f.Instance).Given("gpu", f.GPU)
	e.Time("since", f.Since).Time("until", f.Until).String("summary", f.Summary()).String("advice", f.Advice)
	e.Time("fired", f.Fired).Bool("cut_short", f.CutShort)
	e.Evidence(f.Evidence)
}

func (e encoder) subject(sub subject) {
	e.Count("restarts", sub.restarts)
	e.Number("idle_seconds", sub.duty.idle.Seconds())
	estimated := append(e.measures(sub), e.peaks(sub)...)
	e.Object("http_statuses", func() {
		for _, c := range e.s.statuses(sub) {
			e.Number(cmp.Or(c.status, "unknown"), c.count)
		}
	})
	jsonout.Objects(e.Encoder, "days", sub.days, func(d *day) {
		e.String("date", d.date)
		for _, m := range e.s.dailyMeasures() {
			v, _ := e.s.value(subject{Figures: d.Figures}, m)
			e.Value(m.key, v)
		}
	})
	e.Object("measured_at", func() {
		for _, f := range e.s.latencies(sub) {
			e.String(f.Name, string(f.Where))
		}
	})
	estimated = append(estimated, e.distributions(sub)...)
	e.Given("cost_unknown_because", sub.CostUnknown())
	e.LeftOut(sub.leftOut)
	e.Objectives(sub.objectives)
	e.Strings("estimated", estimated)
}

func (e encoder) measures(sub subject) (estimated []string) {
	for _, m := range measures {
		v, _ := e.s.value(sub, m)
		e.Value(m.key, v)
		if v.Mark == model.Estimate {
			estimated = append(estimated, m.key)
		}
	}
	return estimated
}

func (e encoder) peaks(sub subject) (estimated []string) {
	for _, name := range peaked {
		p := sub.peaks[name]
		if p.Status != model.Known {
			continue
		}
		e.Number(name+"_peak", p.Number).Time(name+"_peak_at", p.at)
		if p.Mark == model.AtMost {
			estimated = append(estimated, name+"_peak")
		}
	}
	return estimated
}

func (e encoder) distributions(sub subject) (estimated []string) {
	for i, f := range e.fields {
		if f.Kind != model.Distribution {
			continue
		}
		exported := e.Figure(&e.fields[i], f.Key, sub.Figures)
		if exported && sub.Estimated(f.Field) {
			estimated = append(estimated, f.Key)
		}
	}
	return estimated
}
