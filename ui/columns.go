package ui

import (
	"cmp"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// automaticColumn is a column that shows unasked, if it is exported and fits.
type automaticColumn struct {
	name string
	rank int // the highest is left out first
}

// automaticColumns goes from left to right.
var automaticColumns = []automaticColumn{
	{"model", 6}, {"role", 1}, {"engine", 13},
	{"running", 0}, {"waiting", 1}, {"requests_per_second", 8}, {"errors_per_second", 11},
	{"input_tokens_per_second", 9}, {"output_tokens_per_second", 2}, {"stream_tokens_per_second", 10},
	{"ttft.p50", 14}, {"ttft.p95", 4}, {"probe_ttft_last", 5}, {"itl.p50", 16}, {"itl.p95", 5}, {"e2e.p95", 15},
	{"kv_usage", 3}, {"prefix_hit_ratio", 7}, {"gpu_utilization", 5}, {"preemptions_per_second", 12},
}

// spareColumns stand in where no server streams tokens.
var spareColumns = []automaticColumn{
	{"inference_time.p50", 9}, {"inference_time.p95", 4}, {"batch_size", 5},
	{"model_memory_bytes", 2}, {"model_gpu_memory_bytes", 3}, {"context_length", 7},
}

var meteredColumns = []string{"kv_usage", "gpu_utilization", "gpu_memory_usage", "host_cpu_usage", "host_memory_usage"}

// trends lists what the trend can show. The first that is exported wins.
var trends = []stat{{"output_tokens_per_second", "out/s"}, {"requests_per_second", "req/s"}, {"model_memory_bytes", "memory"}}

const (
	markWidth = 2
	columnGap = 2
	// A table this wide has a trend, and one this wide has meters as well.
	widthForTrend  = 60
	widthForMeters = 130
	cellMeterWidth = 8
)

// placedColumn is a column and the cells that it takes, the gap before it included.
type placedColumn struct {
	column   model.Column
	x, width int
	meter    bool
	count    bool // of a group's replicas
}

// tableColumns is the table's layout from left to right. The name comes first.
type tableColumns struct {
	placed     []placedColumn
	hidden     int // chosen columns that found no room on the right
	trend      stat
	trendX     int
	trendWidth int
}

func (d *dashboard) planColumns(p *plan, width int) tableColumns {
	for _, s := range modelLine.stats {
		p.needs = append(p.needs, d.column(s.column))
	}
	name := d.measure(d.column("name"), width)
	leading := append([]placedColumn{name}, d.countColumns(width)...)
	left := width
	for _, placed := range leading {
		left -= placed.width
	}
	room := left
	if width >= widthForTrend {
		room -= columnGap + width/11
	}
	var layout tableColumns
	if len(d.table.chosen) > 0 {
		layout = d.fitChosen(p, width, left)
	} else {
		layout.placed = d.fitAutomatic(p, width, room)
	}
	layout.placed = append(leading, layout.placed...)
	x := 0
	for i := range layout.placed {
		layout.placed[i].x = x
		x += layout.placed[i].width
	}
	layout.trendX = x + columnGap
	i := slices.IndexFunc(trends, func(s stat) bool { return p.exported(d.column(s.column)) })
	if left := width - layout.trendX; left >= 5 && layout.hidden == 0 && i >= 0 && !d.saved() {
		layout.trend, layout.trendWidth = trends[i], left
	}
	return layout
}

func (d *dashboard) fitChosen(p *plan, width, room int) tableColumns {
	var layout tableColumns
	chosen := slices.DeleteFunc(slices.Clone(d.table.chosen), func(c model.Column) bool { return c.Name() == "name" })
	for _, column := range chosen[min(d.table.shifted, len(chosen)):] {
		placed := d.measure(column, width)
		if room -= placed.width; room < 0 {
			layout.hidden++
			continue
		}
		p.needs = append(p.needs, column)
		layout.placed = append(layout.placed, placed)
	}
	return layout
}

func (d *dashboard) fitAutomatic(p *plan, width, room int) []placedColumn {
	candidates := automaticColumns
	if !p.exported(d.column("output_tokens_per_second")) && !p.exported(d.column("running")) {
		candidates = slices.Concat(candidates, spareColumns)
	}
	kept := map[string]placedColumn{}
	for _, candidate := range byRank(candidates) {
		column := d.column(candidate.name)
		if column.Field != nil && !p.shows(column) || column.Field == nil && !d.tellsApart(column) {
			continue
		}
		placed := d.measure(column, width)
		if room -= placed.width; room < 0 {
			break
		}
		kept[candidate.name] = placed
	}
	var columns []placedColumn
	for _, candidate := range candidates {
		if placed, ok := kept[candidate.name]; ok {
			columns = append(columns, placed)
		}
	}
	return columns
}

func byRank(columns []automaticColumn) []automaticColumn {
	return slices.SortedStableFunc(slices.Values(columns), func(a, b automaticColumn) int { return cmp.Compare(a.rank, b.rank) })
}

// tellsApart reports whether some row has a text that its group does not already name.
func (d *dashboard) tellsApart(column model.Column) bool {
	if column == d.feed.scope.groupBy && (d.listsGroups() || d.feed.scope.inGroup) {
		return false
	}
	for i := range d.table.all {
		if column.Text(&d.table.all[i]) != "" {
			return true
		}
	}
	return false
}

// measure gives a column its width in a table of the given width.
func (d *dashboard) measure(column model.Column, tableWidth int) placedColumn {
	placed := placedColumn{column: column, width: canvas.Width(d.headingOf(column))}
	if column.Field != nil {
		placed.width = max(placed.width, figureWidth(column))
		if column.Field.Subject != model.OfInstance && d.tab == 0 && slices.ContainsFunc(d.table.all, func(in model.Instance) bool { return column.Text(&in) == string(model.Shared) }) {
			placed.width = max(placed.width, len(model.Shared))
		}
		if placed.meter = slices.Contains(meteredColumns, column.Name()) && tableWidth >= widthForMeters; placed.meter {
			placed.width += cellMeterWidth + 1
		}
	} else {
		most := tableWidth / 6
		if column.Name() != "model" {
			most = tableWidth / 3
		}
		placed.width = min(placed.width, max(most, len("MODEL")))
		for i := range d.table.all {
			placed.width = max(placed.width, min(canvas.Width(column.Text(&d.table.all[i])), most))
		}
	}
	placed.width += columnGap
	return placed
}

// headingOf heads the names of groups with what they are grouped by.
func (d *dashboard) headingOf(column model.Column) string {
	if d.listsGroups() && column.Name() == "name" {
		return d.feed.scope.groupBy.Header()
	}
	return column.Header()
}

// trendRange gives a trend's cell a sixtieth of the range at most, so that a
// narrow trend covers less time and its last cell is still recent.
func (d *dashboard) trendRange(width int) time.Duration {
	return min(d.span, d.span/60*time.Duration(width-1))
}

// shiftColumns scrolls the chosen columns sideways.
func (d *dashboard) shiftColumns(step int) {
	if step < 0 || d.plan.columns.hidden > 0 {
		d.table.shifted = max(d.table.shifted+step, 0)
	}
}

func (t tableColumns) has(column model.Column) bool {
	return slices.ContainsFunc(t.placed, func(p placedColumn) bool { return p.column == column })
}
