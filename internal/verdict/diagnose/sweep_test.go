package diagnose_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/internal/sim/demo"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
)

var sweepSeed = flag.Uint64("sweep", 0, "with this seed, run every scenario at nine sizes and speeds, and print the table of the docs")

// simulate runs a scenario from two minutes before its fault until just before the next.
func simulate(t *testing.T, o sim.Options, interval time.Duration) outcome {
	o.Instances, o.Start = 3, time.Unix(1_800_000_000, 0)
	fault := truth{}
	if fault.instances, fault.from, fault.to = sim.Truth(o); len(fault.instances) > 0 {
		fault.cause = o.Scenario
	} else {
		fault.from = o.Start
	}
	e := newExamination(diagnose.Options{Objectives: must(catalog().Objectives(sim.Objective(o.Scenario)))(t)})
	must(demo.NewFeed(o, catalog(), interval))(t).Until(t.Context(), o.Start.Add(10*time.Minute), e.Add)
	return e.against(fault)
}

func TestEachScenarioRaisesItsOwnFindingAlone(t *testing.T) {
	for _, scenario := range sim.Scenarios() {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			if o := simulate(t, sim.Options{Scenario: scenario, Seed: 1}, 2*time.Second); o.missed || o.stuck || len(o.falseAlarms) > 0 {
				t.Error(o)
			}
		})
	}
}

func TestSweep(t *testing.T) {
	if *sweepSeed == 0 {
		t.Skip("give -sweep SEED")
	}
	for _, scenario := range sim.Scenarios() {
		var delays []time.Duration
		var runs, misses, falseAlarms int
		for _, size := range []float64{0.25, 1, 4} {
			for _, speed := range []float64{0.3, 1, 3} {
				runs++
				o := simulate(t, sim.Options{Scenario: scenario, Seed: *sweepSeed*100 + uint64(runs), Size: size, Speed: speed}, time.Second)
				if falseAlarms += len(o.falseAlarms); o.missed {
					misses++
				} else {
					delays = append(delays, o.delay.Round(time.Second))
				}
				if o.missed || o.stuck || len(o.falseAlarms) > 0 {
					t.Logf("%s at size %g and speed %g: %s", scenario, size, speed, o)
				}
			}
		}
		if slices.Sort(delays); len(delays) == 0 {
			t.Fatalf("%s was never found", scenario)
		}
		fmt.Printf("| `%s` | %d | %d | %d | %s | %s |\n", scenario, len(delays), misses, falseAlarms, delays[len(delays)/2], delays[len(delays)-1])
	}
}
