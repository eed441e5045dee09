package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

var gpuKind = deviceKind{
	subject: model.OfGPU, title: "Cards", noun: "card", facts: 4, sign: "gpu_count", always: []string{"gpu_healthy"},
	lacking: "No GPU is joined to this instance. Add its machine's dcgm-exporter as a target (HOST:9400), or run llmtop there.",
	summary: []summaryLine{
		{title: "Cards", stats: []stat{
			{"gpu_count", "total"}, {"gpu_healthy", "usable"}, {"gpu_lost", "lost"}, {"gpu_power_watts", "power"}, {"gpu_tokens_per_joule", "tok/J"},
		}},
		{title: "Busy", meter: true, stats: []stat{{"gpu_utilization", "mean"}, {"gpu_utilization.worst", "worst"}}},
		{title: "Heat", stats: []stat{
			{"gpu_temperature_celsius", "mean"}, {"gpu_temperature_celsius.worst", "worst"}, {"gpu_thermal_margin_celsius.worst", "left"},
		}},
		{title: "Memory", meter: true, stats: []stat{{"gpu_memory_usage", "mean"}, {"gpu_memory_usage.worst", "worst"}}},
	},
	columns: []automaticColumn{
		{sortColumn, 7}, {usersColumn, 4}, {"gpu_utilization", 0}, {"gpu_memory_usage", 3}, {"gpu_memory_used_bytes", 9},
		{"gpu_temperature_celsius", 1}, {"gpu_power_watts", 2}, {"gpu_sm_clock_hertz", 5},
		{"gpu_sm_activity", 8}, {"gpu_tensor_activity", 10}, {"gpu_dram_activity", 11},
		{"gpu_memory_bytes_per_second", 12}, {"gpu_pcie_transmit_bytes_per_second", 13}, {"gpu_pcie_receive_bytes_per_second", 14},
	},
	sortHeading: "BOARD", stateHeading: "HEALTH",
	panels: []panel{
		{title: "Utilisation", role: themes.Chart1, stats: []stat{{"gpu_utilization", ""}}},
		{title: "Heat", role: themes.Chart3, stats: []stat{{"gpu_temperature_celsius", "chip"}, {"gpu_slowdown_celsius", "slows"}}},
		{title: "Power", role: themes.Chart2, stats: []stat{{"gpu_power_watts", "draw"}, {"gpu_power_limit_watts", "limit"}}},
		{title: "Memory", role: themes.Chart1, stats: []stat{{"gpu_memory_usage", ""}}},
		{title: "Activity", role: themes.Chart2, secondIsLower: true, stats: []stat{{"gpu_sm_activity", "SM"}, {"gpu_tensor_activity", "tensor"}}},
		{title: "SM clock", role: themes.Chart3, stats: []stat{{"gpu_sm_clock_hertz", ""}}},
	},
	sections: []section{
		{"Errors", list, stats(
			"gpu_ecc_single_volatile", "gpu_ecc_single_aggregate", "gpu_ecc_double_volatile", "gpu_ecc_double_aggregate", "gpu_ecc_uncorrectable",
			"gpu_remapped_correctable", "gpu_remapped_uncorrectable", "gpu_remap_pending", "gpu_remap_failed",
		)},
		{"Driver", list, stats(
			"gpu_xids_fatal", "gpu_xids_nonfatal", "gpu_nvswitch_fatal", "gpu_nvswitch_nonfatal",
			"gpu_kernel_errors", "gpu_driver_hangs", "gpu_driver_hung", "gpu_needs_recovery", "gpu_health_check",
		)},
		{"Activity", withWorst, stats(
			"gpu_utilization", "gpu_graphics_activity", "gpu_sm_activity", "gpu_sm_occupancy", "gpu_fp32_activity", "gpu_fp16_activity",
			"gpu_tensor_activity", "gpu_fp32_flops", "gpu_fp16_flops", "gpu_tensor_flops",
		)},
		{"Memory and PCIe", withWorst, []stat{
			{"gpu_memory_usage", "Share used"}, {"gpu_memory_used_bytes", "Used"}, {"gpu_memory_total_bytes", "Total"},
			{"gpu_memory_copy_utilization", ""}, {"gpu_dram_activity", ""}, {"gpu_memory_bytes_per_second", "Bandwidth"},
			{"gpu_pcie_transmit_bytes_per_second", ""}, {"gpu_pcie_receive_bytes_per_second", ""},
		}},
		{"Heat and power", withWorst, stats(
			"gpu_temperature_celsius", "gpu_memory_temperature_celsius", "gpu_slowdown_celsius", "gpu_shutdown_celsius",
			"gpu_thermal_margin_celsius", "gpu_sm_clock_hertz", "gpu_power_watts", "gpu_power_limit_watts",
		)},
		{"Xids", byXid, stats("gpu_xids", "gpu_xid_last")},
		{"MIG slices", bySlice, stats(
			"gpu_utilization", "gpu_memory_used_bytes", "gpu_memory_total_bytes", "gpu_sm_activity", "gpu_sm_occupancy",
			"gpu_tensor_activity", "gpu_dram_activity", "gpu_fp16_activity", "gpu_fp32_activity",
		)},
	},
}

