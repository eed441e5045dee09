// Package quantity reads durations and sizes as people type them.
package quantity

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is the unit d. It is always 24 hours.
const Day = 24 * time.Hour

// ErrNoDuration is for callers to word, since each has its own examples.
var ErrNoDuration = errors.New("not a duration")

var leadingDays = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)d(\d.*)?$`)

// ParseDuration reads Go's units and days: 500ms, 1.5h, 30d, 1d12h. It takes no minus sign, and no bare number but 0.
// Capitals are refused, because 1M could mean a month.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "+")
	days := 0.0
	if match := leadingDays.FindStringSubmatch(text); match != nil {
		days, _ = strconv.ParseFloat(match[1], 64) // the pattern has checked it
		text = "0s" + match[2]
	}
	rest, err := time.ParseDuration(text)
	if err != nil || strings.ContainsAny(text, "+-") {
		return 0, ErrNoDuration
	}
	whole, err := scaled(days, Day)
	if err != nil || whole > math.MaxInt64-rest {
		return 0, ErrNoDuration
	}
	return whole + rest, nil
}

// ParseSeconds is ParseDuration for flags, in which a bare number is seconds, as in top.
func ParseSeconds(text string) (time.Duration, error) {
	if seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
		return scaled(seconds, time.Second)
	}
	return ParseDuration(text)
}

// IsBare reports whether a text is a number with no unit.
func IsBare(text string) bool {
	_, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return err == nil
}

func scaled(number float64, unit time.Duration) (time.Duration, error) {
	nanoseconds := number * float64(unit)
	if fits := nanoseconds >= 0 && nanoseconds < math.MaxInt64; !fits {
		return 0, ErrNoDuration
	}
	return time.Duration(nanoseconds), nil
}
