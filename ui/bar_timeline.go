package ui

import (
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

const widthForTimelineLabels = 60

// timelineRows is 2 where there is room for the keys under the bar.
func timelineRows(f *frame) int {
	if f.clock.live() || f.saved() {
		return 0
	}
	return min(f.height/10, 2)
}

// track is the columns of the timeline between its labels, and the times that they stand for.
type track struct {
	x, width int
	period
}

func newTrack(f *frame) track {
	t := track{period: f.kept}
	if f.width >= widthForTimelineLabels {
		t.x = max(len(f.timeText(t.from)), len(f.timeText(t.to))) + 1
	}
	t.width = f.width - 2*t.x
	return t
}

func (t track) columnOf(at time.Time) int {
	whole := max(t.to.Sub(t.from), time.Millisecond)
	elapsed := t.clamp(at).Sub(t.from)
	return min(int(float64(t.width)*elapsed.Seconds()/whole.Seconds()), t.width-1)
}

// timeOf is the time in the middle of a column.
func (t track) timeOf(column int) time.Time {
	halfColumn := t.to.Sub(t.from) / time.Duration(2*t.width)
	middle := t.from.Add(halfColumn * time.Duration(2*column+1))
	return t.clamp(middle.Round(time.Second))
}

func drawTimeline(f *frame, c canvas.Canvas) {
	if c.Height() == 0 || f.kept.from.IsZero() {
		return
	}
	t := newTrack(f)
	if t.x > 0 {
		f.palette.write(c, 0, 0, line{muted(f.timeText(t.from))})
		f.palette.writeRight(c, line{muted(f.timeText(t.to))})
	}
	bar := c.Sub(t.x, 0, t.width, 1)
	bar.Fill('·', f.palette.style(themes.Border))
	chart.Sparkline(bar, f.answers.history.activity, canvas.Ramp{f.palette.style(themes.Muted)})

	// The range of the charts stands out.
	first, last := t.columnOf(f.position().Add(-f.settings.span)), t.columnOf(f.position())
	charted := f.palette.style(themes.Chart2)
	charted.Dim = true
	bar.Sub(first, 0, last-first, 1).Restyle(charted)

	events := f.events()
	nameGaps(f, bar, t, events)
	marks := gravestMarks(events, t)
	for x, mark := range marks {
		f.palette.write(bar, x, 0, line{mark.span})
	}
	position := '┃'
	if _, onEvent := marks[last]; onEvent {
		position = bar.At(last, 0)
	} else if c.ASCII() {
		position = '|'
	}
	bar.Set(last, 0, position, f.palette.style(themes.Badge))
}

// nameGaps writes into each stretch with no recording the longest of some words that fits.
func nameGaps(f *frame, bar canvas.Canvas, t track, events []model.Event) {
	for _, e := range events {
		if e.Kind != model.Gap {
			continue
		}
		first := t.columnOf(e.Began()) + 1
		width := t.columnOf(e.Time) - first
		for _, words := range []string{" " + e.Summary() + " ", " not recorded ", "gap"} {
			if len(words) <= width {
				f.palette.write(bar, first+(width-len(words))/2, 0, line{styled(themes.Warning, words)})
				break
			}
		}
	}
}

// gravestMarks picks one mark for each column that has events.
func gravestMarks(events []model.Event, t track) map[int]eventMark {
	marks := map[int]eventMark{}
	for _, e := range events {
		x := t.columnOf(e.Time)
		mark := markOfEvent(e)
		if other, taken := marks[x]; !taken || mark.rank < other.rank {
			marks[x] = mark
		}
	}
	return marks
}

func clickTimeline(f *frame, c *clock, x int) intent {
	t := newTrack(f)
	column := x - t.x
	switch {
	case column <= 0:
		return c.seek(f, t.from)
	case column >= t.width-1:
		return c.follow(f)
	}
	return c.seek(f, t.timeOf(column))
}