// healthLooks borrows the marks of states.
var healthLooks = map[model.Health]model.State{model.Lost: model.Down, model.Failed: model.Denied, model.Warning: model.Ambiguous}

// lookOf is the state whose mark and rank a device takes.
func lookOf(device *model.Device) model.State {
	if device.Kind == "gpu" && device.Health == "" && !device.State.HasFigures() {
		return model.Pending // the cards of a silent exporter must not bury one that has failed
	}
	return cmp.Or(healthLooks[device.Health], device.State)
}

func deviceName(device *model.Device) string {
	switch {
	case device.Kind != "gpu":
		return device.Name
	case device.Index >= 0:
		return fmt.Sprintf("%s/%d", device.Host, device.Index)
	}
	return device.Host + "/" + cmp.Or(device.UUID, device.Name)
}

// deviceTrouble is what is wrong with a device, worst first.
func deviceTrouble(device *model.Device) []string {
	if device.State == model.Up || device.Health == model.Lost && len(device.Problems) > 0 {
		return device.Problems
	}
	return append(slices.Clone(device.Problems), strings.TrimSuffix(string(device.State)+": "+device.Cause, ": "))
}

// fillByXid lists the codes that were counted, or else the last one, with their meanings.
func (d *dashboard) fillByXid(p *plan, s *sheet) {
	add := func(code int, count span) {
		s.rows = append(s.rows, sheetRow{label: plain(fmt.Sprintf("%3d %s", code, model.XidMeaning(code))), cells: []span{count}})
	}
	counted := d.column("gpu_xids")
	for _, row := range p.figures.Rows(counted.Field) {
		if code, err := strconv.Atoi(cmp.Or(row.Labels...)); err == nil && code > 0 && row.Value(counted).Number > 0 {
			add(code, figure(row.Figures, counted, themes.Title, p.stale()))
		}
	}
	if last := p.figures.Value(d.column("gpu_xid_last")).Number; len(s.rows) == 0 && last > 0 {
		add(int(last), muted("last"))
	}
}

var sliceLabels = strings.NewReplacer("GPU_I_ID=", "", ",GPU_I_PROFILE=", "  ")

func (d *dashboard) fillBySlice(p *plan, s *sheet, exported []stat) {
	if p.device == nil {
		return
	}
	for _, stat := range exported {
		s.headings = append(s.headings, d.column(stat.column).Header())
	}
	for _, slice := range p.device.Parts {
		if slice.Name != "" {
			slice.Name = sliceLabels.Replace(slice.Name)
			s.rows = append(s.rows, d.partRow(slice, exported, p.stale()))
		}
	}
}
