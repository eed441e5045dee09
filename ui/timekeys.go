package ui

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

// timeActions are hinted at under the timeline while that shows, and else in the key bar.
func (d *dashboard) timeActions() []action {
	replay, pause, end := d.replaying(), "pause", "now"
	if replay {
		end = "end"
	}
	if d.paused() {
		pause = "resume"
	}
	start := 14
	if d.clock.following {
		start = 6
	}
	by := func(step time.Duration) func() { return func() { d.seek(d.position().Add(step)) } }
	small := max(d.interval, (d.span / 300).Round(time.Second))
	step := func(by time.Duration) func() { return func() { d.pauseAt(d.position().Add(by)) } }
	return enabledIf(!d.saved(), []action{
		bind("Space", "Pause or resume; scraping goes on", d.togglePause, "space").hinted("Space", pause, 6),
		bind("t T", "Step forward or back", step(small), "t").hinted("tT", "step", 7),
		bind("", "", step(-small), "T"),
		bind("] [", "Forward or back by a fifth of the range", by(d.span/5), "]").hinted("[]", model.FormatSpan(d.span/5), 10),
		bind("", "", by(-d.span/5), "["),
		bind("} {", "Forward or back by the whole range", by(d.span), "}").hinted("{}", model.FormatSpan(d.span), 13),
		bind("", "", by(-d.span), "{"),
		bind("n N", "Next or previous event", func() { d.seekEvent(1) }, "n").hinted("nN", "event", 9),
		bind("", "", func() { d.seekEvent(-1) }, "N"),
		bind("@", "Go to a time, or show a range: 03:00, -15m, 03:00 to 03:20", d.askTime, "@").when(d.options.ParseTime != nil).hinted("@", "go to", 8),
		bind("0", "Go to the oldest time that is kept", func() { d.seek(d.feed.reach.from) }, "0").hinted("0", "start", start),
		bind("F", "Back to now; in a replay, follow the end of the recording", d.follow, "F").when(!d.live()).hinted("F", end, 8),
		bind("+ -", "In a replay, faster or slower", func() { d.stepSpeed(1) }, "+", "=").when(replay).hinted("+-", "speed", 8),
		bind("", "", func() { d.stepSpeed(-1) }, "-").when(replay),
		bind("+ -", "Live, a longer or shorter interval between scrapes", func() { d.stepInterval(1) }, "+", "=").hinted("+-", "interval", 12),
		bind("", "", func() { d.stepInterval(-1) }, "-"),
		bind("z Z", "Next or previous range of the charts, 5m to 7d", func() { d.stepRange(1) }, "z").hinted("z", "range", 9),
		bind("", "", func() { d.stepRange(-1) }, "Z"),
		bind("w W", "Next or previous window of percentiles and ratios", func() { d.stepWindow(1) }, "w").hinted("w", "window", 11),
		bind("", "", func() { d.stepWindow(-1) }, "W"),
		bind("x", "Put a cursor on the charts, whose legends then read off its time", d.toggleReadout, "x").hinted("x", "cursor", 11),
		bind("y", "Lay the same time of the day before over the charts", d.toggleOverlay, "y").hinted("y", "day before", 13),
		bind("S", "Live, start or stop recording", d.toggleRecording, "S").when(d.options.Recorder != nil).hinted("S", d.recordHint(), 9),
		d.clipAction().when(replay && d.options.Replay.SaveClip != nil).hinted("S", "clip", 10),
	})
}

func (d *dashboard) askTime() {
	d.startPrompt("", "03:00, -15m, 2026-12-24 03:00, or FROM to TO", d.goToTyped)
	d.prompt.onEnter = true
}

func (d *dashboard) goToTyped(text string) error {
	reach := d.reach()
	// A clock time is the last such before a bound, and an offset counts from the time on the screen.
	parse := func(text string, before time.Time) (time.Time, error) {
		if text = strings.TrimSpace(text); strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
			before = d.position()
		}
		return d.options.ParseTime(text, before.In(d.options.Location))
	}
	first, last, isRange := strings.Cut(strings.Replace(text, "..", " to ", 1), " to ")
	if !isRange {
		last = first
	}
	to, err := parse(last, reach.to)
	if isRange && err == nil && to.Before(reach.from) {
		// It may end after the recording does.
		to, err = parse(last, reach.from.Add(day))
	}
	from := to
	if isRange && err == nil {
		from, err = parse(first, to)
	}
	switch {
	case err != nil:
		return err
	case isRange && !from.Before(to):
		return errors.New("the range must end after it starts")
	case to.Before(reach.from.Truncate(time.Second)) || from.After(reach.to):
		return fmt.Errorf("there is only %s to %s", d.timeText(reach.from), d.timeText(reach.to))
	}
	if to = reach.clamp(to); isRange {
		d.span = max(to.Sub(from).Round(time.Second), time.Second)
	}
	d.pauseAt(to)
	return nil
}
