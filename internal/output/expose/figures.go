package expose

import (
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/model"
)

// mainFields are the fields that are served. Their names, units and help come from the catalog.
// All of them would make several hundred series for each instance.
var mainFields = []string{
	"running", "waiting", "kv_usage", "kv_usage_max", "prefix_hit_ratio",
	"requests_per_second", "errors_per_second", "preemptions_per_second", "input_tokens_per_second", "output_tokens_per_second",
	"ttft", "itl", "e2e", "queue_time",
	"load", "arrivals_per_second", "capacity_output_tokens_per_second", "capacity_requests_per_second", "objective_requests_per_second",
	"cost_per_hour", "cost_per_million_output_tokens",
}

var percentiles = []int{50, 95, 99}

// figure is a field as a family of series.
type figure struct {
	name, kind, help string
	series           []series
}

type series struct {
	column model.Column
	labels labels
}

// newFigure makes a distribution a summary, whose quantiles are also those of a sliding window.
func newFigure(catalog *model.Catalog, name string) figure {
	column := catalog.MustColumn(name)
	field := column.Field
	f := figure{name: name, kind: gauge, help: field.Title + ". " + field.Help}
	if field.Unit == model.Seconds && !strings.HasSuffix(name, "_seconds") {
		f.name += "_seconds"
	}
	if field.Kind != model.Distribution {
		f.series = []series{{column: column}}
		return f
	}
	f.kind = summary
	for _, p := range percentiles {
		f.series = append(f.series, series{
			column: catalog.MustColumn(name + ".p" + strconv.Itoa(p)),
			labels: labels("").with("quantile", shortest(float64(p)/100)),
		})
	}
	return f
}

// isOfWindow leaves out what is unknown, and a server's lifetime figure, which would pass for a recent one.
func isOfWindow(v model.Value) bool { return v.Status == model.Known && !v.Lifetime }
