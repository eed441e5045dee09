package ui

import (
	"errors"
	"fmt"
	"io"
	"slices"

	tea "charm.land/bubbletea/v2"
)

// clip is a range of a replay on its way to a file. It is its own message, once it is done.
type clip struct {
	done chan struct{}
	path string
	err  error
}

// clipAction starts the saving at the key press, so that no way of quitting can overtake it.
func (d *dashboard) clipAction() action {
	c := &clip{done: make(chan struct{})}
	start := func() {
		save, to := d.options.Replay.SaveClip, d.position()
		from := d.feed.reach.clamp(to.Add(-d.span))
		d.clips = append(d.clips, c)
		d.announceFile("saving the clip")
		go func() {
			defer close(c.done)
			c.path, c.err = save(from, to)
		}()
	}
	return bind("S", "In a replay, save the range of the charts as a clip", start, "S").sending(func() tea.Msg {
		<-c.done
		return c
	})
}

func (d *dashboard) takeClip(c *clip) {
	d.clips = slices.DeleteFunc(d.clips, func(other *clip) bool { return other == c })
	if c.err != nil {
		d.announceFile("no clip: " + c.err.Error())
		return
	}
	d.announceFile("saved " + c.path)
}

// finishClips waits for the clips that the screen has not reported, and reports them.
func (d *dashboard) finishClips(w io.Writer) (err error) {
	for _, c := range d.clips {
		_, _ = fmt.Fprintln(w, "saving the clip") // the terminal may have gone
		if <-c.done; c.err != nil {
			err = errors.Join(err, fmt.Errorf("save the clip: %w", c.err))
			continue
		}
		_, _ = fmt.Fprintln(w, "saved", c.path)
	}
	return err
}
