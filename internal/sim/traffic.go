package sim

import (
	"math"
	"math/rand/v2"
)

// A workload describes what clients send.
type workload struct {
	rate         float64   // mean requests a second
	prompt       logNormal // tokens after the shared prefix
	output       logNormal
	prefixShare  float64 // of requests that begin with a shared prefix
	prefixTokens int     // a whole number of blocks
	adapters     []string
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

	// What a surge adds at its height, as shares of the usual.
	surgeRate   = 0.25
	surgePrompt = 1.2
	surgeOutput = 1.1
)

var (
	// patience is how long a client waits in the queue before it leaves. It
	// bounds the queue under any overload.
	patience = logNormal{25, 0.4}

	maxTokenChoices = [...]int{512, 1024, 2048, 2048}

	// The rate drifts as a sum of waves whose periods share no factor.
	driftWaves = [...]struct{ period, amplitude float64 }{{53, 0.08}, {139, 0.14}, {367, 0.12}}
)

// traffic is an endless stream of requests with Poisson arrivals.
type traffic struct {
	load       *workload
	surges     cycle
	contextLen int
	rng        *rand.Rand
	phases     [len(driftWaves)]float64
	next       request
}

func newTraffic(p *profile, surges cycle, rng *rand.Rand, from float64) traffic {
	t := traffic{load: &p.load, surges: surges, contextLen: p.model.contextLen, rng: rng}
	for i := range t.phases {
		t.phases[i] = rng.Float64()
	}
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
		drift += w.amplitude * math.Sin(2*math.Pi*(at/w.period+t.phases[i]))
	}
	return t.load.rate * drift * (1 + surgeRate*t.surges.intensity(at))
}

func (t *traffic) requestAfter(previous float64) request {
	rng, load := t.rng, t.load
	r := request{arrived: previous + rng.ExpFloat64()/t.rateAt(previous)}
	r.givesUp = r.arrived + patience.draw(rng)
	if rng.Float64() < load.prefixShare {
		r.prefix = pickSkewed(rng, sharedPrefixes)
		r.sharedTokens = load.prefixTokens
	}
	r.adapter = pickSkewed(rng, len(load.adapters))
	r.maxTokens = maxTokenChoices[rng.IntN(len(maxTokenChoices))]

	surge := t.surges.intensity(r.arrived)
	r.prompt = r.sharedTokens + 1 + int(load.prompt.draw(rng)*(1+surgePrompt*surge))
	r.prompt = min(r.prompt, t.contextLen-r.maxTokens)
	r.output = 1 + int(load.output.draw(rng)*(1+surgeOutput*surge))
	if r.output >= r.maxTokens {
		r.output, r.reason = r.maxTokens, finishLength
	}

	switch luck := rng.Float64(); {
	case luck < errorShare:
		r.output, r.reason = 1+rng.IntN(r.output), finishError
	case luck < errorShare+cancelShare:
		r.output, r.reason = 1+rng.IntN(r.output), finishCancelled
	}
	return r
}

// pickSkewed picks one of n things, the first few far more often than the rest.
func pickSkewed(rng *rand.Rand, n int) uint8 {
	u := rng.Float64()
	return uint8(u * u * u * float64(n))
}
