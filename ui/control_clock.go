package ui

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// speeds are in recorded time to the second.
var speeds = []time.Duration{
	time.Second / 4, time.Second / 2, time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour,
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

// timeParser is Options.ParseTime.
type timeParser func(text string, now time.Time) (time.Time, error)

// clock is the time that the user asks for. To the Source, a replay's position is only the time of a question.
type clock struct {
	replay *Replay    // nil when live
	parse  timeParser // nil if no time can be typed

	at        time.Time // zero while live
	playing   bool      // a replay moves on with each tick
	following bool      // it plays, and has reached the end of its recording
	growing   bool      // it follows, and that end has moved
	speed     time.Duration
	eventStep int // a jump to the next (1) or previous (-1) event, which waits for the events to load
}

func newClock(replay *Replay, parse timeParser) clock {
	c := clock{replay: replay, parse: parse}
	if replay != nil {
		c.at = replay.Start
		c.playing = true
		c.speed = time.Second
		if replay.Speed > 0 {
			c.speed = time.Duration(replay.Speed * float64(time.Second))
		}
	}
	return c
}

func (c *clock) replaying() bool { return c.replay != nil }

func (c *clock) live() bool { return !c.replaying() && c.at.IsZero() }

func (c *clock) paused() bool { return !c.live() && !c.playing }

func (c *clock) speedText() string { return fmt.Sprintf("%gx", c.speed.Seconds()) }

// seek leaves a replay playing. Live, it pauses, unless it reaches the present.
func (c *clock) seek(f *frame, to time.Time) intent {
	reach := f.reach()
	if reach.from.IsZero() {
		return nil
	}
	tooEarly := to.Before(reach.from)
	reachesPresent := !c.replaying() && !to.Before(reach.to)
	if reachesPresent && !tooEarly {
		return c.follow(f)
	}
	c.at = reach.clamp(to)
	c.following = false
	if tooEarly {
		return announce{text: "nothing is kept from before " + f.timeText(reach.from)}
	}
	return nil
}

func (c *clock) pauseAt(f *frame, at time.Time) intent {
	c.playing = false
	return c.seek(f, at)
}

// follow goes to the present, or to the end of a recording, and keeps up with it.
func (c *clock) follow(f *frame) intent {
	c.at = time.Time{}
	c.growing = false
	if c.replaying() {
		c.at = f.kept.to
		c.playing = true
		c.following = true
	}
	return refresh{}
}

func (c *clock) togglePause(f *frame) intent {
	switch {
	case c.replaying():
		c.playing = !c.playing
		c.following = false
		return refresh{}
	case c.live():
		c.at = f.question.At
		return nil
	}
	return c.follow(f)
}

// frameTime is the time between the frames of a replay.
func (c *clock) frameTime() time.Duration {
	if c.following || c.speed <= time.Second {
		return time.Second
	}
	return max(time.Second*time.Second/c.speed, time.Second/4)
}

// play moves on by one frame, however long that took: a slow source slows the replay, and nothing is skipped.
func (c *clock) play() {
	next := c.at.Add(time.Duration(c.frameTime().Seconds() * float64(c.speed)))
	passesEnd := c.at.Before(c.replay.End) && !next.Before(c.replay.End)
	if passesEnd {
		next = c.replay.End
		c.playing = false
	}
	c.at = next
}

// arrive takes over the time that a replay was answered at, unless the user has moved on meanwhile.
func (c *clock) arrive(msg snapshotMsg, keptBefore period) {
	if !c.replaying() || !c.at.Equal(msg.clock.at) {
		return
	}
	endMoved := msg.kept.to.After(keptBefore.to)
	c.growing = c.following && (c.growing || endMoved)
	c.at = msg.question.At
	c.following = c.playing && !c.at.Before(msg.kept.to)
}

func (c *clock) stepSpeed(step int) intent {
	if speed, exists := neighbour(speeds, c.speed, step); exists {
		c.speed = speed
	}
	return announce{text: "speed " + c.speedText()}
}

// seekEvent goes to the scope's next (1) or previous (-1) event.
func (c *clock) seekEvent(f *frame, step int) intent {
	if !f.answers.history.loaded() {
		c.at = f.position() // pausing fetches the events
		c.eventStep = step
		return nil
	}
	events := f.events()
	if step < 0 {
		slices.Reverse(events)
	}
	for _, e := range events {
		if e.Time.Compare(f.position()) == step {
			name := cmp.Or(f.names()[e.Instance], e.Instance)
			return inOrder{c.pauseAt(f, e.Time), announce{text: name + " " + e.Summary()}}
		}
	}
	return announce{text: "no more events that way"}
}

// resumeEventSeek makes the jump that waited for the events, once they are there.
func (c *clock) resumeEventSeek(f *frame) intent {
	step := c.eventStep
	if step == 0 || !f.answers.history.loaded() {
		return nil
	}
	c.eventStep = 0
	return c.seekEvent(f, step)
}
