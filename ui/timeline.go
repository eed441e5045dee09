package ui

import (
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// historyRequest asks for the events, and for the load if it has points. It is put again when the reach grows.
type historyRequest struct {
	loaded bool
	reach  period
	points int
}

type history struct {
	historyRequest
	events   []model.Event
	activity []float64
}

func (r historyRequest) answer(source Source, last history) history {
	if r == last.historyRequest {
		return last
	}
	h := history{historyRequest: r}
	if r.loaded {
		h.events = withoutUndone(source.Events())
	}
	if r.points > 0 {
		h.activity = source.Activity(r.points)
	}
	return h
}

// withoutUndone drops the restarts that turned out to be several processes answering in turn.
func withoutUndone(events []model.Event) (kept []model.Event) {
	undone := map[string]int{}
	for _, e := range slices.Backward(events) {
		if e.Kind == model.Restart && undone[e.Instance] > 0 {
			undone[e.Instance]--
			continue
		}
		undone[e.Instance] += e.Undoes
		kept = append(kept, e)
	}
	slices.Reverse(kept)
	slices.SortStableFunc(kept, func(a, b model.Event) int { return a.Time.Compare(b.Time) })
	return kept
}

// scopeEvents goes from the oldest to the newest.
func (d *dashboard) scopeEvents() []model.Event {
	return slices.DeleteFunc(slices.Clone(d.feed.history.events), func(e model.Event) bool { return !d.concerns(e.Instance) })
}

// eventMark also ranks events, the gravest first.
func eventMark(e model.Event) (mark span, rank int) {
	switch {
	case e.Kind == model.Restart:
		return span{"R", themes.Critical}, 0
	case e.Kind == model.Found:
		return stateMark(lookOfSeverity(e.Severity)), 1 + stateRank(lookOfSeverity(e.Severity))
	case e.Kind == model.Recovery, e.Kind == model.Cleared:
		return stateMark(model.Up), len(stateLooks) + 2
	case e.State != "" && e.Kind != model.Joined:
		return stateMark(e.State), 1 + stateRank(e.State)
	case e.Kind == model.Left:
		return accent("-"), len(stateLooks) + 1
	}
	return accent("+"), len(stateLooks) + 1
}

// timelineRows is 2 where there is room for the keys under the bar.
func (d *dashboard) timelineRows() int {
	if d.live() || d.saved() || d.mode != browsing {
		return 0
	}
	return min(d.height/10, 2)
}

// track is the columns of the timeline between its labels.
func (d *dashboard) track() (x, width int) {
	if d.width >= 60 {
		x = max(len(d.timeText(d.feed.reach.from)), len(d.timeText(d.feed.reach.to))) + 1
	}
	return x, d.width - 2*x
}

func (d *dashboard) drawTimeline(c canvas.Canvas) {
	reach := d.feed.reach
	if c.Height() == 0 || reach.from.IsZero() {
		return
	}
	x, width := d.track()
	if x > 0 {
		d.palette.write(c, 0, 0, line{muted(d.timeText(reach.from))})
		d.palette.writeRight(c, 0, line{muted(d.timeText(reach.to))})
	}
	bar := c.Sub(x, 0, width, 1)
	column := func(t time.Time) int {
		return min(int(float64(width)*reach.clamp(t).Sub(reach.from).Seconds()/max(reach.to.Sub(reach.from).Seconds(), 1e-3)), width-1)
	}
	bar.Fill('·', d.palette.style(themes.Border))
	chart.Sparkline(bar, d.feed.history.activity, d.palette.style(themes.Muted))
	// The range of the charts stands out.
	first, last := column(d.position().Add(-d.span)), column(d.position())
	shown := d.palette.style(themes.Chart2)
	shown.Dim = true
	bar.Sub(first, 0, last-first, 1).Restyle(shown)

	ranks := map[int]int{}
	for _, e := range d.scopeEvents() {
		mark, rank := eventMark(e)
		if drawn, taken := ranks[column(e.Time)]; !taken || rank < drawn {
			ranks[column(e.Time)] = rank
			d.palette.write(bar, column(e.Time), 0, line{mark})
		}
	}
	position := '┃'
	if _, onEvent := ranks[last]; onEvent {
		position = bar.At(last, 0)
	} else if c.ASCII() {
		position = '|'
	}
	bar.Set(last, 0, position, d.palette.style(themes.Badge))
	if d.prompt == nil {
		d.palette.bar(c.Row(1), hints(slices.Concat(d.readoutActions(), d.timeActions())))
	}
}

func (d *dashboard) clickTimeline(at int) {
	x, width := d.track()
	reach := d.feed.reach
	switch at -= x; {
	case at <= 0:
		d.seek(reach.from)
	case at >= width-1:
		d.follow()
	default:
		d.seek(reach.clamp(reach.from.Add(reach.to.Sub(reach.from) / time.Duration(2*width) * time.Duration(2*at+1)).Round(time.Second)))
	}
}
