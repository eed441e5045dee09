package local

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const mebibyte = 1 << 20

// field is a column of --query-gpu.
type field struct {
	names  []string // the first that the driver offers is used
	series string
	parse  func(cell string) float64 // nil for a label of gpu_info
}

// Where two fields feed one series, the first with a value wins: a board has remapped rows or retired pages.
var wantedFields = []field{
	{[]string{"uuid"}, "uuid", nil},
	{[]string{"index"}, "index", nil},
	{[]string{"pci.bus_id"}, "pci_bus_id", nil},
	{[]string{"name"}, "name", nil},
	{[]string{"kmd_version", "driver_version"}, "driver_version", nil},
	{[]string{"utilization.gpu"}, "utilization_gpu_ratio", percent},
	{[]string{"utilization.memory"}, "utilization_memory_ratio", percent},
	{[]string{"memory.used"}, "memory_used_bytes", mebibytes},
	{[]string{"memory.total"}, "memory_total_bytes", mebibytes},
	{[]string{"clocks.current.sm"}, "clocks_current_sm_clock_hz", megahertz},
	{[]string{"temperature.gpu"}, "temperature_gpu", degrees},
	{[]string{"temperature.memory"}, "temperature_memory", degrees},
	{[]string{"temperature.gpu.tlimit"}, "temperature_gpu_tlimit", margin},
	{[]string{"power.draw"}, "power_draw_watts", watts},
	{[]string{"power.draw.instant"}, "power_draw_watts", watts},
	{[]string{"enforced.power.limit"}, "enforced_power_limit_watts", watts},
	{[]string{"clocks_event_reasons.active", "clocks_throttle_reasons.active"}, "clocks_event_reasons_active", mask},
	{[]string{"ecc.errors.corrected.volatile.total"}, "ecc_errors_corrected_volatile_total", count},
	{[]string{"ecc.errors.corrected.aggregate.total"}, "ecc_errors_corrected_aggregate_total", count},
	{[]string{"ecc.errors.uncorrected.volatile.total"}, "ecc_errors_uncorrected_volatile_total", count},
	{[]string{"ecc.errors.uncorrected.aggregate.total"}, "ecc_errors_uncorrected_aggregate_total", count},
	{[]string{"remapped_rows.correctable"}, "remapped_rows_correctable", count},
	{[]string{"remapped_rows.uncorrectable"}, "remapped_rows_uncorrectable", count},
	{[]string{"remapped_rows.pending"}, "remapped_rows_pending", yesOrNo},
	{[]string{"remapped_rows.failure"}, "remapped_rows_failure", yesOrNo},
	{[]string{"retired_pages.single_bit_ecc.count"}, "remapped_rows_correctable", count},
	{[]string{"retired_pages.double_bit.count"}, "remapped_rows_uncorrectable", count},
	{[]string{"retired_pages.pending"}, "remapped_rows_pending", yesOrNo},
	{[]string{"gpu_recovery_action"}, "needs_recovery", recoveryAction},
}

func percent(cell string) float64   { return within(number(cell), 0, 100) / 100 }
func mebibytes(cell string) float64 { return within(number(cell), 0, 1<<24) * mebibyte }
func megahertz(cell string) float64 { return within(number(cell), 0, 20_000) * 1e6 }
func degrees(cell string) float64   { return within(number(cell), -50, 200) }
func margin(cell string) float64    { return within(number(cell), -200, 200) }
func watts(cell string) float64     { return within(number(cell), 0, 10_000) }
func count(cell string) float64     { return within(number(cell), 0, 1<<53) }

func mask(cell string) float64 {
	bits, err := strconv.ParseUint(cell, 0, 32)
	if err != nil {
		return unknown
	}
	return float64(bits)
}

func yesOrNo(cell string) float64 {
	if cell != "Yes" && cell != "No" {
		return count(cell)
	}
	return oneIf(cell == "Yes")
}

var recoveryActions = regexp.MustCompile(`(?i)reset|reboot|drain|recover`)

func recoveryAction(cell string) float64 {
	if cell != "None" && !recoveryActions.MatchString(cell) {
		return unknown
	}
	return oneIf(cell != "None")
}

// column is a field under the name that this driver knows it by.
type column struct {
	name string
	field
}

type columns []column

var quotedName = regexp.MustCompile(`"([^"]+)"`)

// chooseColumns keeps the fields that --help-query-gpu lists, since one unknown field fails a whole query.
func chooseColumns(help string) columns {
	offered := map[string]bool{}
	for line := range strings.Lines(help) {
		if strings.HasPrefix(line, `"`) {
			for _, match := range quotedName.FindAllStringSubmatch(line, -1) {
				offered[match[1]] = true
			}
		}
	}
	if !offered["uuid"] {
		return nil
	}
	var chosen columns
	for _, f := range wantedFields {
		if i := slices.IndexFunc(f.names, func(name string) bool { return offered[name] }); i >= 0 {
			chosen = append(chosen, column{f.names[i], f})
		}
	}
	return chosen
}

const csvFormat = "--format=csv,noheader,nounits"

func (cs columns) query() []string {
	names := make([]string, len(cs))
	for i, c := range cs {
		names[i] = c.name
	}
	return []string{"--query-gpu=" + strings.Join(names, ","), csvFormat}
}

// refused finds the column that an answer calls invalid, or returns -1.
func (cs columns) refused(text string) int {
	return slices.IndexFunc(cs, func(c column) bool { return strings.Contains(text, `"`+c.name+`" is not a valid field`) })
}

// readings holds values by series name.
type readings map[string]float64

// offer sets a series that has no value yet.
func (r readings) offer(series string, value float64) {
	if _, set := r[series]; !set && known(value) {
		r[series] = value
	}
}

// row is one card's line of a query.
type row struct {
	labels map[string]string
	values readings
	lost   bool
}

func (r row) uuid() string { return r.labels["uuid"] }

var cardUUID = regexp.MustCompile(`GPU-[0-9A-Za-z-]+`)

// parse accepts only a line of the right width with a UUID, since notices and errors come on the same stream.
func (cs columns) parse(line string) (row, bool) {
	cells := strings.Split(line, ",")
	if len(cells) != len(cs) {
		return row{}, false
	}
	r := row{labels: map[string]string{}, values: readings{}}
	for i, c := range cs {
		cell := strings.TrimSpace(cells[i])
		if c.parse != nil {
			r.values.offer(c.series, c.parse(cell))
		} else if !strings.HasPrefix(cell, "[") && cell != "N/A" {
			r.labels[c.series] = cell
		}
	}
	if strings.Contains(line, "GPU requires reset") {
		r.values["needs_recovery"] = 1
	}
	_, hasTemperature := r.values["temperature_gpu"]
	_, hasUtilization := r.values["utilization_gpu_ratio"]
	r.lost = strings.Contains(line, "GPU is lost") || strings.Contains(line, "Unknown Error") && !hasTemperature && !hasUtilization
	return r, r.uuid() != "" && cardUUID.FindString(r.uuid()) == r.uuid()
}
