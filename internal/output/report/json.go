package report

import (
	"time"

	"github.com/llmtop/llmtop/model"
)

const schema = 1

func (w *Writer) jsonFrame(snap model.Snapshot) {
	e, fields := &w.encoder, w.jsonFields()
	gpuFields, hostFields := fields.of(model.OfGPU), fields.of(model.OfHost)
	e.text = e.text[:0]
	e.object("", func() {
		e.count("schema", schema).string("time", timestamp(snap.Time))
		e.span("window", snap.Window).span("rate_window", snap.RateWindow).span("step", snap.Step)
		if snap.Simulated {
			e.literal("simulated", "true")
		}
		e.object("fleet", func() { e.fleet(fields, &snap.Fleet) })
		objects(e, "groups", snap.Groups, func(g *model.Group) {
			e.string("key", g.Key).literal("value", string(appendQuoted(nil, g.Value))).fleet(fields, &g.Fleet)
		})
		objects(e, "targets", snap.Targets, e.target)
		objects(e, "instances", snap.Instances, func(in *model.Instance) { e.instance(fields, in) })
		objects(e, "gpus", snap.GPUs, func(d *model.Device) { e.gpu(gpuFields, d) })
		objects(e, "hosts", snap.Hosts, func(d *model.Device) { e.string("kind", d.Kind).device(hostFields, d) })
		objects(e, "findings", snap.Findings, e.finding)
	})
	_, _ = w.out.Write(append(e.text, '\n')) // Flush returns the error too
}

func (e *encoder) fleet(fields jsonFields, f *model.Fleet) {
	e.count("instances", f.Instances).count("up", f.States[model.Up]).count("available", f.Available).count("pending", f.Pending)
	e.figures(fields, f.Figures)
	e.objectives(f.Objectives)
}

func (e *encoder) span(key string, d time.Duration) *encoder {
	if d == model.AllTime {
		return e.null(key)
	}
	return e.number(key, d.Seconds())
}

func (e *encoder) time(key string, t time.Time) *encoder {
	if t.IsZero() {
		return e.null(key)
	}
	return e.string(key, timestamp(t))
}

// given writes a text only if there is one.
func (e *encoder) given(key, value string) *encoder {
	if value == "" {
		return e
	}
	return e.string(key, value)
}

func (e *encoder) target(t *model.TargetStatus) {
	e.string("id", t.ID).string("url", t.URL).string("kind", t.Kind).string("state", string(t.State)).string("error", t.Cause)
	if t.Scrape != (model.Scrape{}) {
		e.span("scrape_seconds", t.Took).count("page_bytes", t.Bytes).count("series", t.Series).count("skipped_lines", t.Skipped)
	}
}

func (e *encoder) instance(fields jsonFields, in *model.Instance) {
	e.string("id", in.ID).string("name", in.Name).string("url", in.Target.URL).string("engine", in.Engine).string("model", in.Model)
	e.object("labels", func() {
		for name, value := range in.Labels().All() {
			e.string(name, value)
		}
	})
	e.given("role", in.Role).given("gpus_joined_by", string(in.GPUsJoinedBy)).given("host_joined_by", string(in.HostJoinedBy))
	e.string("state", string(in.State)).string("error", in.Cause).time("sampled", in.Sampled).count("restarts", in.Restarts)
	e.figures(fields, in.Figures)
	e.objectives(in.Objectives)
	e.parts(fields, in.Parts)
}

func (e *encoder) parts(fields jsonFields, parts []model.Part) {
	objects(e, "parts", parts, func(p *model.Part) { e.string("name", p.Name).figures(fields, p.Figures) })
}

func (e *encoder) gpu(fields jsonFields, d *model.Device) {
	if e.string("uuid", d.UUID); d.Index >= 0 {
		e.count("index", d.Index)
	} else {
		e.null("index")
	}
	e.device(fields, d)
	e.string("health", string(d.Health)).strings("problems", d.Problems)
	e.strings("throttle", d.Throttle)
	e.parts(fields, d.Parts)
}

func (e *encoder) device(fields jsonFields, d *model.Device) {
	e.string("id", d.ID).string("host", d.Host).string("name", d.Name).strings("instances", d.Instances)
	e.string("joined_by", string(d.JoinedBy)).strings("sources", d.Sources)
	e.string("state", string(d.State)).string("error", d.Cause).time("sampled", d.Sampled).figures(fields, d.Figures)
}
