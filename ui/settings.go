package ui

import (
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

const day = 24 * time.Hour

var (
	ranges = []time.Duration{5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour, day, 7 * day}

	windows = []time.Duration{
		model.AllTime, 5 * time.Second, 10 * time.Second, 30 * time.Second,
		time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour,
	}

	intervals = []time.Duration{
		100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
		time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute,
	}
)

// notice confirms a change in the key bar, since a narrow header may not show it.
type notice struct {
	text  string
	until time.Time
}

func (n *notice) expire(now time.Time) {
	if now.After(n.until) {
		*n = notice{}
	}
}

func (d *dashboard) announce(text string) {
	d.notice = notice{text, d.options.Source.Now().Add(3 * time.Second)}
}

// neighbour is the place of the next choice above (1) or below (-1) a value,
// which need not be among the choices. It can lie past either end.
func neighbour(choices []time.Duration, value time.Duration, step int) int {
	i, found := slices.BinarySearch(choices, value)
	if !found && step > 0 {
		return i
	}
	return i + step
}

func cycle(choices []time.Duration, value time.Duration, step int) time.Duration {
	return choices[(neighbour(choices, value, step)+len(choices))%len(choices)]
}

func (d *dashboard) stepRange(step int) {
	d.span = cycle(ranges, d.span, step)
	d.announce("range " + model.FormatSpan(d.span))
}

func (d *dashboard) stepWindow(step int) {
	d.window = cycle(windows, d.window, step)
	d.announce("window " + model.FormatSpan(d.window))
}

// stepInterval stops at the ends: going round would turn a minute into ten scrapes a second.
func (d *dashboard) stepInterval(step int) {
	if i := neighbour(intervals, d.interval, step); i >= 0 && i < len(intervals) {
		d.options.Source.SetInterval(intervals[i])
		d.interval, d.feed.due = d.options.Source.Interval(), true
	}
	d.announce("every " + model.FormatSpan(d.interval))
}

func (d *dashboard) nextTheme() {
	d.useTheme((d.themeIndex + 1) % len(d.options.Themes))
	name := d.options.Themes[d.themeIndex].Name()
	if name != d.palette.theme.Name() {
		name += " needs 256 colours"
	}
	d.announce("theme " + name)
}
