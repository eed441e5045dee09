package ui

import (
	"time"

	"github.com/llmtop/llmtop/model"
)

// recording is what the Recorder last said.
type recording struct{ path, failure string }

// checkRecorder reports whether there is news.
func (d *dashboard) checkRecorder() bool {
	if d.options.Recorder == nil {
		return false
	}
	was := d.recording
	path, err := d.options.Recorder.Status()
	if d.recording = (recording{path: path}); err != nil {
		d.recording.failure = err.Error()
	}
	switch {
	case path == was.path || err != nil:
	case path != "":
		d.announceFile("recording to " + path)
	default:
		d.announceFile("recorded " + was.path)
	}
	return d.recording != was
}

func (d *dashboard) toggleRecording() {
	d.options.Recorder.Toggle()
	d.checkRecorder()
}

func (d *dashboard) recordHint() string {
	if d.recording.path != "" {
		return "stop rec"
	}
	return "record"
}

// announceFile leaves time to copy a path.
func (d *dashboard) announceFile(text string) {
	d.announce(text)
	d.notice.until = d.notice.until.Add(7 * time.Second)
}

// fileTroubles is what is wrong with the recording that is being written or played, or with the delivery of alerts.
func (d *dashboard) fileTroubles() (problems []problem) {
	if d.recording.failure != "" {
		problems = append(problems, problem{look: model.Down, name: "recording", text: d.recording.failure})
	}
	for _, w := range d.options.Warnings {
		if text := w.Text(); text != "" {
			problems = append(problems, problem{look: model.Slow, name: w.About, text: text})
		}
	}
	for _, text := range d.feed.damage {
		problems = append(problems, problem{look: model.Slow, name: "recording", text: text})
	}
	return problems
}
