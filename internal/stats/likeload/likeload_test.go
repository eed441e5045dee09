package likeload

import (
	"math"
	"math/rand/v2"
	"testing"
)

// drifting makes up steps whose latency grows with their load, and whose noise carries over from each to the next.
func drifting(random *rand.Rand, count int, load, carry, slowness float64) (steps []Step) {
	noise := random.NormFloat64()
	for range count {
		noise = carry*noise + math.Sqrt(1-carry*carry)*random.NormFloat64()
		now := load * math.Exp(0.25*random.NormFloat64())
		steps = append(steps, Step{Load: now, Figures: []Mean{{Value: slowness * now * math.Exp(0.2*noise), Weight: 10 * now}}})
	}
	return steps
}

func TestOnlyARealDifferenceIsCalledOne(t *testing.T) {
	const trials = 400
	for name, c := range map[string]struct {
		steps                  int
		load, carry, slowness  float64
		leastCalls, mostCalled float64
	}{
		"the same":                   {steps: 30, load: 1, slowness: 1, mostCalled: 0.01},
		"the same, briefly":          {steps: 8, load: 1, slowness: 1, mostCalled: 0.01},
		"the same, drifting":         {steps: 60, load: 1, carry: 0.7, slowness: 1, mostCalled: 0.04},
		"the same, under more load":  {steps: 60, load: 1.3, slowness: 1, mostCalled: 0.01},
		"half as slow again":         {steps: 60, load: 1, slowness: 1.5, leastCalls: 0.95, mostCalled: 1},
		"slower, but with less load": {steps: 60, load: 0.75, slowness: 1.5, leastCalls: 0.9, mostCalled: 1},
	} {
		random, called := rand.New(rand.NewPCG(1, 2)), 0.0
		for range trials {
			for _, band := range Compare(drifting(random, c.steps, c.load, c.carry, c.slowness), drifting(random, c.steps, 1, c.carry, 1), 0) {
				if band.Differences[0].IsReal() {
					called += 1.0 / trials
					break
				}
			}
		}
		t.Log(name, called)
		if called < c.leastCalls || called > c.mostCalled+1e-9 {
			t.Errorf("%s: a difference is called in %.1f%% of trials", name, 100*called)
		}
	}
}
