package ui

import (
	"reflect"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/llmtop/llmtop/model"
)

// feed is the latest answers, with the questions that they answer. After every
// message, ask compares those with what the screen now needs.
type feed struct {
	snapshotMsg
	chartsMsg
	tops map[model.Column]float64 // each panel's axis, by its first column

	busy    bool // a question is on its way
	due     bool // it is time for a new snapshot
	ticked  bool // and a replay moves on with it
	ticks   int  // the number of the only tick that still counts
	started time.Time
	every   func(time.Duration, func(time.Time) tea.Msg) tea.Cmd // tea.Every, outside tests
}

type tickMsg struct{ number int }

type snapshotMsg struct {
	scope    scope
	gone     bool // there is nothing in it, and no snapshot
	damage   []string
	question model.Question
	snapshot model.Snapshot
	asked    time.Time // a replay's question may have had to move into its reach
	reach    period
}

type chartsMsg struct {
	request          chartRequest
	chart, earlier   model.Chart
	history          history
	heatmap          model.Heatmap
	trends, compared map[string]model.Chart // by the row's id
	listing          listing
	device           model.Snapshot
}

// chartRequest asks for all that a screen needs beyond its snapshot. A question with no columns is not put.
type chartRequest struct {
	panels, earlier, heatmap model.ChartQuestion
	history                  historyRequest
	trends, compared         chartOfEach
	listing                  listingRequest
	device                   model.Question
}

// chartOfEach asks for the same chart of several instances or groups.
type chartOfEach struct {
	model.ChartQuestion
	scopes map[string][]string // by the row's id
}

func (d *dashboard) ask() tea.Cmd {
	if d.feed.busy {
		return nil
	}
	source := d.options.Source
	request, last := d.plan.request, d.feed.chartsMsg
	same := d.scope == d.feed.scope && reflect.DeepEqual(d.question(), d.feed.question)
	switch {
	// Charts go before the next tick's snapshot, or a slow source would never get to them.
	case !d.feed.question.At.IsZero() && same && !reflect.DeepEqual(request, d.feed.request):
		d.feed.busy = true
		return func() tea.Msg { return request.answer(source, last) }
	case d.feed.due || !same:
		if d.feed.ticked && d.clock.playing {
			d.play()
		}
		d.feed.busy, d.feed.due, d.feed.ticked = true, false, false
		return d.askSnapshot()
	}
	return nil
}

func (d *dashboard) askSnapshot() tea.Cmd {
	source, msg := d.options.Source, snapshotMsg{scope: d.scope, question: d.question(), asked: d.clock.at}
	live, replay, following := d.live(), d.options.Replay, d.clock.following
	return func() tea.Msg {
		msg.reach.from, msg.reach.to = source.Span()
		switch {
		case live:
			msg.question.At = source.Now()
		case following:
			msg.question.At = msg.reach.to
		case replay != nil:
			msg.question.At = msg.reach.clamp(msg.asked)
		}
		msg.scope.answer(source, &msg)
		if replay != nil && replay.Problems != nil {
			msg.damage = replay.Problems()
		}
		return msg
	}
}

// question is what the screen needs, at the time that it shows.
func (d *dashboard) question() model.Question {
	q := d.options.Question
	q.At, q.Window, q.Range, q.Columns = d.position(), d.window, d.span, d.plan.needs
	q.Scope, q.GroupBy = nil, model.Column{}
	if !d.plan.objectives {
		q.Objectives = nil
	}
	q.Detail = d.plan.detail || d.opened != "" || d.plan.instance != nil && !d.feed.scope.narrowed()
	switch {
	case d.opened != "":
		q.Scope = []string{d.opened}
	case d.inGroup:
		q.Scope = d.feed.question.Scope // until the answer brings the members up to date
	default:
		q.GroupBy = d.groupBy
	}
	return q
}

// chartQuestion asks for columns over the range that ends at the snapshot.
func (d *dashboard) chartQuestion(points int, columns ...model.Column) model.ChartQuestion {
	q := d.feed.question
	q.Columns, q.Detail, q.GroupBy, q.Objectives = columns, false, model.Column{}, nil
	return model.ChartQuestion{Question: q, Points: points}
}

