package report

import (
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

const schema = 1

var (
	emptyList = []byte("[]")
	truth     = []byte("true")
)

func (w *Writer) jsonFrame(snap model.Snapshot) *object {
	fields := w.jsonFields()
	o := new(object).count("schema", schema).string("time", timestamp(snap.Time))
	o.raw("window", seconds(snap.Window)).raw("rate_window", seconds(snap.RateWindow)).raw("step", seconds(snap.Step))
	if snap.Simulated {
		o.raw("simulated", truth)
	}
	fleet := new(object).count("instances", snap.Fleet.Instances).count("up", snap.Fleet.States[model.Up])
	fleet.count("available", snap.Fleet.Available).count("pending", snap.Fleet.Pending)
	o.raw("fleet", fields.write(fleet, snap.Fleet.Figures).close()).raw("groups", emptyList)
	o.raw("targets", list(snap.Targets, func(t model.TargetStatus) []byte {
		o := new(object).string("id", t.ID).string("url", t.URL).string("kind", t.Kind).string("state", string(t.State)).string("error", t.Cause)
		if t.Scrape != (model.Scrape{}) {
			o.number("scrape_seconds", t.Took.Seconds()).count("page_bytes", t.Bytes).count("series", t.Series).count("skipped_lines", t.Skipped)
		}
		return o.close()
	}))
	o.raw("instances", list(snap.Instances, fields.instance))
	return o.raw("gpus", list(snap.GPUs, fields.of(model.OfGPU).device)).raw("hosts", list(snap.Hosts, fields.of(model.OfHost).device)).raw("findings", emptyList)
}

func seconds(d time.Duration) []byte {
	if d == model.AllTime {
		return null
	}
	return number(d.Seconds())
}

// jsonField is a field with the columns that JSON shows of it.
type jsonField struct {
	*model.Field
	key                  string
	figure, count, worst model.Column
	percentiles          []model.Column
}

type jsonFields []jsonField

// jsonFields lists every field. A distribution has the usual percentiles, and any other that --columns names.
func (w *Writer) jsonFields() jsonFields {
	var fields jsonFields
	for _, f := range w.Catalog.Fields() {
		field := jsonField{Field: f, key: f.Name, figure: w.Catalog.MustColumn(f.Name)}
		if f.Worst != 0 {
			field.worst = w.Catalog.MustColumn(f.Name + ".worst")
		}
		if f.Kind == model.Distribution {
			field.count = w.Catalog.MustColumn(f.Name + ".count")
			field.percentiles = w.named(strings.ReplaceAll("#.p50 #.p90 #.p95 #.p99", "#", f.Name))
			for _, c := range w.Columns {
				if s := statistic(c); c.Field == f && (s == "max" || strings.HasPrefix(s, "p")) && !slices.Contains(field.percentiles, c) {
					field.percentiles = append(field.percentiles, c)
				}
			}
		}
		fields = append(fields, field)
	}
	return fields
}

func statistic(c model.Column) string {
	_, suffix, _ := strings.Cut(c.Name(), ".")
	return suffix
}

func (fields jsonFields) instance(in model.Instance) []byte {
	o := new(object).string("id", in.ID).string("name", in.Name).string("url", in.Target.URL)
	o.string("engine", in.Engine).string("model", in.Model).raw("labels", new(object).close())
	if in.Role != "" {
		o.string("role", in.Role)
	}
	if in.GPUsJoinedBy != "" {
		o.string("gpus_joined_by", string(in.GPUsJoinedBy))
	}
	if in.HostJoinedBy != "" {
		o.string("host_joined_by", string(in.HostJoinedBy))
	}
	o.string("state", string(in.State)).string("error", in.Cause)
	if in.Sampled.IsZero() {
		o.raw("sampled", null)
	} else {
		o.string("sampled", timestamp(in.Sampled))
	}
	fields.write(o.count("restarts", in.Restarts), in.Figures)
	return o.raw("parts", list(in.Parts, fields.part)).close()
}

func (fields jsonFields) part(p model.Part) []byte {
	return fields.write(new(object).string("name", p.Name), p.Figures).close()
}

// of returns the fields of one GPU or host, whose keys need no prefix and which has no worst.
func (fields jsonFields) of(subject model.Subject) (own jsonFields) {
	for _, f := range fields {
		if f.Subject == subject {
			f.key, f.worst = strings.TrimPrefix(f.Name, string(subject)), model.Column{}
			own = append(own, f)
		}
	}
	return own
}

func (fields jsonFields) device(d model.Device) []byte {
	o := new(object).string("id", d.ID)
	isGPU := d.Kind == "gpu"
	if !isGPU {
		o.string("kind", d.Kind)
	} else if o.string("uuid", d.UUID); d.Index >= 0 {
		o.count("index", d.Index)
	} else {
		o.raw("index", null)
	}
	o.string("host", d.Host).string("name", d.Name).raw("instances", list(d.Instances, quote)).string("joined_by", string(d.JoinedBy))
	o.raw("sources", list(d.Sources, quote)).string("state", string(d.State)).string("error", d.Cause).string("sampled", timestamp(d.Sampled))
	if isGPU {
		o.string("health", string(d.Health)).raw("problems", list(d.Problems, quote)).raw("throttle", list(d.Throttle, quote))
		o.raw("parts", list(d.Parts, fields.part))
	}
	return fields.write(o, d.Figures).close()
}

// write adds every field that the source exports, and names those that are estimates or cover a lifetime.
func (fields jsonFields) write(o *object, figures model.Figures) *object {
	var estimated, lifetime []string
	for _, f := range fields {
		if !f.write(o, f.key, figures) {
			continue
		}
		if figures.Estimated(f.Field) {
			estimated = append(estimated, f.key)
		}
		if figures.Value(f.figure).Lifetime && f.Kind != model.Distribution {
			lifetime = append(lifetime, f.key)
		}
		if v := figures.Value(f.worst); v.Status == model.Known {
			o.number(f.key+"_worst", v.Number)
		}
		if rows := figures.Rows(f.Field); len(rows) > 0 {
			o.raw(f.key+"_rows", list(rows, f.row))
		}
	}
	if o.raw("estimated", list(estimated, quote)); len(lifetime) > 0 {
		o.raw("lifetime_fields", list(lifetime, quote))
	}
	return o
}

func (f jsonField) row(r model.Row) []byte {
	o := new(object)
	for i, label := range r.Labels {
		o.string(f.By[i], label)
	}
	f.write(o, "value", r.Figures)
	return o.close()
}

func (f jsonField) write(o *object, key string, figures model.Figures) (exported bool) {
	switch v := figures.Value(f.figure); {
	case v.Status == model.Empty:
		o.raw(key, null)
	case f.Kind == model.Distribution:
		d := f.distribution(figures)
		if d == nil {
			return false
		}
		o.raw(key, d.close())
	case v.Status == model.Known:
		o.number(key, v.Number)
	default:
		return false
	}
	return true
}

func (f jsonField) distribution(figures model.Figures) *object {
	d, ranges := new(object), new(object)
	lifetime := false
	add := func(key string, c model.Column) model.Value {
		v := figures.Value(c)
		if v.Status == model.Known {
			d.number(key, v.Number)
			lifetime = v.Lifetime
		}
		return v
	}
	hasBuckets := add("count", f.count).Status == model.Known
	add("mean", f.figure)
	for _, c := range f.percentiles {
		if v := add(statistic(c), c); v.Status == model.Known && hasBuckets {
			ranges.raw(statistic(c), list([]float64{v.Low, v.High}, number))
		}
	}
	if len(d.text) == 0 {
		return nil
	}
	if len(ranges.text) > 0 {
		d.raw("ranges", ranges.close())
		d.raw("buckets", list(figures.Histogram(f.Field), func(b model.Bin) []byte { return list([]float64{b.Low, b.High, b.Count}, number) }))
	}
	if lifetime {
		d.raw("lifetime", truth)
	}
	return d
}
