package ui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// speeds are in recorded time to the second.
var speeds = []time.Duration{
	time.Second / 4, time.Second / 2, time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour,
}

// clock is the time that the user asks for.
type clock struct {
	at        time.Time // zero while live
	playing   bool      // a replay moves on with each tick
	following bool      // and has reached the end of its recording
	growing   bool      // which has moved since
	speed     time.Duration
}

func newClock(replay *Replay) clock {
	if replay == nil {
		return clock{}
	}
	return clock{at: replay.Start, playing: true, speed: time.Duration(cmp.Or(max(replay.Speed, 0), 1) * float64(time.Second))}
}

// period is a stretch of time.
type period struct{ from, to time.Time }

func (p period) clamp(t time.Time) time.Time {
	if t.Before(p.from) {
		return p.from
	}
	if t.After(p.to) {
		return p.to
	}
	return t
}

func (d *dashboard) replaying() bool { return d.options.Replay != nil }

func (d *dashboard) live() bool { return !d.replaying() && d.clock.at.IsZero() }

func (d *dashboard) paused() bool { return !d.live() && !d.clock.playing }

// position is the time on the screen, or the one that is on its way there.
func (d *dashboard) position() time.Time { return cmp.Or(d.clock.at, d.feed.question.At) }

// reach is the times that can be gone to.
func (d *dashboard) reach() period {
	if d.replaying() {
		return d.feed.reach
	}
	return period{d.feed.reach.from, d.options.Source.Now()}
}

// seek leaves a replay playing. Live, it pauses, unless it reaches the present.
func (d *dashboard) seek(to time.Time) {
	reach := d.reach()
	switch {
	case reach.from.IsZero():
		return
	case to.Before(reach.from):
		d.announce("nothing is kept from before " + d.timeText(reach.from))
	case !d.replaying() && !to.Before(reach.to):
		d.follow()
		return
	}
	d.clock.at, d.clock.following = reach.clamp(to), false
}

func (d *dashboard) pauseAt(at time.Time) {
	d.clock.playing = false
	d.seek(at)
}

// follow goes to the present, or to the end of a recording, and keeps up with it.
func (d *dashboard) follow() {
	d.clock, d.feed.due = clock{speed: d.clock.speed}, true
	if d.replaying() {
		d.clock.at, d.clock.playing, d.clock.following = d.feed.reach.to, true, true
	}
}

func (d *dashboard) togglePause() {
	switch {
	case d.replaying():
		d.clock.playing, d.clock.following, d.feed.due = !d.clock.playing, false, true
	case d.live():
		d.clock.at = d.feed.question.At
	default:
		d.follow()
	}
}

// frameTime is the time between the frames of a replay.
func (d *dashboard) frameTime() time.Duration {
	if d.clock.following || d.clock.speed <= time.Second {
		return time.Second
	}
	return max(time.Second*time.Second/d.clock.speed, time.Second/4)
}

// play moves on by a frame, whatever the time that it took: a slow source slows the replay and skips nothing.
func (d *dashboard) play() {
	next := d.clock.at.Add(time.Duration(d.frameTime().Seconds() * float64(d.clock.speed)))
	if end := d.options.Replay.End; d.clock.at.Before(end) && !next.Before(end) {
		next, d.clock.playing = end, false
	}
	d.clock.at = next
}

// arrive takes over the time that a replay was answered at, unless the user has moved on meanwhile.
func (d *dashboard) arrive(msg snapshotMsg) {
	if !d.replaying() || !d.clock.at.Equal(msg.asked) {
		return
	}
	d.clock.growing = d.clock.following && (d.clock.growing || msg.reach.to.After(d.feed.reach.to))
	d.clock.at = msg.question.At
	d.clock.following = d.clock.playing && !d.clock.at.Before(msg.reach.to)
}

func (d *dashboard) stepSpeed(step int) {
	if i := neighbour(speeds, d.clock.speed, step); i >= 0 && i < len(speeds) {
		d.clock.speed = speeds[i]
	}
	d.announce("speed " + d.speedText())
}

func (d *dashboard) speedText() string { return fmt.Sprintf("%gx", d.clock.speed.Seconds()) }

// seekEvent goes to the scope's next (1) or previous (-1) event.
func (d *dashboard) seekEvent(step int) {
	if !d.feed.history.loaded {
		d.clock.at, d.eventStep = d.position(), step // pausing fetches them
		return
	}
	events := d.scopeEvents()
	if step < 0 {
		slices.Reverse(events)
	}
	i := slices.IndexFunc(events, func(e model.Event) bool { return e.Time.Compare(d.position()) == step })
	if i < 0 {
		d.announce("no more events that way")
		return
	}
	d.pauseAt(events[i].Time)
	d.announce(cmp.Or(d.instanceNames()[events[i].Instance], events[i].Instance) + " " + events[i].Summary())
}

// timeText has the date only where the history spans more than one.
func (d *dashboard) timeText(t time.Time) string {
	date := func(t time.Time) string { return t.In(d.options.Location).Format(time.DateOnly) }
	if date(d.feed.reach.from) == date(d.feed.reach.to) {
		return t.In(d.options.Location).Format(time.TimeOnly)
	}
	return t.In(d.options.Location).Format("Jan 2 15:04:05")
}
