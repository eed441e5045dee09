package ui

import (
	"slices"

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

// emphasis picks out the figures that someone on call looks for first.
var emphasis = map[string]struct {
	above float64
	role  themes.Role
}{
	"waiting":                 {role: themes.Title},
	"swapped":                 {role: themes.Critical},
	"errors_per_second":       {role: themes.Critical},
	"preemptions_per_second":  {role: themes.Critical},
	"backends_unhealthy":      {role: themes.Critical},
	"gpu_lost":                {role: themes.Critical},
	"gpu_ecc_double_volatile": {role: themes.Critical},
	"gpu_xids_fatal":          {role: themes.Critical},
	"gpu_remap_failed":        {role: themes.Critical},
	"gpu_driver_hung":         {role: themes.Critical},
	"kv_usage":                {role: themes.Critical, above: 0.9},
	"kv_usage_max":            {role: themes.Critical, above: 0.9},
}

// figure is a column's value in the given role, unless it is stale, unknown or alarming.
func figure(figures model.Figures, column model.Column, role themes.Role, stale bool) span {
	value := figures.Value(column)
	if rule, ok := emphasis[column.Name()]; ok && value.Number > rule.above {
		role = rule.role
	}
	if stale || value.Status != model.Known {
		role = themes.Muted
	}
	return styled(role, value.Format(column.Unit()))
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
