package record

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// hangAndGap is a server that restarts, makes no token for a minute, and then is not recorded for an hour.
func hangAndGap() []model.Sample {
	samples := steady(0, 3*time.Minute, time.Second, "a")
	for i := 60; i < 120; i++ {
		samples[i].Values = samples[58].Values
	}
	return append(samples, steady(time.Hour, time.Hour+time.Minute, time.Second, "a")...)
}

func recordWithChecks(t *testing.T, name string) {
	objectives, err := catalog().Objectives("ttft=1s@0.9")
	check(t, err)
	rule, err := diagnose.ParseAlert(catalog(), "waiting > 20 for 1m")
	check(t, err)
	r, err := Create(name, Options{Catalog: catalog(), Checks: diagnose.Checks{Objectives: objectives, Alerts: []diagnose.Alert{rule}}})
	check(t, err)
	for _, o := range observed(hangAndGap()) {
		r.Add(o)
	}
	check(t, r.Close())
}

func TestTheRecordsAddedToTheFirstFormatStillRead(t *testing.T) {
	const name = "testdata/format1-episodes.llmtop"
	if _, err := os.Stat(name); err != nil && *update {
		recordWithChecks(t, name)
	}
	source := mustOpen(t, name)
	expectProblem(t, source, "")
	expectSamples(t, readAll(source, false), hangAndGap())

	wantPauses := []Pause{{From: epoch.Add(3 * time.Minute), To: epoch.Add(time.Hour + time.Second), IsLong: true}}
	if got := source.Pauses(); !slices.Equal(got, wantPauses) {
		t.Errorf("pauses are %v, want %v", got, wantPauses)
	}
	wantChecks := checkTexts{objectives: "ttft=1s@0.9", alerts: "waiting > 20 for 1m"}
	if got := textsOf(source.Checks(epoch.Add(time.Minute))); got != wantChecks {
		t.Errorf("checks are %+v, want %+v", got, wantChecks)
	}
	var episodes []string
	for _, e := range source.Episodes() {
		until := "open"
		if !e.Until.IsZero() {
			until = e.Until.Sub(epoch).String()
		}
		episodes = append(episodes, fmt.Sprintln(e.ID, e.Severity, e.Instance, e.Since.Sub(epoch), until, e.Evidence))
	}
	const want = `overloaded warning a 1s 2m0s [{running 2 count} {waiting 1 count} {ttft.mean 0.3 seconds}]
restarted warning a 1m2s 2m4s [{restarts 1 count}]
stalled warning a 1m0s 2m8s [{no_progress_seconds 60 seconds} {running 4 count} {waiting 1 count}]
overloaded warning a 1m56s 3m0.001s [{running 0 count} {waiting 1 count} {ttft.mean 0.3 seconds}]
overloaded warning a 1h0m1s open [{running 2 count} {waiting 1 count} {ttft.mean 0.3 seconds}]
`
	if got := strings.Join(episodes, ""); got != want {
		t.Errorf("episodes are\n%swant\n%s", got, want)
	}
}

func TestATargetsBatchLimitComesBack(t *testing.T) {
	samples := steady(0, 3*time.Second, time.Second, "a")
	for i := range samples {
		samples[i].Target.BatchLimit = 48
		samples[i].Target.Labels = model.NewLabels(map[string]string{"zone": "b"})
	}
	expectSamples(t, readAll(mustOpen(t, save(t, samples)), false), samples)
}

func TestATargetsPricesComeBack(t *testing.T) {
	samples := steady(0, 3*time.Second, time.Second, "a")
	for i := range samples {
		samples[i].Target.Prices = model.Prices{
			Hour: model.Price{Amount: 2.49, Scope: model.ForOneTarget}, IsPerGPU: i > 1, KWh: model.Price{Scope: model.ForAllTargets},
		}
	}
	expectSamples(t, readAll(mustOpen(t, save(t, samples)), false), samples)
}
