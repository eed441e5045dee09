package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

var gpuKind = deviceKind{
	subject:        model.OfGPU,
	title:          "Cards",
	noun:           "card",
	sign:           "gpu_count",
	forMarks:       []string{"gpu_healthy", "gpu_slowdown_celsius"},
	lacking:        "No GPU is joined to this instance. Add its machine's dcgm-exporter as a target (HOST:9400), or run llmtop there.",
	usualFacts:     4,
	variantHeading: "BOARD",
	healthHeading:  "HEALTH",
	summary: []summaryLine{
		{title: "Cards", stats: []stat{
			{column: "gpu_count", label: "total"},
			{column: "gpu_healthy", label: "usable"},
			{column: "gpu_lost", label: "lost"},
			{column: "gpu_power_watts", label: "power"},
			{column: "gpu_tokens_per_joule", label: "tok/J"},
		}},
		{title: "Busy", meter: true, stats: []stat{
			{column: "gpu_utilization", label: "mean"},
			{column: "gpu_utilization.worst", label: "worst"},
		}},
		{title: "Heat", stats: []stat{
			{column: "gpu_temperature_celsius", label: "mean"},
			{column: "gpu_temperature_celsius.worst", label: "worst"},
			{column: "gpu_thermal_margin_celsius.worst", label: "left"},
		}},
		{title: "Memory", meter: true, stats: []stat{
			{column: "gpu_memory_usage", label: "mean"},
			{column: "gpu_memory_usage.worst", label: "worst"},
		}},
	},
	columns: []automaticColumn{
		{name: variantColumn, rank: 7},
		{name: usersColumn, rank: 4},
		{name: "gpu_utilization", rank: 0},
		{name: "gpu_memory_usage", rank: 3},
		{name: "gpu_memory_used_bytes", rank: 9},
		{name: "gpu_temperature_celsius", rank: 1},
		{name: "gpu_power_watts", rank: 2},
		{name: "gpu_sm_clock_hertz", rank: 5},
		{name: "gpu_sm_activity", rank: 8},
		{name: "gpu_tensor_activity", rank: 10},
		{name: "gpu_dram_activity", rank: 11},
		{name: "gpu_memory_bytes_per_second", rank: 12},
		{name: "gpu_pcie_transmit_bytes_per_second", rank: 13},
		{name: "gpu_pcie_receive_bytes_per_second", rank: 14},
	},
	panels: []panel{
		{title: "Utilisation", role: themes.Chart1, stats: stats("gpu_utilization")},
		{title: "Heat", role: themes.Chart3, stats: []stat{
			{column: "gpu_temperature_celsius", label: "chip"},
			{column: "gpu_slowdown_celsius", label: "slows"},
		}},
		{title: "Power", role: themes.Chart2, stats: []stat{
			{column: "gpu_power_watts", label: "draw"},
			{column: "gpu_power_limit_watts", label: "limit"},
		}},
		{title: "Memory", role: themes.Chart1, stats: stats("gpu_memory_usage")},
		{title: "Activity", role: themes.Chart2, secondIsLower: true, stats: []stat{
			{column: "gpu_sm_activity", label: "SM"},
			{column: "gpu_tensor_activity", label: "tensor"},
		}},
		{title: "SM clock", role: themes.Chart3, stats: stats("gpu_sm_clock_hertz")},
	},
	sections: []section{
		{title: "Errors", form: asList, stats: stats(
			"gpu_ecc_single_volatile", "gpu_ecc_single_aggregate", "gpu_ecc_double_volatile", "gpu_ecc_double_aggregate",
			"gpu_ecc_uncorrectable", "gpu_remapped_correctable", "gpu_remapped_uncorrectable", "gpu_remap_pending", "gpu_remap_failed",
		)},
		{title: "Driver", form: asList, stats: stats(
			"gpu_xids_fatal", "gpu_xids_nonfatal", "gpu_nvswitch_fatal", "gpu_nvswitch_nonfatal",
			"gpu_kernel_errors", "gpu_driver_hangs", "gpu_driver_hung", "gpu_needs_recovery", "gpu_health_check",
		)},
		{title: "Activity", form: withWorst, stats: stats(
			"gpu_utilization", "gpu_graphics_activity", "gpu_sm_activity", "gpu_sm_occupancy", "gpu_fp32_activity", "gpu_fp16_activity",
			"gpu_tensor_activity", "gpu_fp32_flops", "gpu_fp16_flops", "gpu_tensor_flops",
		)},
		{title: "Memory and PCIe", form: withWorst, stats: []stat{
			{column: "gpu_memory_usage", label: "Share used"},
			{column: "gpu_memory_used_bytes", label: "Used"},
			{column: "gpu_memory_total_bytes", label: "Total"},
			{column: "gpu_memory_copy_utilization"},
			{column: "gpu_dram_activity"},
			{column: "gpu_memory_bytes_per_second", label: "Bandwidth"},
			{column: "gpu_pcie_transmit_bytes_per_second"},
			{column: "gpu_pcie_receive_bytes_per_second"},
		}},
		{title: "Heat and power", form: withWorst, stats: stats(
			"gpu_temperature_celsius", "gpu_memory_temperature_celsius", "gpu_slowdown_celsius", "gpu_shutdown_celsius",
			"gpu_thermal_margin_celsius", "gpu_sm_clock_hertz", "gpu_power_watts", "gpu_power_limit_watts",
		)},
		{title: "Xids", form: byXid, wide: true, stats: stats("gpu_xids", "gpu_xid_last")},
		{title: "Slices", form: bySlice, wide: true, stats: stats(
			"gpu_utilization", "gpu_memory_used_bytes", "gpu_memory_total_bytes", "gpu_sm_activity", "gpu_sm_occupancy",
			"gpu_tensor_activity", "gpu_dram_activity", "gpu_fp16_activity", "gpu_fp32_activity",
		)},
	},
}

