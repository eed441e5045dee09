package ui

import (
	"errors"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
)

func TestDamageShowsOnceItIsFound(t *testing.T) {
	options := replaying(watching(t, time.Minute, mixedFleet[0]))
	var damage []string
	options.Replay.Problems = func() []string { return damage }
	d := start(t, options, 80, 24)
	damage = []string{"a chunk is damaged"}
	d.keys("t")
	d.want("a chunk is damaged")
}

type fakeRecorder struct {
	on  bool
	err error
}

func (r *fakeRecorder) Toggle() { r.on = !r.on }

func (r *fakeRecorder) Status() (string, error) {
	if r.on && r.err == nil {
		return "now.llmtop", nil
	}
	return "", r.err
}

func TestRecordingAndItsFailureShowAlsoWhilePaused(t *testing.T) {
	options := watching(t, time.Minute, mixedFleet...)
	recorder := &fakeRecorder{}
	options.Recorder = recorder
	d := start(t, options, 80, 24)
	d.keys("S")
	d.want("● rec", "recording to now.llmtop")
	d.keys("S")
	d.want("recorded now.llmtop")
	d.keys("S", "space")
	recorder.err = errors.New("no space left on device")
	d.advance(time.Second)
	d.want("✕ recording no space left on device", "03:14:07")
	d.wantNo("● rec")
}

func TestSavingAClip(t *testing.T) {
	options := replaying(watching(t, fullCharts, mixedFleet...))
	var saved period
	options.Replay.SaveClip = func(from, to time.Time) (string, error) {
		saved = period{from: from, to: to}
		return "clip.llmtop", nil
	}
	d := start(t, options, 80, 24)
	d.keys("FS")
	d.want("saved clip.llmtop")
	if saved != (period{from: testEnd.Add(-5 * time.Minute), to: testEnd}) {
		t.Errorf("saved %v", saved)
	}
	options.Replay.SaveClip = func(time.Time, time.Time) (string, error) { return "", errors.New("permission denied") }
	d.keys("S")
	d.want("no clip: permission denied")
}

// releaser is a writer that lets something go on once it is first written to.
type releaser struct {
	strings.Builder
	written chan struct{}
}

func (r *releaser) Write(p []byte) (int, error) {
	if r.Len() == 0 {
		close(r.written)
	}
	return r.Builder.Write(p)
}

func TestQuittingWaitsForAClip(t *testing.T) {
	options := replaying(watching(t, time.Minute, mixedFleet[0]))
	for _, failure := range []error{nil, errors.New("the disk is full")} {
		said := &releaser{written: make(chan struct{})}
		options.Replay.SaveClip = func(_, _ time.Time) (string, error) {
			<-said.written // the clip is not done before quitting has begun
			return "clip.llmtop", failure
		}
		d := start(t, options, 80, 24)
		d.Update(tea.KeyPressMsg{Code: 'S', Text: "S"})
		err := d.clips.finish(said)
		saved := strings.Contains(said.String(), "saved clip.llmtop")
		if !errors.Is(err, failure) || saved != (failure == nil) {
			t.Errorf("got %v and %q", err, said.String())
		}
	}
}
