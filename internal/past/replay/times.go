package replay

import (
	"fmt"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/internal/text/quantity"
	"github.com/llmtop/llmtop/model"
)

// ParseTime reads RFC 3339, "2026-12-24 03:00", "03:00" (the latest that is not after now),
// a span before now such as -15m or 2d, or mark:TEXT for one of the marks. A time with no zone is in now's.
func ParseTime(text string, now time.Time, marks ...model.TimeMark) (time.Time, error) {
	text = strings.TrimSpace(text)
	if name, isMark := strings.CutPrefix(text, markPrefix); isMark {
		return timeOfMark(name, marks, now.Location())
	}
	if at, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1)); err == nil {
		return at, nil
	}
	for _, layout := range []string{time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, "T", " ", 1), now.Location()); err == nil {
			return at, nil
		}
	}
	if clock, ok := timeOfDay(text); ok {
		at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), now.Location())
		if at.After(now) {
			at = at.AddDate(0, 0, -1)
		}
		return at, nil
	}
	if ago, err := quantity.ParseDuration(strings.TrimPrefix(text, "-")); err == nil && !strings.HasPrefix(text, "+") {
		return now.Add(-ago), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write 03:00, '2026-12-24 03:00', RFC 3339, mark:TEXT, "+
		"or -15m or 2d for so long before the end", text)
}

func timeOfDay(text string) (time.Time, bool) {
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return clock, true
		}
	}
	return time.Time{}, false
}

// ParseRange reads the ends of a range of a recording that runs from first to last. An empty one is the recording's own.
// With a +, --from counts from the recording's start, and --to from --from.
func ParseRange(fromText, toText string, first, last time.Time, marks ...model.TimeMark) (from, to time.Time, err error) {
	from, to = first, last
	if fromText != "" {
		if from, err = ParseAfter(fromText, first, last, marks); err != nil {
			return from, to, flagerr.Wrap("from", err)
		}
	}
	if toText != "" {
		if to, err = ParseAfter(toText, from, last, marks); err != nil {
			return from, to, flagerr.Wrap("to", err)
		}
		// 03:10 means today's even if the recording ends at 03:05.
		_, isClock := timeOfDay(strings.TrimSpace(toText))
		nextDay := to.AddDate(0, 0, 1)
		if isClock && to.Before(later(from, first)) && nextDay.Sub(from) < 12*time.Hour {
			to = nextDay
		}
	}
	show := func(t time.Time) string { return t.In(last.Location()).Format("2006-01-02 15:04:05 MST") }
	switch {
	case to.Before(first) || from.After(last):
		return from, to, fmt.Errorf("that range lies outside the recording, which runs from %s to %s", show(first), show(last))
	case to.Before(from):
		return from, to, fmt.Errorf("--from (%s) is after --to (%s)", show(from), show(to))
	}
	return later(from, first), earlier(to, last), nil
}

// ParseAfter is ParseTime, but for +10m, which is so long after start.
func ParseAfter(text string, start, last time.Time, marks []model.TimeMark) (time.Time, error) {
	rest, isOffset := strings.CutPrefix(strings.TrimSpace(text), "+")
	if !isOffset {
		return ParseTime(text, last, marks...)
	}
	offset, err := quantity.ParseDuration(rest)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is not a time; after + write a duration with its unit, as in +10m", text)
	}
	return start.Add(offset), nil
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
