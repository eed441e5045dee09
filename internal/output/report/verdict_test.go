package report_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/output/report"
	"github.com/llmtop/llmtop/internal/past"
	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var (
	seeds     = flag.Int("seeds", 3, "how many simulated runs of each kind to compare with each other")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first")
)

// simulate sums up a simulated server, between two seconds of its life.
func simulate(t *testing.T, catalog *model.Catalog, o sim.Options, from, to int) *report.Summary {
	o.Instances, o.Start = 1, fuzzStart
	now := fuzzStart.Add(time.Duration(from-1) * time.Second)
	samples := scrapeEachSecond(t, catalog, sim.NewFleet(o)[0].Handler(func() time.Time { return now }), &now, to-from+1)
	period := past.Period{From: samples[0].End, To: now, End: now}
	period.Store = model.NewPeriodStore(catalog, model.DefaultHistorySize, period.From, period.To)
	for _, s := range samples {
		period.Store.Add(s)
	}
	return report.Summarise(report.Period{Period: period}, catalog, model.Sharp)
}

type verdict struct {
	Outcome string
	Lines   []string
}

func verdictOn(t *testing.T, this, against *report.Summary) verdict {
	var out bytes.Buffer
	var document struct{ Verdict verdict }
	if err := this.Write(&out, "json", against); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	return document.Verdict
}

func builtinCatalog(t *testing.T) *model.Catalog {
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func TestTheSameAgainstTheSameDiffersByNoMoreThanNoise(t *testing.T) {
	catalog := builtinCatalog(t)
	for _, scenario := range []string{"healthy", "healthy-bursty", findingid.ConcurrencyLimit} {
		outcomes := map[string]int{}
		var runs []*report.Summary
		for i := range *seeds {
			run := simulate(t, catalog, sim.Options{Scenario: scenario, Seed: *firstSeed + uint64(i)}, 280, 460) // around the fault
			for _, earlier := range runs {
				outcomes[verdictOn(t, run, earlier).Outcome]++
			}
			runs = append(runs, run)
		}
		t.Log(scenario, outcomes)
		pairs := len(runs) * (len(runs) - 1) / 2
		if wrong := outcomes["better"] + outcomes["worse"] + outcomes["mixed"]; wrong > pairs/25 || outcomes["within_noise"] < pairs/2 {
			t.Errorf("%s: the outcomes are %v", scenario, outcomes)
		}
	}
}

func TestAVerdictNamesARealChangeOrWhyThereIsNone(t *testing.T) {
	catalog := builtinCatalog(t)
	during := func(scenario string, size float64) *report.Summary {
		return simulate(t, catalog, sim.Options{Scenario: scenario, Seed: 7, Size: size}, 330, 420)
	}
	healthy, slow := simulate(t, catalog, sim.Options{Scenario: "healthy", Seed: 8}, 330, 420), during(findingid.SlowReplica, 1)
	brief := simulate(t, catalog, sim.Options{Scenario: findingid.SlowReplica, Seed: 7}, 330, 335)
	for _, c := range []struct {
		this, against  *report.Summary
		outcome, words string
	}{
		{this: slow, against: healthy, outcome: "worse", words: "inter-token latency ("},
		{this: healthy, against: slow, outcome: "better", words: "inter-token latency ("},
		{this: during(findingid.PrefillBound, 1), against: healthy, outcome: "unknown", words: "lengths differ too much: prompts average"},
		{this: during("healthy", 4), against: healthy, outcome: "unknown", words: "load differs too much to compare"},
		{this: brief, against: healthy, outcome: "unknown", words: "too short"},
	} {
		if got := verdictOn(t, c.this, c.against); got.Outcome != c.outcome || !strings.Contains(strings.Join(got.Lines, " "), c.words) {
			t.Errorf("the verdict is %v, want %s with %q", got, c.outcome, c.words)
		}
	}
}
