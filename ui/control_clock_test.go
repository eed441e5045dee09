package ui

import (
	"fmt"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/llmtop/llmtop/model"
)

func TestRewindingWhileScrapingGoesOn(t *testing.T) {
	d := start(t, watching(t, fullCharts, mixedFleet...), 80, 24)
	d.keys("T")
	d.want("PAUSED", "03:14:06", "03:08:27", "F now")
	d.keys("[")
	d.want("03:13:06", "6 available")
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

type withEvents struct {
	Source
	events []model.Event
}

func (s withEvents) Events() []model.Event { return s.events }

func TestRestartsThatWereUndoneAreNotListed(t *testing.T) {
	options := watching(t, time.Minute, numbered(2)...)
	options.Source = withEvents{Source: options.Source, events: []model.Event{
		{Time: testEnd.Add(-30 * time.Second), Kind: model.Restart, Instance: "gpu1"},
		{Time: testEnd.Add(-20 * time.Second), Kind: model.Restart, Instance: "gpu2"},
		{Time: testEnd.Add(-10 * time.Second), Kind: model.Outage, Instance: "gpu1", State: model.Ambiguous, Undoes: 1},
	}}
	d := start(t, options, 80, 24)
	d.keys("6")
	d.want("10s ago", "20s ago")
	d.wantNo("30s ago")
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
	d.send(d.tick)
	if d.View().Content != frame {
		t.Errorf("the frame changed to\n%s", d.screen())
	}
	d.keys("space")
	for range 3 {
		d.send(d.tick)
	}
	d.want("the end", "03:14:07")
	storeOf(options).Add(mixedFleet[0].sample(testEnd.Add(time.Second)))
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
	d.clickAt(40, 21)
	d.want("03:11:20")
}

func TestTheCursorReadsOffTheCharts(t *testing.T) {
	d := start(t, watching(t, fullCharts, mixedFleet[0]), 160, 45)
	d.keys("x", "left")
	at := d.frame().readoutTime()
	charts := d.options.Source.Chart(d.feed.answers.to.panels)
	running := lineOf(charts, d.options.Catalog.MustColumn("running"))[at.Sub(charts.From)/charts.Step]
	d.want("cursor "+at.UTC().Format(time.TimeOnly), fmt.Sprintf("run %4s", model.Count.Format(running)))
	d.clickAt(7, d.overview().grid.band.top+2)
	d.want("cursor 03:09:")
	d.keys("enter")
	d.want("PAUSED")
	d.wantNo("cursor 03")
}

func TestTheDayBeforeIsLaidOverWhereItIsKept(t *testing.T) {
	options := watching(t, 0)
	source := storeOf(options)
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

func TestAStretchWithNoRecordingIsNamed(t *testing.T) {
	options := replaying(watching(t, fullCharts, mixedFleet...))
	options.Source.(*storeSource).Note(model.Event{Time: testEnd.Add(-3 * time.Minute), Kind: model.Gap, Lasted: 2 * time.Minute})
	d := start(t, options, 80, 24)
	d.want(" not recorded ")
	d.keys("enter", "6")
	d.want("> 03:11:07", "nothing was recorded for 2m")
}
