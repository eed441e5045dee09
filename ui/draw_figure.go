package ui

import (
	"slices"
	"strings"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// stat is a column, by its name, and the word that goes with its value.
type stat struct{ column, label string }

// stats lists columns that need no label of their own.
func stats(columns ...string) (all []stat) {
	for _, column := range columns {
		all = append(all, stat{column: column})
	}
	return all
}

// emphasis picks out the figures that someone on call looks for first, once they are above 0.
var emphasis = map[string]themes.Role{
	"waiting":                 themes.Title,
	"swapped":                 mild,
	"errors_per_second":       themes.Title,
	"preemptions_per_second":  mild,
	"backends_unhealthy":      themes.Critical,
	"gpu_lost":                themes.Critical,
	"gpu_ecc_double_volatile": themes.Critical,
	"gpu_xids_fatal":          themes.Critical,
	"gpu_remap_failed":        themes.Critical,
	"gpu_driver_hung":         themes.Critical,
}

// limits are where some figures begin to hurt.
var limits = map[string]float64{"load": 1, "kv_usage": 0.95, "kv_usage_max": 0.95, "host_cpu_usage": 1, "host_memory_usage": 0.95}

// warmth is the role of a figure that has come a share of the way to its limit.
func warmth(share float64, usual themes.Role) themes.Role {
	switch {
	case share >= 1:
		return themes.Critical
	case share >= 0.9:
		return warm
	case share >= 0.8:
		return mild
	}
	return usual
}

// figure is a column's value in the given role, unless it is stale, unknown or alarming. Only a rough estimate keeps its mark.
func figure(figures model.Figures, column model.Column, role themes.Role, stale bool) span {
	value := figures.Value(column)
	if emphatic, ok := emphasis[column.Name()]; ok && value.Number > 0 {
		role = emphatic
	}
	if limit, ok := limits[column.Name()]; ok {
		role = warmth(value.Number/limit, role)
	}
	if stale || value.Status != model.Known {
		role = themes.Muted
	}
	if value.Mark == model.Estimate && !figures.IsRough(column) {
		value.Mark = model.Exact
	}
	return styled(role, value.Format(column.Unit()))
}

// warmed also warms a latency as it nears the limit of an objective, a queue as it nears the size of the batch,
// errors as they near a twentieth of the requests, and a GPU as it nears the heat at which it slows down.
func (f *frame) warmed(text span, figures model.Figures, column model.Column) span {
	if text.role == themes.Muted {
		return text
	}
	number := figures.Value(column).Number
	for _, o := range f.objectives {
		if o.Within.Field == column.Field && !strings.HasSuffix(column.Name(), ".count") {
			text.role = warmth(number/o.Limit, text.role)
		}
	}
	const leastBatch, tooManyErrors = 4, 0.05
	switch column.Name() {
	case "waiting":
		text.role = warmth(number/max(figures.Value(f.column("running")).Number, leastBatch), text.role)
	case "errors_per_second":
		text.role = warmth(number/(tooManyErrors*figures.Value(f.column("requests_per_second")).Number), text.role)
	case "gpu_temperature_celsius", "gpu_temperature_celsius.worst":
		const degreesOfScale = 50 // so that it starts to warm 10 degrees short
		if slows := figures.Value(f.column("gpu_slowdown_celsius")); slows.Status == model.Known {
			text.role = warmth(1-(slows.Number-number)/degreesOfScale, text.role)
		}
	}
	return text
}

// figureWidth is the room for a column's usual values. It goes by the unit and
// not by the values, so that nothing moves when they change.
func figureWidth(column model.Column) int {
	switch column.Unit() {
	case model.Share, model.Count, model.Celsius:
		return 4
	case model.Seconds:
		return 6
	case model.Bytes, model.Hertz:
		return 7
	case model.BitsPerSecond, model.BytesPerSecond:
		return 8
	}
	return 5
}

// statParts makes a bar of the stats that a subject exports. The last is the first to be left out.
func statParts(f *frame, s subject, stats []stat) (parts []part) {
	for _, stat := range stats {
		if value := s.headline(f.column(stat.column)); value.text != "" {
			parts = append(parts, part{line: line{value, muted(" " + stat.label)}})
		}
	}
	return parts
}

// titled starts a bar with a title.
func titled(title line, parts []part) []part { return slices.Insert(parts, 0, part{line: title}) }
