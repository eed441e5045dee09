package ui

import (
	"errors"
	"fmt"
	"io"
	"slices"

	tea "charm.land/bubbletea/v2"
)

// recording starts and stops the Recorder, and keeps what it last said.
type recording struct {
	recorder Recorder // nil if recording cannot be started
	recorderStatus
}

type recorderStatus struct{ path, failure string }

func (r *recording) keys() []action {
	hint := "record"
	if r.path != "" {
		hint = "stop rec"
	}
	toggle := func() intent {
		r.recorder.Toggle()
		return r.check()
	}
	return []action{onKey("S").help("S", "Live, start or stop recording").hinted("S", hint, 9).when(r.recorder != nil).decides(toggle)}
}

// check asks the Recorder for its status, and announces a start or a stop.
func (r *recording) check() intent {
	if r.recorder == nil {
		return nil
	}
	before := r.path
	path, err := r.recorder.Status()
	r.recorderStatus = recorderStatus{path: path}
	switch {
	case err != nil:
		r.failure = err.Error()
		return nil
	case path == before:
		return nil
	case path != "":
		return announce{text: "recording to " + path, hasPath: true}
	}
	return announce{text: "recorded " + before, hasPath: true}
}

// clips saves ranges of a replay to files.
type clips struct {
	replay *Replay
	saving []*clip
}

// clip is a range on its way to a file. Once it is done, it is its own message.
type clip struct {
	done chan struct{}
	path string
	err  error
}

// keys starts the saving in the key press, and not in its command, so that no way of quitting can overtake it.
func (cs *clips) keys(f *frame) []action {
	c := &clip{done: make(chan struct{})}
	await := func() tea.Msg {
		<-c.done
		return c
	}
	canSave := cs.replay != nil && cs.replay.SaveClip != nil
	return []action{
		onKey("S").help("S", "In a replay, save the range of the charts as a clip").hinted("S", "clip", 10).
			when(canSave).decides(func() intent { return cs.start(f, c) }).sends(await),
	}
}

func (cs *clips) start(f *frame, c *clip) intent {
	save := cs.replay.SaveClip
	to := f.position()
	from := f.kept.clamp(to.Add(-f.settings.span))
	cs.saving = append(cs.saving, c)
	go func() {
		defer close(c.done)
		c.path, c.err = save(from, to)
	}()
	return announce{text: "saving the clip", hasPath: true}
}

func (cs *clips) take(c *clip) intent {
	cs.saving = slices.DeleteFunc(cs.saving, func(other *clip) bool { return other == c })
	if c.err != nil {
		return announce{text: "no clip: " + c.err.Error(), hasPath: true}
	}
	return announce{text: "saved " + c.path, hasPath: true}
}

// finish waits for the clips that the screen has not reported, and reports them.
func (cs *clips) finish(w io.Writer) (err error) {
	for _, c := range cs.saving {
		_, _ = fmt.Fprintln(w, "saving the clip") // the terminal may have gone
		<-c.done
		if c.err != nil {
			err = errors.Join(err, fmt.Errorf("save the clip: %w", c.err))
			continue
		}
		_, _ = fmt.Fprintln(w, "saved", c.path)
	}
	return err
}
