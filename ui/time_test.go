package ui

import (
	"errors"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/llmtop/llmtop/model"
)

func parseTime(text string, now time.Time) (time.Time, error) {
	if offset, err := time.ParseDuration(text); err == nil {
		return now.Add(offset), nil
	}
	return time.Parse("2006-01-02 15:04", now.Format("2006-01-02 ")+text)
}

func replaying(o Options) Options {
	o.Replay = &Replay{Name: "night.llmtop"}
	return o
}

func TestRewindingWhileScrapingGoesOn(t *testing.T) {
	d := start(t, watching(t, fullCharts, mixedFleet...), 80, 24)
	d.keys("T")
	d.want("PAUSED", "03:14:06", "03:08:27", "F now")
	d.keys("[")
	d.want("03:13:06", "6 up")
	d.advance(time.Minute)
	d.keys("t{")
	d.want("03:08:27", "nothing is kept")
	d.keys("}}")
	d.want("03:15:07")
	d.wantNo("PAUSED")
}

func TestJumpingToEvents(t *testing.T) {
	d := start(t, watching(t, fullCharts, mixedFleet...), 120, 30)
	d.keys("N")
	d.want("PAUSED", "03:13:27", "1 down")
	d.keys("N")
	d.want("03:12:07", "qwen-2 restarted")
	d.keys("nn")
	d.want("no more events")
}

func TestAnEventLeadsToItsInstanceAtItsTime(t *testing.T) {
	d := start(t, watching(t, fullCharts, mixedFleet...), 80, 24)
	d.keys("6/qwen refused", "enter", "enter")
	d.want("qwen-2", "down 0s", "03:11:48", "Tokens/s out", "⣿")
	d.keys("6", "esc")
	d.want("in 19s", "restarted")
	d.wantNo("llama-1")
}

func TestRestartsThatWereUndoneAreDropped(t *testing.T) {
	restart := model.Event{Kind: model.Restart, Instance: "a"}
	other := model.Event{Kind: model.Restart, Instance: "b"}
	if got := withoutUndone([]model.Event{restart, restart, other, {Kind: model.Outage, Instance: "a", Undoes: 1}}); len(got) != 3 || got[1] != other {
		t.Errorf("got %v", got)
	}
}

func TestTypedTimesAndRanges(t *testing.T) {
	d := start(t, watching(t, fullCharts, mixedFleet...), 160, 45)
	d.keys("@03:10", "enter", "@-30s", "enter")
	d.want("PAUSED", "03:09:30")
	d.keys("@03:09 to 03:12", "enter")
	d.want("range 3m", "03:12:00")
	for text, complaint := range map[string]string{
		"01:00": "there is only 03:08:27 to 03:14:07", "soon": "cannot parse", "03:12 to 03:10": "must end after",
	} {
		d.keys("@"+text, "enter")
		d.want(complaint, "03:12:00")
		d.keys("esc")
	}
}

func TestReplayPlaysPausesAndFollows(t *testing.T) {
	options := replaying(watching(t, time.Minute, mixedFleet[0]))
	options.Replay.Start, options.Replay.End = testEnd.Add(-20*time.Second), testEnd.Add(-15*time.Second)
	options.Replay.Problems = func() []string { return []string{"40s are missing after 03:13:00"} }
	d := start(t, options, 100, 24)
	d.want("REPLAY", "2026-12-25  03:13:47", "▶ 1x", "40s are missing")
	d.send(d.tick)
	d.want("03:13:48")
	d.keys("++++")
	d.send(d.tick)
	d.want("PAUSED", "03:13:52")
	frame := d.View().Content
	if d.send(d.tick); d.View().Content != frame {
		t.Errorf("the frame changed to\n%s", d.screen())
	}
	d.keys("space")
	for range 3 {
		d.send(d.tick)
	}
	d.want("the end", "03:14:07")
	options.Source.(*storeSource).Add(mixedFleet[0].sample(testEnd.Add(time.Second)))
	d.advance(time.Second)
	d.want("following", "03:14:08")
}

func TestKeysMoveOnWhileASeekIsUnderWay(t *testing.T) {
	d := start(t, replaying(watching(t, fullCharts, mixedFleet...)), 80, 24)
	_, slow := d.Update(tea.KeyPressMsg{Code: ']', Text: "]"})
	d.keys("]t")
	d.want("loading", "03:10:28")
	d.run(slow)
	d.wantNo("loading")
	d.want("03:10:28", "running")
}

func TestAClickOnTheTimelineSeeks(t *testing.T) {
	d := start(t, replaying(watching(t, fullCharts, mixedFleet...)), 80, 24)
	d.send(tea.MouseClickMsg{Button: tea.MouseLeft, X: 40, Y: 21})
	d.want("03:11:20")
}

func TestTheCursorReadsOffTheCharts(t *testing.T) {
	d := start(t, watching(t, fullCharts, mixedFleet[0]), 160, 45)
	d.keys("x", "left")
	at := d.readoutTime()
	running := d.options.Source.Chart(d.feed.request.panels)
	want := model.Count.Format(lineOf(running, d.column("running"))[at.Sub(running.From)/running.Step])
	d.want("cursor "+at.UTC().Format(time.TimeOnly), "run "+line{plain(want)}.padLeft(4)[0].text+want, "p50 ~167ms")
	d.send(tea.MouseClickMsg{Button: tea.MouseLeft, X: 7, Y: d.plan.gridBand.top + 2})
	d.want("cursor 03:09:")
	d.keys("enter")
	d.want("PAUSED")
	d.wantNo("cursor 03")
}

func TestTheDayBeforeIsLaidOverWhereItIsKept(t *testing.T) {
	options := watching(t, 0)
	source := options.Source.(*storeSource)
	for _, end := range []time.Time{testEnd.Add(-day), testEnd} {
		for left := time.Minute; left >= 0; left -= time.Second {
			sample := server{name: "a", size: float64(end.Day() - 23), idle: true}.sample(end.Add(-left))
			source.Add(sample)
		}
	}
	d := start(t, options, 160, 45)
	d.keys("y")
	d.want("nothing is kept from a day before")
	source.began = testEnd.Add(-day - time.Minute)
	d.advance(0)
	d.keys("y")
	d.want("Requests run", "now    2  ⠤ -1d    1")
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
	options, recorder := watching(t, time.Minute, mixedFleet...), &fakeRecorder{}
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
		saved = period{from, to}
		return "clip.llmtop", nil
	}
	d := start(t, options, 80, 24)
	d.keys("FS")
	if d.want("saved clip.llmtop"); saved != (period{testEnd.Add(-5 * time.Minute), testEnd}) {
		t.Errorf("saved %v", saved)
	}
	options.Replay.SaveClip = func(time.Time, time.Time) (string, error) { return "", errors.New("permission denied") }
	d.keys("S")
	d.want("no clip: permission denied")
}

func TestAllSevenViewsFit80Columns(t *testing.T) {
	d := start(t, watching(t, time.Second, equippedFleet...), 80, 24)
	d.want("1 Overview 2 Latency 3 Engine 4 GPU 5 Host 6 Events 7 Raw  Enter open  ? help  q\n")
}
