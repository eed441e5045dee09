package ui

import (
	"fmt"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

func (d *dashboard) drawHeader(c canvas.Canvas) {
	parts := []part{{line: line{accent("llmtop")}}}
	if d.replaying() {
		parts = append(parts, part{line: line{{" REPLAY ", themes.Badge}}}, part{line: line{muted(canvas.Tail(d.options.Replay.Name, d.width/5))}, rank: 10})
	}
	if d.feed.snapshot.Simulated {
		parts = append(parts, part{line: line{{" SIMULATED ", themes.Badge}}, rank: 1})
	}
	if d.plan.instance != nil {
		parts = append(parts, d.instanceHeading(d.plan.instance)...)
	} else {
		parts = append(parts, d.fleetHeading()...)
	}
	d.palette.bar(c, append(parts, d.timeHeading()...))
}

func (d *dashboard) instanceHeading(in *model.Instance) []part {
	name := line{strong(canvas.Abridge(in.Name, d.width/3))}
	serves := in.Model
	switch s := d.feed.scope; {
	case s.inGroup && d.width >= defaultWidth:
		name = slices.Concat(line{muted("fleet › " + canvas.Abridge(s.groupName(), d.width/3) + " › ")}, name)
		if s.group == serves {
			serves = ""
		}
	case s.narrowed() && d.width >= 100:
		name = slices.Concat(line{muted("fleet › ")}, name)
	}
	return []part{
		{line: name, rank: 2},
		{line: line{stateMark(in.State), plain(" " + string(in.State))}, rank: 4},
		{line: line{plain(canvas.Abridge(serves, d.width/3))}, rank: 3},
		{line: line{muted(in.Engine)}, rank: 6},
	}
}

func (d *dashboard) fleetHeading() []part {
	fleet := d.feed.snapshot.Fleet
	if fleet.Instances == 0 && len(d.found) > 0 {
		return []part{{line: line{muted("no model server")}, rank: 10}}
	}
	parts := []part{
		{line: line{strong("fleet")}, rank: 5},
		{line: line{plain(fmt.Sprint(fleet.Instances)), muted(" instances")}, rank: 10},
	}
	if s := d.feed.scope; s.inGroup {
		parts[0] = part{line: line{strong(canvas.Abridge(s.groupName(), d.width*2/5))}, rank: 1}
		if d.width >= widthForTrend {
			parts[0].line = slices.Concat(line{muted("fleet › ")}, parts[0].line)
		}
	}
	if fleet.Instances == 1 {
		parts[1].line[1].text = " instance"
	}
	for _, look := range slices.Backward(stateLooks) {
		if n := fleet.States[look.state]; n > 0 {
			count := part{line: line{{look.mark, look.role}, plain(fmt.Sprintf(" %d %s", n, look.state))}, rank: 4}
			if look.role == themes.Critical {
				count.rank = 2
			}
			parts = append(parts, count)
		}
	}
	if sick := d.sickButUp(); sick > 0 {
		parts = append(parts, part{line: line{stateMark(lookOfSeverity(model.SeverityWarning)), plain(fmt.Sprintf(" %d sick", sick))}, rank: 6})
	}
	return parts
}

// sickButUp counts the instances whose state alone would pass for good news.
func (d *dashboard) sickButUp() (count int) {
	for i := range d.feed.snapshot.Instances {
		if in := &d.feed.snapshot.Instances[i]; in.State == model.Up && lookOfInstance(in) != model.Up {
			count++
		}
	}
	return count
}

func (d *dashboard) timeHeading() []part {
	setting := func(name, value string, rank int) part {
		return part{line: line{muted(name + " "), plain(value)}, rank: rank, right: true}
	}
	if d.saved() {
		return []part{{line: line{muted("saved page")}, rank: 5, right: true}}
	}
	parts := []part{setting("range", model.FormatSpan(d.span), 11), setting("window", d.windowText(), 7)}
	if step := d.coarseStep(); step > 0 {
		parts = append(parts, setting("resolution", model.FormatSpan(step), 8))
	}
	if d.live() {
		parts = append(parts, setting("every", model.FormatSpan(d.interval), 9))
		if kept := d.options.Source.Interval(); kept > d.interval {
			parts[len(parts)-1] = setting("every", model.FormatSpan(kept)+" for "+model.FormatSpan(d.interval), 3)
		}
	}
	if d.overlaid && !d.reachesDayBefore() {
		parts = append(parts, setting("day before", "not kept", 6))
	}
	if !d.readout.IsZero() {
		parts = append(parts, part{line: line{muted("cursor "), accent(d.timeText(d.readoutTime()))}, rank: 1, right: true})
	}
	if d.recording.path != "" {
		parts = append(parts, part{line: line{{"●", themes.Critical}, plain(" rec")}, rank: 1, right: true})
	}
	if !d.live() && d.feed.busy {
		parts = append(parts, part{line: line{muted("loading")}, rank: 3, right: true})
	}
	return append(append(parts, d.playHeading()), d.clockHeading()...)
}

func (d *dashboard) playHeading() part {
	p := part{right: true, rank: 1}
	switch {
	case d.paused():
		p.line, p.rank = line{{" PAUSED ", themes.Badge}}, 0
	case d.clock.following && d.clock.growing:
		p.line = line{accent("following")}
	case d.clock.following:
		p.line = line{accent("the end")}
	case d.clock.playing:
		p.line = line{accent("▶ " + d.speedText())}
	}
	return p
}

// clockHeading has the date in a replay, and where it is not today's.
func (d *dashboard) clockHeading() []part {
	at := d.position().In(d.options.Location)
	if at.IsZero() {
		return nil
	}
	clock := part{line: line{strong(at.Format(time.TimeOnly))}, rank: 5, right: true}
	if !d.live() {
		clock.rank = 0
	}
	date := at.Format(time.DateOnly)
	if d.live() || !d.replaying() && date == d.feed.reach.to.In(d.options.Location).Format(time.DateOnly) {
		return []part{clock}
	}
	return []part{{line: line{plain(date)}, rank: 3, right: true}, clock}
}

// windowText is the window, after the span really covered where that is far from it.
func (d *dashboard) windowText() string {
	covered, text := d.feed.snapshot.Window, model.FormatSpan(d.window)
	switch {
	case covered <= 0 || d.feed.question.Window != d.window:
		return text
	case covered < d.window*3/4:
		return model.FormatSpan(covered.Round(time.Second)) + " of " + text
	case covered > d.window*3/2:
		return model.FormatSpan(covered.Round(time.Second)) + " for " + text
	}
	return text
}

// coarseStep is the history's resolution where it blurs what is shown, else 0.
func (d *dashboard) coarseStep() time.Duration {
	var step time.Duration
	fine := max(d.interval, 2*time.Second)
	if d.feed.snapshot.Step > fine {
		step = d.feed.snapshot.Step
	}
	if d.feed.chart.Resolution > max(d.feed.chart.Step, fine) {
		step = max(step, d.feed.chart.Resolution)
	}
	return step
}
