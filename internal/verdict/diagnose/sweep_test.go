package diagnose_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/dev/truth"
	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/internal/sim/demo"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
)

var (
	sweepSeed     = flag.Uint64("sweep", 0, "with this seed, run every scenario at every scale, and print the table of the docs")
	sweepInterval = flag.Duration("interval", time.Second, "between the sweep's scrapes")
)

// simulate runs a scenario from five minutes before its fault until just before the next.
func simulate(t *testing.T, o sim.Options, interval time.Duration) (e *examination, faults []truth.Fault) {
	o.Instances = 3
	o.Start = origin
	instances, from, to := sim.Truth(o)
	for _, instance := range instances {
		faults = append(faults, truth.Fault{Cause: o.Scenario, Instance: instance, From: from, To: to})
	}
	e = newExamination(diagnose.Options{Checks: diagnose.Checks{Objectives: must(catalog().Objectives(sim.Objective(o.Scenario)))(t)}})
	feed := must(demo.NewFeed(o, catalog(), interval))(t)
	feed.Until(t.Context(), o.Start.Add(10*time.Minute), e.Add)
	return e, faults
}

// outcome is how the findings compare with a scenario's faults, on the instance that fared worst.
type outcome struct {
	missed, stuck bool
	delay         time.Duration
	falseAlarms   []string
}

func (e *examination) against(faults []truth.Fault) (o outcome) {
	const restOfTheRun = 5 * time.Minute
	for _, c := range e.changes.FalseAlarms(faults, restOfTheRun) {
		o.falseAlarms = append(o.falseAlarms, fmt.Sprintf("%s on %s at %v (%s)", c.ID, c.Instance, c.At.Sub(origin), c.Detail))
	}
	for _, f := range faults {
		got := e.changes.Outcome(f, restOfTheRun)
		if got.Fired.IsZero() {
			o.missed = true
			continue
		}
		o.delay = max(o.delay, got.Fired.Sub(f.From))
		o.stuck = o.stuck || got.Cleared.IsZero()
	}
	return o
}

// wantOwnFindingAlone fails on a miss, a false alarm, or a finding that never clears.
func wantOwnFindingAlone(t *testing.T, o sim.Options, interval time.Duration) outcome {
	t.Helper()
	e, faults := simulate(t, o, interval)
	got := e.against(faults)
	if got.missed || got.stuck || len(got.falseAlarms) > 0 {
		t.Errorf("%s at size %g and speed %g, seed %d: %+v", o.Scenario, o.Size, o.Speed, o.Seed, got)
	}
	return got
}

// atEachScale gives a scenario at three sizes and three speeds, each with a seed of its own.
func atEachScale(scenario string, seed uint64) (runs []sim.Options) {
	seed *= 100
	for _, size := range []float64{0.25, 1, 4} {
		for _, speed := range []float64{0.3, 1, 3} {
			seed++
			runs = append(runs, sim.Options{Scenario: scenario, Seed: seed, Size: size, Speed: speed})
		}
	}
	return runs
}

// This is the small sweep. Each scenario runs as the demo has it, and at one of the sweep's scales.
func TestEachScenarioRaisesItsOwnFindingAlone(t *testing.T) {
	t.Parallel()
	for i, scenario := range sim.Scenarios() {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			wantOwnFindingAlone(t, sim.Options{Scenario: scenario, Seed: 1, Size: 1, Speed: 1}, 2*time.Second)
			scales := atEachScale(scenario, 1)
			wantOwnFindingAlone(t, scales[i%len(scales)], 2*time.Second)
		})
	}
}

func TestAWrongFindingCountsAsAMissAndAFalseAlarm(t *testing.T) {
	t.Parallel()
	e, faults := simulate(t, sim.Options{Scenario: findingid.Errors, Seed: 1}, 2*time.Second)
	faults[0].Cause = findingid.Stalled
	if got := e.against(faults); !got.missed || len(got.falseAlarms) == 0 {
		t.Errorf("errors, where a stall was to be found, count as: %+v", got)
	}
}

func TestSweep(t *testing.T) {
	if *sweepSeed == 0 {
		t.Skip("it takes a minute; give -sweep SEED")
	}
	for _, scenario := range sim.Scenarios() {
		var delays []time.Duration
		var misses, falseAlarms int
		for _, o := range atEachScale(scenario, *sweepSeed) {
			got := wantOwnFindingAlone(t, o, *sweepInterval)
			falseAlarms += len(got.falseAlarms)
			if got.missed {
				misses++
			} else {
				delays = append(delays, got.delay.Round(time.Second))
			}
		}
		var median, longest time.Duration
		if len(delays) > 0 {
			slices.Sort(delays)
			median, longest = delays[len(delays)/2], delays[len(delays)-1]
		}
		fmt.Printf("| `%s` | %d | %d | %d | %s | %s |\n", scenario, len(delays), misses, falseAlarms, median, longest)
	}
}