func (r chartRequest) answer(source Source, last chartsMsg) chartsMsg {
	msg := chartsMsg{
		request: r, trends: r.trends.answer(source), compared: r.compared.answer(source),
		listing: r.listing.answer(source, last.listing), history: r.history.answer(source, last.history),
	}
	if len(r.panels.Columns) > 0 {
		msg.chart = source.Chart(r.panels)
	}
	if len(r.device.Columns) > 0 {
		msg.device = source.Snapshot(r.device)
	}
	if len(r.heatmap.Columns) > 0 {
		msg.heatmap = source.Heatmap(r.heatmap)
	}
	if len(r.earlier.Columns) > 0 {
		msg.earlier = source.Chart(r.earlier)
	}
	return msg
}

func (d *dashboard) chartOfEach(question model.ChartQuestion, rows []model.Instance) chartOfEach {
	scopes := map[string][]string{}
	for _, row := range rows {
		scopes[row.ID] = d.scopeOf(row)
	}
	return chartOfEach{question, scopes}
}

func (r chartOfEach) answer(source Source) map[string]model.Chart {
	charts := map[string]model.Chart{}
	for id, scope := range r.scopes {
		r.Scope = scope
		charts[id] = source.Chart(r.ChartQuestion)
	}
	return charts
}

// answered reports whether the snapshot holds what the screen needs, so that a missing figure is not exported.
func (d *dashboard) answered() bool { return slices.Equal(d.feed.question.Columns, d.plan.needs) }

func (d *dashboard) takeSnapshot(msg snapshotMsg) tea.Cmd {
	if msg.gone {
		if msg.scope == d.scope {
			d.leave()
		}
		d.feed.busy, d.feed.due = false, true
		return nil
	}
	if msg.scope != d.feed.scope {
		d.feed.chartsMsg, d.feed.tops = chartsMsg{history: d.feed.history}, nil
	}
	d.arrive(msg)
	d.feed.snapshotMsg, d.feed.busy = msg, false
	if msg.scope.opened == "" {
		d.takeRows(msg.scope, msg.snapshot)
	}
	d.findDevices(msg.snapshot)
	d.notice.expire(d.options.Source.Now())
	d.checkRecorder()
	return d.nextTick()
}

func (d *dashboard) takeCharts(msg chartsMsg) {
	d.feed.chartsMsg, d.feed.busy = msg, false
	d.rescale()
	if step := d.eventStep; step != 0 && msg.history.loaded {
		d.eventStep = 0
		d.seekEvent(step)
	}
}

// takeTick asks for the next frame. While paused it only keeps an eye on the recorder.
func (d *dashboard) takeTick(msg tickMsg) tea.Cmd {
	switch {
	case msg.number != d.feed.ticks:
		return nil
	case !d.paused():
		d.feed.due, d.feed.ticked = true, true
		return d.ask()
	case d.checkRecorder():
		d.drawn = false
		return tea.Batch(d.settle(), d.nextTick())
	}
	return d.nextTick()
}

// nextTick replaces the pending tick. Ticks fall on the clock's multiples of
// the interval, so the clock in the header skips no second.
func (d *dashboard) nextTick() tea.Cmd {
	d.feed.ticks++
	if d.paused() && d.options.Recorder == nil {
		return nil
	}
	wait, tick := max(d.interval, d.options.Source.Interval()), tickMsg{d.feed.ticks}
	if d.replaying() {
		wait = d.frameTime()
	} else if d.live() && d.warmingUp() {
		wait = min(wait, max(wait/5, 100*time.Millisecond), 500*time.Millisecond)
	}
	return d.feed.every(wait, func(time.Time) tea.Msg { return tick })
}

// warmingUp reports whether some instance's first rate is about to come.
func (d *dashboard) warmingUp() bool {
	if d.feed.question.At.Sub(d.feed.started) > 3*d.interval {
		return false
	}
	instances, rate := d.feed.snapshot.Instances, d.column("output_tokens_per_second")
	return len(instances) == 0 && len(d.found) == 0 || slices.ContainsFunc(instances, func(in model.Instance) bool {
		return in.State == model.Starting || in.State == model.Up && in.Value(rate).Status == model.Empty
	})
}
