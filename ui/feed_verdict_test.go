package ui

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/internal/sim/demo"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// simulating gives the options of a demo that has just opened.
func simulating(t *testing.T, scenario string, instances int) Options {
	t.Helper()
	const past = 6 * time.Minute
	o := watching(t, 0)
	source := storeOf(o)
	source.began = testEnd.Add(-past)
	fleet := sim.Options{Instances: instances, Seed: 1, Scenario: scenario, OneStory: true, Start: source.began}
	feed, err := demo.NewFeed(fleet, o.Catalog, 3*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	feed.Until(t.Context(), testEnd, source.Add)
	o.Question.Percentiles = model.Sharp
	o.Sort, _ = o.Catalog.Order("load")
	o.SickFirst = true
	return o
}

func (d *driver) header() string { return strings.SplitN(d.screen(), "\n", 2)[0] }

func (d *driver) wantHeader(pattern string) {
	d.t.Helper()
	if !regexp.MustCompile(pattern).MatchString(d.header()) {
		d.t.Fatalf("the header is not like %q:\n%s", pattern, d.screen())
	}
}

func TestTheDemoOpensOnOneStory(t *testing.T) {
	options := simulating(t, "", 12)
	options.Question.Objectives, _ = options.Catalog.Objectives("ttft=1s@99%")
	for _, size := range [][2]int{{80, 24}, {120, 35}, {160, 45}, {200, 55}} {
		d := start(t, options, size[0], size[1])
		d.wantHeader(`WARNING .* qwen-3 KV cache full for \d+s`)
		d.wantSelected("qwen-3")
		d.want("room for ", "%  kv ", "MISSED", "capacity ┄", "TTFT log", "▲━")
		d.wantNo("+1 more", "━R", "─R")
		for _, in := range d.feed.snapshot.Instances {
			d.want(" " + in.Name + " ")
		}
		if marks := strings.Count(d.screen(), "~"); marks > 15 {
			t.Errorf("%d marks in\n%s", marks, d.screen())
		}
	}
}

func TestAFindingQuotesTheFiguresOfTheScreen(t *testing.T) {
	for scenario, quoted := range map[string]map[string]string{
		findingid.KVExhausted:      {"waiting": "%s waiting", "kv_usage_max": "KV %s"},
		findingid.ConcurrencyLimit: {"waiting": "%s waiting"},
		findingid.Errors:           {"errors_per_second": "%s a second"},
		findingid.PrefixCacheDrop:  {"prefix_hit_ratio": "%s hits"},
	} {
		options := simulating(t, scenario, 2)
		options.Question.Window = time.Minute // unlike the rules' own
		d := start(t, options, 200, 55)
		in := d.instances.selected().instance
		for name, wording := range quoted {
			column := options.Catalog.MustColumn(name)
			if want := fmt.Sprintf(wording, column.Unit().Format(in.Value(column).Number)); !strings.Contains(in.Finding.Detail, want) {
				t.Errorf("%s: no %q in %q", scenario, want, in.Finding.Detail)
			}
		}
	}
}

func TestAStalledReplicaIsCriticalAndNotAvailable(t *testing.T) {
	options := simulating(t, findingid.Stalled, 3)
	d := start(t, options, 120, 35)
	d.wantSelected("qwen-1")
	d.want("3 total  2 available", "of those that serve", "without qwen-1 (stalled)", "■━")
	for _, digit := range "2345671" {
		d.keys(string(digit))
		d.wantHeader(`CRITICAL +1 of 3 replicas +qwen-1 No progress for`)
	}
	d.keys("b")
	if row := d.overview().groups.selected(); row.group.Serving() != 2 {
		t.Errorf("%d of the group are available", row.group.Serving())
	}

	// Before the rule can tell, the verdict is no longer healthy.
	_, began, _ := sim.Truth(sim.Options{Instances: 3, Scenario: findingid.Stalled, Start: storeOf(options).began})
	for after, want := range map[time.Duration]string{-3 * time.Second: "HEALTHY", 9 * time.Second: "UNKNOWN .* qwen-1 has requests"} {
		storeOf(options).now = began.Add(after)
		start(t, options, 160, 45).wantHeader(want)
	}
}

func TestNothingIsCalledHealthyThatCannotBeJudged(t *testing.T) {
	start(t, watching(t, 5*time.Second, numbered(2)...), 80, 24).wantHeader("UNKNOWN .* too soon to judge")
	start(t, watching(t, time.Minute, server{name: "a", fails: model.Pending}), 80, 24).wantHeader("UNKNOWN .* nothing is serving")

	options := watching(t, time.Minute, numbered(2)...)
	d := start(t, options, 80, 24)
	d.wantHeader("HEALTHY")
	d.advance(time.Hour)
	d.wantHeader("UNKNOWN .* nothing was recorded")
}

func TestAMissedObjectiveIsAWarningInEveryView(t *testing.T) {
	options := watching(t, time.Minute, numbered(2)...)
	options.Question.Objectives, _ = options.Catalog.Objectives("itl=1s,ttft=100ms")
	d := start(t, options, 80, 24)
	d.want("ITL <= 1s: 100%", "TTFT <= 100ms: 10%", "MISSED")
	for _, digit := range "1237" {
		d.keys(string(digit))
		d.wantHeader("WARNING .* TTFT <= 100ms is missed")
	}
}

func TestInformationIsNoWarning(t *testing.T) {
	d := start(t, watching(t, time.Minute, numbered(2)...), 80, 24)
	f := d.frame()
	for severity, want := range map[model.Severity]level{
		model.SeverityInfo: levelHealthy, model.SeverityWarning: levelWarning, model.SeverityCritical: levelCritical,
	} {
		f.snapshot.SetFindings([]model.Finding{{ID: "some", Severity: severity, Instance: "gpu1", Since: testEnd}}, true)
		if got := judge(f).level; got != want {
			t.Errorf("a finding of severity %s gives%s", severity, levelBadges[got].text)
		}
	}
}

func TestTheRangeGrowsWithTheHistoryUntilOneIsChosen(t *testing.T) {
	servers := numbered(2)
	d := start(t, watching(t, time.Minute, servers...), 160, 45)
	d.wantHeader("range 1m ")
	for range 15 {
		d.scrape(model.Up, servers...)
	}
	d.wantHeader("range 1m30s ")
	d.keys("Z")
	d.scrape(model.Up, servers...)
	d.wantHeader("range 1m ")
	start(t, watching(t, 400*time.Second, servers[0]), 160, 45).wantHeader("range 5m ")
}

func TestOnlyLevelPointsAreFlat(t *testing.T) {
	nan := math.NaN()
	for _, test := range []struct {
		points []float64
		unit   model.Unit
		want   bool
	}{
		{points: []float64{nan, nan}, unit: model.Count},
		{points: []float64{nan, 8, 8}, unit: model.Count},
		{points: []float64{0.5, 0.51}, unit: model.Share},
		{points: []float64{8, 9}, unit: model.Count, want: true},
		{points: []float64{8, nan, 8}, unit: model.Count, want: true},
		{points: []float64{0.5, nan}, unit: model.Share, want: true},
	} {
		if got := moves(test.points, test.unit); got != test.want {
			t.Errorf("moves(%v) = %v", test.points, got)
		}
	}
}
