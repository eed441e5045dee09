package sim

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// A workload describes what clients send.
type workload struct {
	rate         float64   // mean requests a second
	prompt       logNormal // tokens after the shared prefix
	output       logNormal
	prefixShare  float64 // of requests that begin with a shared prefix
	prefixTokens int     // a whole number of blocks
	adapters     []string
	drift        float64 // of the rate, as a share of driftWaves
	// patience is how long a client waits in the queue before it leaves. It
	// bounds the queue under any overload.
	patience logNormal
}

type logNormal struct {
	median, sigma float64
}

func (d logNormal) draw(rng *rand.Rand) float64 {
	return d.median * math.Exp(d.sigma*rng.NormFloat64())
}

const (
	cancelShare = 0.01
	errorShare  = 0.0005

	longPromptSteps = 8 // that one long prompt fills
)

var (
	maxTokenChoices = [...]int{512, 1024, 2048, 2048}

	// The rate drifts as a sum of waves whose periods share no factor.
	driftWaves = [...]struct{ period, amplitude float64 }{
		{period: 53, amplitude: 0.08},
		{period: 139, amplitude: 0.14},
		{period: 367, amplitude: 0.12},
	}
)

// driftPhases are the same for a whole fleet, as if one router fed it.
type driftPhases [len(driftWaves)]float64

func newDriftPhases(seed uint64) driftPhases {
	var phases driftPhases
	rng := rand.New(rand.NewPCG(seed, seed))
	for i := range phases {
		phases[i] = rng.Float64()
	}
	return phases
}

// traffic is an endless stream of requests with Poisson arrivals.
type traffic struct {
	*profile
	episodes episodes
	phases   driftPhases
	rng      *rand.Rand
	next     request
}

func newTraffic(s *Server, rng *rand.Rand, from float64) traffic {
	t := traffic{profile: s.profile, episodes: s.episodes, phases: newDriftPhases(s.seed), rng: rng}
	t.next = t.requestAfter(from)
	return t
}

// take returns the next request and draws the one after it.
func (t *traffic) take() request {
	r := t.next
	t.next = t.requestAfter(r.arrived)
	t.next.id = r.id + 1
	return r
}

func (t *traffic) rateAt(at float64) float64 {
	drift := 1.0
	for i, w := range driftWaves {
		drift += t.load.drift * w.amplitude * math.Sin(2*math.Pi*(at/w.period+t.phases[i]))
	}
	c, _ := t.episodes.at(at)
	return t.load.rate * drift * cmp.Or(c.rate, 1)
}

// arrivalAfter looks at the rate again every second, so that a quiet spell
// does not outlast its episode. Poisson arrivals have no memory to lose by it.
func (t *traffic) arrivalAfter(previous float64) float64 {
	for at := previous; ; at++ {
		if gap := t.rng.ExpFloat64() / t.rateAt(at); gap < 1 {
			return at + gap
		}
	}
}

func (t *traffic) requestAfter(previous float64) request {
	rng := t.rng
	load := &t.load
	r := request{arrived: t.arrivalAfter(previous)}
	c, _ := t.episodes.at(r.arrived)
	before, _ := t.episodes.at(previous)
	r.intake = c.intake
	r.givesUp = r.arrived + load.patience.draw(rng)
	if rng.Float64() < load.prefixShare {
		r.prefix = pickSkewed(rng, sharedPrefixes)
		r.sharedTokens = load.prefixTokens
	}
	r.adapter = pickSkewed(rng, len(load.adapters))
	r.maxTokens = maxTokenChoices[rng.IntN(len(maxTokenChoices))]

	r.prompt = r.sharedTokens + 1 + int(load.prompt.draw(rng)*cmp.Or(c.prompt, 1))
	r.output = 1 + int(load.output.draw(rng)*cmp.Or(c.output, 1))
	switch {
	case c.uniquePrefixes:
		r.sharedTokens = 0
	case c.oneLongPrompt && !before.oneLongPrompt:
		r.prompt += longPromptSteps * t.model.stepBudget
	case c.oneLongOutput && !before.oneLongOutput:
		r.maxTokens = slices.Max(maxTokenChoices[:])
		r.output = r.maxTokens
	}
	r.prompt = min(r.prompt, t.model.contextLen-r.maxTokens)
	if r.output >= r.maxTokens {
		r.endAfter(r.maxTokens, finishLength)
	}

	switch luck := rng.Float64() - c.errorShare; {
	case luck < errorShare:
		r.endAfter(1+rng.IntN(r.output), finishError)
	case luck < errorShare+cancelShare:
		r.endAfter(1+rng.IntN(r.output), finishCancelled)
	}
	return r
}

// pickSkewed picks one of n things, the first few far more often than the rest.
func pickSkewed(rng *rand.Rand, n int) uint8 {
	u := rng.Float64()
	return uint8(u * u * u * float64(n))
}