var heatStats = []stat{
	{column: "gpu_temperature_celsius", label: "now"},
	{column: "gpu_slowdown_celsius", label: "slows"},
	{column: "gpu_shutdown_celsius", label: "shuts down"},
	{column: "gpu_thermal_margin_celsius", label: "left"},
}

// heatFacts is a card's temperature against its thresholds, and what holds its clocks down.
func heatFacts(q *inquiry) (facts []fact) {
	f := q.frame
	if shown := q.shown(heatStats); len(shown) > 0 {
		celsius := func(name string) float64 { return q.Value(f.column(name)).Number }
		heat := fact{parts: titled(line{heading("Heat  ")}, statParts(f, q.subject, shown))}
		slows := celsius("gpu_slowdown_celsius")
		if limit := max(slows, celsius("gpu_shutdown_celsius")); limit > 0 {
			heat.meter = &chart.Meter{Value: celsius("gpu_temperature_celsius"), Worst: slows, Full: limit}
		}
		facts = append(facts, heat)
	}
	if q.exports("gpu_throttle_mask") {
		words := muted("not held down")
		if reasons := q.device.Throttle; len(reasons) > 0 {
			words = plain(canvas.Truncate("held down: "+strings.Join(reasons, "; "), f.width-summaryTitleWidth))
		}
		facts = append(facts, fact{parts: []part{{line: line{heading("Clocks  "), words}}}})
	}
	return facts
}

// sliceFacts says of a card that is cut into slices which of its figures cover only those.
func sliceFacts(card *model.Device) []fact {
	if len(card.Parts) == 0 {
		return nil
	}
	var partial []string
	if slices.Contains(card.Partial, "gpu_memory_usage") {
		partial = append(partial, "memory")
	}
	if slices.Contains(card.Partial, "gpu_utilization") {
		partial = append(partial, "utilisation")
	}
	words := line{heading("Slices  "), plain(strconv.Itoa(len(card.Parts)))}
	if partial != nil {
		words = append(words, muted("  "+strings.Join(partial, " and ")+": of the slices only, not of the whole card"))
	}
	return []fact{{parts: []part{{line: words}}}}
}

// byXid has a row for each code that was counted, or else for the last one, with its meaning.
func byXid(q *inquiry, _ []stat) (s sheet) {
	add := func(code int, count span) {
		s.rows = append(s.rows, sheetRow{label: plain(fmt.Sprintf("%3d %s", code, model.XidMeaning(code))), cells: []span{count}})
	}
	counted := q.frame.column("gpu_xids")
	for _, row := range q.Rows(counted.Field) {
		code, err := strconv.Atoi(cmp.Or(row.Labels...))
		if err == nil && code > 0 && row.Value(counted).Number > 0 {
			add(code, figure(row.Figures, counted, themes.Title, q.stale))
		}
	}
	if last := q.Value(q.frame.column("gpu_xid_last")).Number; len(s.rows) == 0 && last > 0 {
		add(int(last), muted("last"))
	}
	return s
}

var sliceLabels = strings.NewReplacer("GPU_I_ID=", "", ",GPU_I_PROFILE=", "  ", "gpu_instance_id=", "", "gpu_partition_id=", "")

// bySlice has a column for each stat, and a row for each slice of one card.
func bySlice(q *inquiry, shown []stat) (s sheet) {
	if q.device == nil {
		return s
	}
	s.headings = headersOf(q.frame, shown)
	for _, slice := range q.device.Parts {
		if slice.Name != "" {
			slice.Name = sliceLabels.Replace(slice.Name)
			s.rows = append(s.rows, partRow(q.frame, slice, shown, q.stale))
		}
	}
	return s
}
