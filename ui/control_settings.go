package ui

import (
	"cmp"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

const day = 24 * time.Hour

var (
	ranges = []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour, day, 7 * day}

	windows = []time.Duration{
		model.AllTime, 5 * time.Second, 10 * time.Second, 30 * time.Second,
		time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour,
	}

	intervals = []time.Duration{
		100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
		time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute,
	}
)

// settings hold for the figures and the charts of every view.
type settings struct {
	window    time.Duration // of percentiles and ratios
	span      time.Duration // the range of the charts
	grows     bool          // the range follows the history, since the user has not chosen one
	interval  time.Duration // between scrapes, as the user set it
	readout   time.Time     // of the cursor on the charts; zero for none
	dayBefore bool          // the charts also show the day before
}

func newSettings(q model.Question, interval time.Duration) settings {
	return settings{
		window:   cmp.Or(q.Window, model.DefaultWindow),
		span:     cmp.Or(q.Range, time.Minute),
		grows:    q.Range == 0,
		interval: interval,
	}
}

func (s *settings) keys(f *frame) []action {
	up := func(change func(step int) intent) func() intent { return func() intent { return change(1) } }
	down := func(change func(step int) intent) func() intent { return func() intent { return change(-1) } }
	return []action{
		onKey("+", "=").help("+ -", "Live, a longer or shorter interval between scrapes").hinted("+-", "interval", 12).
			decides(up(s.stepInterval)),
		onKey("-").decides(down(s.stepInterval)),
		onKey("z").help("z Z", "Next or previous range of the charts, 1m to 7d").hinted("z", "range", 9).decides(up(s.stepRange)),
		onKey("Z").decides(down(s.stepRange)),
		onKey("w").help("w W", "Next or previous window of percentiles and ratios").hinted("w", "window", 11).decides(up(s.stepWindow)),
		onKey("W").decides(down(s.stepWindow)),
		onKey("x").help("x", "Put a cursor on the charts, whose legends then read off its time").hinted("x", "cursor", 11).
			does(func() { s.toggleReadout(f) }),
		onKey("y").help("y", "Lay the same time of the day before over the charts").hinted("y", "day before", 13).
			decides(func() intent { return s.toggleDayBefore(f) }),
	}
}

// readoutKeys work while the charts have a cursor.
func (s *settings) readoutKeys(f *frame) []action {
	step := max(f.answers.panels.Step, s.span/300)
	move := func(by time.Duration) intent { return placeReadout{at: f.readoutTime().Add(by)} }
	remove := placeReadout{}
	return allWhen(f.hasReadout(), []action{
		onKey("left").help("← →", "Move the cursor; with Shift, further. A click on a chart puts it there").hinted("←→", "cursor", 2).
			asks(move(-step)),
		onKey("right").asks(move(step)),
		onKey("shift+left").asks(move(-10 * step)),
		onKey("shift+right").asks(move(10 * step)),
		onKey("enter").help("Enter", "Go to the cursor's time").hinted("Enter", "go there", 3).
			asks(inOrder{pauseAt{at: f.readoutTime()}, remove}),
		onKey("esc").hinted("Esc", "no cursor", 2).asks(remove),
	})
}

func (s *settings) setRange(span time.Duration) { s.span, s.grows = span, false }

// growRange keeps the charts mostly full while the history is shorter than the default range. It goes in strides,
// so that the time axis seldom changes.
func (s *settings) growRange(kept period) {
	const stride, slack = 30 * time.Second, 10 * time.Second // so much of the history may scroll off before the range grows
	if s.grows && !kept.from.IsZero() {
		needed := (kept.to.Sub(kept.from) - slack).Truncate(stride) + stride
		s.span = min(max(s.span, needed), model.DefaultRange)
	}
}

func (s *settings) stepRange(step int) intent {
	s.setRange(cycle(ranges, s.span, step))
	return announce{text: "range " + model.FormatSpan(s.span)}
}

func (s *settings) stepWindow(step int) intent {
	s.window = cycle(windows, s.window, step)
	return announce{text: "window " + model.FormatSpan(s.window)}
}

// stepInterval stops at the ends: going round would turn a minute into ten scrapes a second.
func (s *settings) stepInterval(step int) intent {
	if interval, exists := neighbour(intervals, s.interval, step); exists {
		return setInterval{interval: interval}
	}
	return s.intervalNotice()
}

func (s *settings) intervalNotice() intent {
	return announce{text: "every " + model.FormatSpan(s.interval)}
}

func (s *settings) toggleReadout(f *frame) {
	if s.readout.IsZero() {
		s.readout = f.position().Add(-s.span / 10)
	} else {
		s.readout = time.Time{}
	}
}

func (s *settings) toggleDayBefore(f *frame) intent {
	if !s.dayBefore && !f.keepsDayBefore() {
		return announce{text: "nothing is kept from a day before"}
	}
	s.dayBefore = !s.dayBefore
	return nil
}

// neighbour is the next choice above (1) or below (-1) a value, which need not be among the choices.
func neighbour(choices []time.Duration, value time.Duration, step int) (choice time.Duration, exists bool) {
	i, found := slices.BinarySearch(choices, value)
	if found || step < 0 {
		i += step
	}
	if i < 0 || i >= len(choices) {
		return 0, false
	}
	return choices[i], true
}

// cycle is neighbour, going round at the ends.
func cycle(choices []time.Duration, value time.Duration, step int) time.Duration {
	if choice, exists := neighbour(choices, value, step); exists {
		return choice
	}
	if step > 0 {
		return choices[0]
	}
	return choices[len(choices)-1]
}
