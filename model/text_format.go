package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/text/quantity"
)

// Format writes a value in ASCII, for people: nothing when it is not exported, "-" when the
// window holds no data, else the figure after its mark (~ > < <=), with * if it covers the server's life.
// Any likely figure takes at most 7 characters with its mark.
func (v Value) Format(unit Unit) string {
	switch v.Status {
	case Absent:
		return ""
	case Empty:
		return "-"
	}
	var text string
	switch v.Mark {
	case Above:
		text = ">" + unit.Tick(v.Low)
	case Below:
		text = "<" + unit.Tick(v.High)
	case Estimate:
		text = "~" + unit.Format(v.Number)
	case AtMost:
		text = "<=" + unit.Format(v.Number)
	default:
		text = unit.Format(v.Number)
	}
	if v.Lifetime {
		text += "*"
	}
	return text
}

// Format writes a number with two or three digits and its unit: 18.4k, 180ms, 61%, 1.5GiB.
// A plain rate has no "/s", which headings carry.
func (u Unit) Format(number float64) string {
	switch u {
	case Seconds:
		return formatSeconds(number)
	case Share:
		return formatShare(number)
	case BytesPerSecond:
		return scaled(number, 1000, dropPoint, "B/s", "kB/s", "MB/s", "GB/s", "TB/s", "PB/s")
	case BitsPerSecond:
		return scaled(number, 1000, dropPoint, "b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s")
	case Celsius:
		return scaled(math.Round(number), 1000, dropPoint, "C")
	case Watts:
		return scaled(math.Round(number), 1000, dropPoint, "W", "kW", "MW")
	case KilowattHours:
		return scaled(number*1e3, 1000, dropPoint, "Wh", "kWh", "MWh", "GWh")
	case Money:
		return formatMoney(number)
	case Hertz:
		return strconv.FormatFloat(number/1e6, 'f', 0, 64) + "MHz"
	case FLOPS:
		return scaled(number/1e12, 1000, keepPoint, "TF", "PF", "EF")
	case Bytes:
		return scaled(number, 1024, dropPoint, "B", "KiB", "MiB", "GiB", "TiB", "PiB")
	case Count:
		return scaled(number, 1000, dropPoint, "", "k", "M", "G", "T", "P")
	}
	return scaled(number, 1000, keepPoint, "", "k", "M", "G", "T", "P")
}

// formatMoney gives cents, and two digits of an amount that is too small for them.
func formatMoney(amount float64) string {
	switch size := math.Abs(amount); {
	case size >= 999.995:
		return Count.Format(amount)
	case size >= 0.0995 || size == 0:
		return strconv.FormatFloat(amount, 'f', 2, 64)
	case size >= 0.00995:
		return strconv.FormatFloat(amount, 'f', 3, 64)
	case size >= 0.00005:
		return strconv.FormatFloat(amount, 'f', 4, 64)
	}
	return strconv.FormatFloat(amount, 'e', 0, 64)
}

// Tick is Format with no needless zeros, for axes and bucket bounds: 20k, 2.5s.
func (u Unit) Tick(number float64) string {
	text := u.Format(number)
	end := strings.LastIndexAny(text, "0123456789") + 1
	if !strings.Contains(text[:end], ".") || strings.Contains(text, "e+") {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text[:end], "0"), ".") + text[end:]
}

// wholeStyle says how a small whole number is written.
type wholeStyle bool

const (
	dropPoint wholeStyle = true  // 4
	keepPoint wholeStyle = false // 4.0
)

// scaled divides a number by base until it has at most three digits, and takes the next suffix each time.
func scaled(number, base float64, style wholeStyle, suffixes ...string) string {
	isSmallAndWhole := number == math.Trunc(number) && math.Abs(number) < 1000
	if number == 0 || (isSmallAndWhole && style == dropPoint) {
		return strconv.Itoa(int(number)) + suffixes[0]
	}
	rest := number
	for _, suffix := range suffixes {
		switch size := math.Abs(rest); {
		case size < 0.005:
			return strconv.FormatFloat(rest, 'g', 1, 64) + suffix
		case size < 0.995 && suffix == suffixes[0]:
			return strconv.FormatFloat(rest, 'f', 2, 64) + suffix
		case size < 99.95:
			return strconv.FormatFloat(rest, 'f', 1, 64) + suffix
		case size < 999.5:
			return strconv.FormatFloat(rest, 'f', 0, 64) + suffix
		}
		rest /= base
	}
	return strconv.FormatFloat(number, 'e', 0, 64)
}

// formatShare writes 0% only for nothing, and 100% only for what is full.
func formatShare(share float64) string {
	switch {
	case share > 0 && share < 0.0095:
		return strconv.FormatFloat(max(100*share, 0.1), 'f', 1, 64) + "%"
	case share > 0.99 && share < 1:
		return "99%"
	}
	return scaled(math.Round(100*share), 1000, dropPoint, "%", "k%", "M%")
}

// formatSeconds changes unit where rounding would add a digit: 0.9995 is 1.0s, not 1000ms.
func formatSeconds(s float64) string {
	switch {
	case s == 0:
		return "0s"
	case s < 0.0000995:
		return fmt.Sprintf("%.0fus", max(s*1e6, 1))
	case s < 0.00995:
		return fmt.Sprintf("%.1fms", s*1e3)
	case s < 0.9995:
		return fmt.Sprintf("%.0fms", s*1e3)
	case s < 99.95:
		return fmt.Sprintf("%.1fs", s)
	case s < 999.5:
		return fmt.Sprintf("%.0fs", s)
	case s < 5970:
		return fmt.Sprintf("%.0fm", s/60)
	case s < 48*3600:
		return fmt.Sprintf("%.1fh", s/3600)
	}
	return scaled(s/86400, 1000, keepPoint, "d", "kd")
}

// FormatSpan writes an age, an interval or a window in its two largest units: 500ms, 40s, 2m10s, 7d.
func FormatSpan(d time.Duration) string {
	const day = 24 * time.Hour
	pair := func(large, small time.Duration, largeName, smallName string) string {
		if rest := d % large / small; rest > 0 {
			return fmt.Sprintf("%d%s%d%s", d/large, largeName, rest, smallName)
		}
		return fmt.Sprintf("%d%s", d/large, largeName)
	}
	switch {
	case d == AllTime:
		return "all"
	case d < time.Second:
		return max(d, 0).Round(time.Millisecond).String()
	case d < 10*time.Second:
		return d.Round(100 * time.Millisecond).String()
	case d < time.Minute:
		return d.Truncate(time.Second).String()
	case d < time.Hour:
		return pair(time.Minute, time.Second, "m", "s")
	case d < day:
		return pair(time.Hour, time.Minute, "h", "m")
	}
	return pair(day, time.Hour, "d", "h")
}

var quantitySuffixes = map[string]float64{"%": 0.01, "k": 1e3, "M": 1e6, "G": 1e9, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}

// parseQuantity reads a number as screens write it: 1.5k, 90%, 250ms.
func parseQuantity(text string, unit Unit) (float64, error) {
	if d, err := quantity.ParseDuration(text); unit == Seconds && err == nil {
		return d.Seconds(), nil
	}
	digits, scale := text, 1.0
	for suffix, factor := range quantitySuffixes {
		if rest, ok := strings.CutSuffix(text, suffix); ok {
			digits, scale = rest, factor
		}
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsNaN(number) {
		return 0, fmt.Errorf("%q is not a number; write one such as 5, 1.5k, 90%% or 250ms", text)
	}
	return number * scale, nil
}
