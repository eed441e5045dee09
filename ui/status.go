package ui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

const readableWidth = 72

// stateLook is how a state is marked. The mark is enough without the colour.
type stateLook struct {
	state model.State
	mark  string
	role  themes.Role
}

// stateLooks goes from the worst state to the best.
var stateLooks = []stateLook{
	{model.Down, "✕", themes.Critical},
	{model.Denied, "✕", themes.Critical},
	{model.NoMetrics, "✕", themes.Critical},
	{lookOfSeverity(model.SeverityCritical), "■", themes.Critical},
	{lookOfSeverity(model.SeverityWarning), "▲", themes.Warning},
	{model.Ambiguous, "◆", themes.Warning},
	{model.Slow, "◆", themes.Warning},
	{model.Starting, "○", themes.Muted},
	{model.Pending, "○", themes.Muted},
	{model.Asleep, "z", themes.Muted},
	{lookOfSeverity(model.SeverityInfo), "i", themes.Muted},
	{model.Up, "●", themes.Good},
}

func stateRank(state model.State) int {
	return max(slices.IndexFunc(stateLooks, func(l stateLook) bool { return l.state == state }), 0)
}

func stateMark(state model.State) span {
	look := stateLooks[stateRank(state)]
	return span{look.mark, look.role}
}

// stateAge is an instance's state and how long it has lasted, such as "down 40s".
func (d *dashboard) stateAge(in *model.Instance) string {
	if in.Since.IsZero() {
		return string(in.State)
	}
	return string(in.State) + " " + model.FormatSpan(d.feed.snapshot.Time.Sub(in.Since).Truncate(time.Second))
}

// sampleAge is the age of an instance's figures.
func (d *dashboard) sampleAge(in *model.Instance) string {
	return model.FormatSpan(d.feed.snapshot.Time.Sub(in.Sampled).Truncate(time.Second)) + " old"
}

func (d *dashboard) trouble(in *model.Instance) string {
	text := d.stateAge(in)
	if in.State == model.Slow && !in.Sampled.IsZero() {
		text += ", figures " + d.sampleAge(in)
	}
	if in.Cause != "" {
		text += ": " + in.Cause
	}
	return text
}

// instanceStatus gives the whole of an instance's trouble, and what to do about it or else where it is.
func (d *dashboard) instanceStatus(in *model.Instance, room int) []line {
	var lines []line
	if f := in.Finding; f != nil && f.Severity != model.SeverityInfo && in.State == model.Up && room >= 20 {
		lines = hang(line{muted("Advice  ")}, f.Advice, d.width, 3)
	} else if room >= 12 || !in.State.HasFigures() {
		parts := []part{{line: line{muted(canvas.Abridge(cmp.Or(in.Target.URL, in.ID), d.width))}}}
		if in.Role != "" {
			parts = append(parts, part{line: line{muted("role "), plain(in.Role)}, rank: 2})
		}
		if in.Restarts > 0 {
			parts = append(parts, part{line: line{muted("restarts "), strong(fmt.Sprint(in.Restarts))}, rank: 1})
		}
		about, _ := fit(parts, d.width)
		lines = append(lines, about)
	}
	lines = append(d.troubleLines(append(d.findingTroubles(), d.equipmentTroubles()...), d.height/12), lines...)
	if in.State == model.Up {
		return lines
	}
	return append(hang(line{stateMark(in.State), blank(1)}, d.trouble(in), d.width, d.height), lines...)
}

// planTrouble gives the top of a view to what is wrong in its scope, if anything.
func (d *dashboard) planTrouble(p *plan, room *band) {
	switch in := p.instance; {
	case in != nil && in.State != model.Up:
		p.status = hang(line{stateMark(in.State), blank(1)}, d.trouble(in), d.width, max(room.height/7, 1))
	case in == nil && room.height >= 30, len(d.feed.snapshot.Findings) > 0 && room.height >= 6:
		p.status = d.fleetStatus(1)
	}
	p.statusBand = room.take(len(p.status))
}

func (d *dashboard) drawStatus(c canvas.Canvas) {
	for y, l := range d.plan.status {
		d.palette.write(d.plan.statusBand.of(c), 0, y, l)
	}
}

// drawNothing fills a view whose scope exports none of what it shows.
func (d *dashboard) drawNothing(c canvas.Canvas, what string) {
	c, in := d.body().of(c), d.plan.instance
	if d.drawSearch(c) || !d.answered() || in != nil && !in.State.HasFigures() && d.drawOutage(c, in) {
		return
	}
	text := "No " + what + " are exported here. Press i to see what would turn each field on."
	if in != nil && !in.State.HasFigures() {
		text = d.trouble(in)
	} else if d.feed.snapshot.Fleet.Available == 0 {
		text = "No server has figures now."
	}
	d.palette.note(d.palette.box(c, nil), text)
}

// drawOutage gives the screen to an instance that has nothing to show but its
// trouble. It reports false where there is no room for more than the plain status.
func (d *dashboard) drawOutage(c canvas.Canvas, in *model.Instance) bool {
	width := min(c.Width()-6, readableWidth)
	lines := []line{{stateMark(in.State), blank(1), strong(d.stateAge(in))}, nil}
	lines = append(lines, hang(nil, in.Cause, width, math.MaxInt)...)
	lines = append(lines, nil, line{muted(canvas.Abridge(in.Target.URL, width))})
	if targets := d.feed.snapshot.Targets; in.State == model.NoMetrics && len(targets) > 0 && targets[0].Series > 0 {
		lines = append(lines, nil, line{accent("7"), plain(" lists the page's series")})
	}
	if len(lines)+4 > c.Height() {
		return false
	}
	inside := d.palette.box(c, nil)
	for y, l := range lines {
		d.palette.write(inside, (inside.Width()-l.width())/2, (inside.Height()-len(lines))/2+y, l)
	}
	return true
}

// hang wraps text after a prefix, in at least one and at most so many lines.
func hang(prefix line, text string, width, most int) []line {
	width -= prefix.width()
	wrapped := canvas.Wrap(text, width)
	if len(wrapped) > most {
		wrapped[most-1] = canvas.Truncate(wrapped[most-1]+" "+wrapped[most], width)
		wrapped = wrapped[:most]
	}
	lines := []line{prefix}
	for i, piece := range wrapped {
		if i > 0 {
			lines = append(lines, line{blank(prefix.width())})
		}
		lines[i] = slices.Concat(lines[i], line{plain(piece)})
	}
	return lines
}
