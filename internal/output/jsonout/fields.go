package jsonout

import (
	"slices"
	"strings"

	"github.com/llmtop/llmtop/model"
)

// Field is a field with the columns that JSON shows of it.
type Field struct {
	*model.Field
	Key                  string
	figure, count, worst model.Column
	percentiles          []model.Column
}

type Fields []Field

// NewFields lists every field. A distribution has the usual percentiles, and any other that is among some columns.
func NewFields(catalog *model.Catalog, columns []model.Column) (fields Fields) {
	for _, f := range catalog.Fields() {
		field := Field{Field: f, Key: f.Name, figure: catalog.MustColumn(f.Name)}
		if f.Worst != 0 {
			field.worst = catalog.MustColumn(f.Name + ".worst")
		}
		if f.Kind == model.Distribution {
			field.count = catalog.MustColumn(f.Name + ".count")
			field.percentiles = percentilesOf(f, catalog, columns)
		}
		fields = append(fields, field)
	}
	return fields
}

func percentilesOf(f *model.Field, catalog *model.Catalog, columns []model.Column) (percentiles []model.Column) {
	for _, usual := range []string{".p50", ".p90", ".p95", ".p99"} {
		percentiles = append(percentiles, catalog.MustColumn(f.Name+usual))
	}
	for _, c := range columns {
		isPercentile := statistic(c) == "max" || strings.HasPrefix(statistic(c), "p")
		if c.Field == f && isPercentile && !slices.Contains(percentiles, c) {
			percentiles = append(percentiles, c)
		}
	}
	return percentiles
}

func statistic(c model.Column) string {
	_, suffix, _ := strings.Cut(c.Name(), ".")
	return suffix
}

// Of returns the fields of one GPU or host, whose keys need no prefix and which has no worst.
func (fields Fields) Of(subject model.Subject) (own Fields) {
	for _, f := range fields {
		if f.Subject == subject {
			f.Key, f.worst = strings.TrimPrefix(f.Name, string(subject)), model.Column{}
			own = append(own, f)
		}
	}
	return own
}

// Figures writes every field that the source exports, and names those that are estimates or cover a lifetime.
func (e *Encoder) Figures(fields Fields, figures model.Figures) {
	var estimated, lifetime []string
	for i := range fields {
		f := &fields[i]
		if !e.Figure(f, f.Key, figures) {
			continue
		}
		if figures.Estimated(f.Field) {
			estimated = append(estimated, f.Key)
		}
		if f.Kind != model.Distribution && figures.Value(f.figure).Lifetime {
			lifetime = append(lifetime, f.Key)
		}
		if v := figures.Value(f.worst); v.Status == model.Known {
			e.Number(f.Key+"_worst", v.Number)
		}
		if rows := figures.Rows(f.Field); len(rows) > 0 {
			Objects(e, f.Key+"_rows", rows, func(row *model.Row) {
				for j, label := range row.Labels {
					e.String(f.By[j], label)
				}
				e.Figure(f, "value", row.Figures)
			})
		}
	}
	e.Given("cost_unknown_because", figures.CostUnknown())
	e.Strings("estimated", estimated)
	if len(lifetime) > 0 {
		e.Strings("lifetime_fields", lifetime)
	}
}

// Figure writes one field, unless the source does not export it.
func (e *Encoder) Figure(f *Field, key string, figures model.Figures) (exported bool) {
	switch v := figures.Value(f.figure); {
	case v.Status == model.Empty:
		e.Null(key)
	case f.Kind == model.Distribution:
		return e.distribution(f, key, figures)
	case v.Status == model.Known:
		e.Number(key, v.Number)
	default:
		return false
	}
	return true
}

func (e *Encoder) distribution(f *Field, key string, figures model.Figures) (exported bool) {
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
	e.Object(key, func() {
		if counted {
			e.Number("count", count.Number)
		}
		if mean.Status == model.Known {
			e.Number("mean", mean.Number)
		}
		for i, v := range percentiles {
			e.Number(names[i], v.Number)
		}
		if counted && percentiles != nil {
			e.Object("ranges", func() {
				for i, v := range percentiles {
					e.Numbers(names[i], v.Low, v.High)
				}
			})
			e.Array("buckets", func() {
				for _, b := range figures.Histogram(f.Field) {
					e.Numbers("", b.Low, b.High, b.Count)
				}
			})
		}
		if count.Lifetime || slices.ContainsFunc(percentiles, func(v model.Value) bool { return v.Lifetime }) {
			e.Bool("lifetime", true)
		}
	})
	return true
}
