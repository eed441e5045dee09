package report

import (
	"slices"
	"strings"

	"github.com/llmtop/llmtop/model"
)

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

// figures writes every field that the source exports, and names those that are estimates or cover a lifetime.
func (e *encoder) figures(fields jsonFields, figures model.Figures) {
	var estimated, lifetime []string
	for i := range fields {
		f := &fields[i]
		if !e.figure(f, f.key, figures) {
			continue
		}
		if figures.Estimated(f.Field) {
			estimated = append(estimated, f.key)
		}
		if f.Kind != model.Distribution && figures.Value(f.figure).Lifetime {
			lifetime = append(lifetime, f.key)
		}
		if v := figures.Value(f.worst); v.Status == model.Known {
			e.number(f.key+"_worst", v.Number)
		}
		if rows := figures.Rows(f.Field); len(rows) > 0 {
			objects(e, f.key+"_rows", rows, func(row *model.Row) {
				for j, label := range row.Labels {
					e.string(f.By[j], label)
				}
				e.figure(f, "value", row.Figures)
			})
		}
	}
	if e.strings("estimated", estimated); len(lifetime) > 0 {
		e.strings("lifetime_fields", lifetime)
	}
}

func (e *encoder) figure(f *jsonField, key string, figures model.Figures) (exported bool) {
	switch v := figures.Value(f.figure); {
	case v.Status == model.Empty:
		e.null(key)
	case f.Kind == model.Distribution:
		return e.distribution(f, key, figures)
	case v.Status == model.Known:
		e.number(key, v.Number)
	default:
		return false
	}
	return true
}

func (e *encoder) distribution(f *jsonField, key string, figures model.Figures) (exported bool) {
	count, mean := figures.Value(f.count), figures.Value(f.figure)
	var names []string
	var percentiles []model.Value
	for _, c := range f.percentiles {
		if v := figures.Value(c); v.Status == model.Known {
			names, percentiles = append(names, statistic(c)), append(percentiles, v)
		}
	}
	counted := count.Status == model.Known
	if !counted && percentiles == nil {
		return false
	}
	e.object(key, func() {
		if counted {
			e.number("count", count.Number)
		}
		if mean.Status == model.Known {
			e.number("mean", mean.Number)
		}
		for i, v := range percentiles {
			e.number(names[i], v.Number)
		}
		if counted && percentiles != nil {
			e.object("ranges", func() {
				for i, v := range percentiles {
					e.numbers(names[i], v.Low, v.High)
				}
			})
			e.array("buckets", func() {
				for _, b := range figures.Histogram(f.Field) {
					e.numbers("", b.Low, b.High, b.Count)
				}
			})
		}
		if count.Lifetime || percentiles != nil && percentiles[0].Lifetime {
			e.literal("lifetime", "true")
		}
	})
	return true
}
