package ui

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

func (c *clock) keys(f *frame) []action {
	pause := "pause"
	if c.paused() {
		pause = "resume"
	}
	end := "now"
	if c.replaying() {
		end = "end"
	}
	startRank := 14
	if c.following {
		startRank = 6 // at the end of a recording, the way back matters most
	}
	whole := f.settings.span
	fifth := whole / 5
	small := max(f.settings.interval, (whole / 300).Round(time.Second))

	step := func(by time.Duration) func() intent {
		return func() intent { return c.pauseAt(f, f.position().Add(by)) }
	}
	jump := func(by time.Duration) func() intent {
		return func() intent { return c.seek(f, f.position().Add(by)) }
	}
	event := func(step int) func() intent { return func() intent { return c.seekEvent(f, step) } }
	speed := func(step int) func() intent { return func() intent { return c.stepSpeed(step) } }
	askTime := func() intent {
		return openPrompt{prompt: newEntryPrompt("@", "03:00, -15m, 2026-12-24 03:00, or FROM to TO", c.goToTyped)}
	}
	return []action{
		onKey("space").help("Space", "Pause or resume; scraping goes on").hinted("Space", pause, 6).
			decides(func() intent { return c.togglePause(f) }),
		onKey("t").help("t T", "Step forward or back").hinted("tT", "step", 7).decides(step(small)),
		onKey("T").decides(step(-small)),
		onKey("]").help("] [", "Forward or back by a fifth of the range").hinted("[]", model.FormatSpan(fifth), 10).decides(jump(fifth)),
		onKey("[").decides(jump(-fifth)),
		onKey("}").help("} {", "Forward or back by the whole range").hinted("{}", model.FormatSpan(whole), 13).decides(jump(whole)),
		onKey("{").decides(jump(-whole)),
		onKey("n").help("n N", "Next or previous event").hinted("nN", "event", 9).decides(event(1)),
		onKey("N").decides(event(-1)),
		onKey("@").help("@", "Go to a time, or show a range: 03:00, -15m, 03:00 to 03:20").hinted("@", "go to", 8).
			when(c.parse != nil).decides(askTime),
		onKey("0").help("0", "Go to the oldest time that is kept").hinted("0", "start", startRank).
			decides(func() intent { return c.seek(f, f.kept.from) }),
		onKey("F").help("F", "Back to now; in a replay, follow the end of the recording").hinted("F", end, 8).
			when(!c.live()).decides(func() intent { return c.follow(f) }),
		onKey("+", "=").help("+ -", "In a replay, faster or slower").hinted("+-", "speed", 8).when(c.replaying()).decides(speed(1)),
		onKey("-").when(c.replaying()).decides(speed(-1)),
	}
}

// goToTyped goes to a time, or to the end of a range, which the charts then cover.
func (c *clock) goToTyped(f *frame, text string) (intent, error) {
	typed, err := c.readPeriod(f, text)
	if err != nil {
		return nil, err
	}
	reach := f.reach()
	if typed.to.Before(reach.from.Truncate(time.Second)) || typed.from.After(reach.to) {
		return nil, fmt.Errorf("there is only %s to %s", f.timeText(reach.from), f.timeText(reach.to))
	}
	end := reach.clamp(typed.to)
	if typed.from.Equal(typed.to) {
		return pauseAt{at: end}, nil
	}
	span := max(end.Sub(typed.from).Round(time.Second), time.Second)
	return inOrder{setRange{span: span}, pauseAt{at: end}}, nil
}

// readPeriod reads FROM to TO, or one time as a period of no length.
func (c *clock) readPeriod(f *frame, text string) (period, error) {
	reach := f.reach()
	if at, err := c.readTime(f, text, reach.to); err == nil { // a mark's text can hold " to "
		return period{from: at, to: at}, nil
	}
	first, last, isRange := strings.Cut(strings.Replace(text, "..", " to ", 1), " to ")
	if !isRange {
		at, err := c.readTime(f, first, reach.to)
		return period{from: at, to: at}, err
	}
	to, err := c.readTime(f, last, reach.to)
	if err == nil && to.Before(reach.from) {
		// The range may end after the recording does, and was then read as the day before's.
		to, err = c.readTime(f, last, reach.from.Add(day))
	}
	if err != nil {
		return period{}, err
	}
	from, err := c.readTime(f, first, to)
	if err == nil && !from.Before(to) {
		err = errors.New("the range must end after it starts")
	}
	return period{from: from, to: to}, err
}

// readTime takes a clock time as the last such before a bound. An offset counts from the time on the screen.
func (c *clock) readTime(f *frame, text string, before time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		before = f.position()
	}
	return c.parse(text, before.In(f.location))
}
