package ui

import (
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// emphasis picks out the figures that someone on call looks for first.
var emphasis = map[string]struct {
	above float64
	role  themes.Role
}{
	"waiting":                 {0, themes.Title},
	"swapped":                 {0, themes.Critical},
	"errors_per_second":       {0, themes.Critical},
	"preemptions_per_second":  {0, themes.Critical},
	"gpu_lost":                {0, themes.Critical},
	"gpu_ecc_double_volatile": {0, themes.Critical},
	"gpu_xids_fatal":          {0, themes.Critical},
	"gpu_remap_failed":        {0, themes.Critical},
	"gpu_driver_hung":         {0, themes.Critical},
	"kv_usage":                {0.9, themes.Critical},
	"kv_usage_max":            {0.9, themes.Critical},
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
	return span{value.Format(column.Unit()), role}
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
