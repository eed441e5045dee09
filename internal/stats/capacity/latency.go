package capacity

import "math"

// Prediction is how long requests take at one rate of Poisson arrivals.
type Prediction struct {
	TTFT, QueueTime, TPOT, E2E Latency
	ITL                        Gaps
}

// Of returns the distribution of the field with that name, or nil if it is not predicted.
func (p Prediction) Of(field string) Distribution {
	switch field {
	case "ttft":
		return p.TTFT
	case "queue_time":
		return p.QueueTime
	case "itl":
		return p.ITL
	case "tpot":
		return p.TPOT
	case "e2e":
		return p.E2E
	}
	return nil
}

// Distribution is a predicted latency.
type Distribution interface {
	// ShareAbove is the share of observations that take longer than so many seconds.
	ShareAbove(seconds float64) float64
}

// Latency is a log-normal time, to which a share of requests add an exponential wait for a place in the batch.
type Latency struct {
	mean, variance      float64
	waitShare, waitMean float64
}

// ShareAbove implements Distribution.
func (l Latency) ShareAbove(seconds float64) float64 {
	above := logNormalAbove(l.mean, l.variance, seconds)
	if l.waitShare == 0 {
		return above
	}
	return above + (1-above)*l.waitShare*math.Exp(-max(seconds-l.mean, 0)/l.waitMean)
}

// Gaps are the times between a stream's tokens. Some share of them holds a prompt too.
type Gaps struct {
	decode, prompt Latency
	promptShare    float64
}

// ShareAbove implements Distribution.
func (g Gaps) ShareAbove(seconds float64) float64 {
	return (1-g.promptShare)*g.decode.ShareAbove(seconds) + g.promptShare*g.prompt.ShareAbove(seconds)
}

func logNormalAbove(mean, variance, x float64) float64 {
	const leastSpread = 1e-4
	if mean <= 0 {
		return 0
	}
	sigmaSquared := math.Log1p(max(variance/(mean*mean), leastSpread))
	return math.Erfc((math.Log(x/mean)+sigmaSquared/2)/math.Sqrt(2*sigmaSquared)) / 2
}

// Quantile returns the time within which a share of the observations lie.
func Quantile(d Distribution, share float64) float64 {
	const logShortest, logLongest = -10, 10
	isShort := func(logSeconds float64) bool { return d.ShareAbove(math.Exp(logSeconds)) > 1-share }
	return math.Exp(bisect(logShortest, logLongest, 20, isShort))
}

// bisect returns the highest value for which holds is found true, or low. It must be true up to some point, and false from there on.
func bisect(low, high float64, rounds int, holds func(float64) bool) float64 {
	for range rounds {
		if middle := (low + high) / 2; holds(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// PredictsLatency is false where only the saturated rate is known, or requests are not counted.
func (e *Estimate) PredictsLatency() bool { return e.cost != (cost{}) && e.Lengths.AreKnown }

// HighestRate returns the most requests a second at which a prediction is still good enough. It is 0 if none is.
func (e *Estimate) HighestRate(isGood func(Prediction) bool) float64 {
	const rounds = 9 // to a five-hundredth of the capacity
	return bisect(0, e.Requests.Likely, rounds, func(rate float64) bool {
		p, isSustained := e.At(rate)
		return isSustained && isGood(p)
	})
}

// At predicts the latency at so many requests a second, unless the server could not keep up. It needs PredictsLatency.
//
// Latency rises so steeply near capacity that a small error in the lengths matters. So the prediction leans to the slow side.
func (e *Estimate) At(requestsPerSecond float64) (p Prediction, isSustained bool) {
	c, lengths := e.cost.times(1+e.caution), e.Lengths
	arrivals := requestsPerSecond / float64(e.Engines)
	spare := c.rate(e.Batch, lengths)/lengths.Output - arrivals
	if spare <= 0 {
		return Prediction{}, false
	}
	o := occupancyAt(arrivals, e.Batch, c, lengths)

	// Allen and Cunneen's factor for uneven lengths. Even ones get no credit, since real arrivals are burstier than Poisson's.
	wait := Latency{waitShare: o.fullShare, waitMean: max((1+lengths.outputSpread)/2, 1) / spare}

	// Prompts are computed at the next step, all that have come, so a step is a cycle of a gated M/G/1 queue with vacations.
	decode := c.step + c.outputToken*(o.mean+1)
	prompt := c.promptToken * lengths.Computed
	unevenness := 1 + lengths.promptSpread
	prefillShare := arrivals * prompt
	step := decode / (1 - prefillShare)
	stepSquared := (decode*decode + 2*decode*prefillShare*step + arrivals*step*prompt*prompt*unevenness) / (1 - prefillShare*prefillShare)
	behindOthers := stepSquared / (2 * step) * (1 + 1.5*prefillShare)
	uneven := prompt * unevenness
	behindVariance := behindOthers*behindOthers/2 + 2*arrivals*uneven*uneven*uneven/(3*(1-prefillShare))

	p.QueueTime = wait.after(behindOthers*prefillShare, behindVariance*prefillShare)
	p.TTFT = wait.after(e.delay+behindOthers+decode+prompt, behindVariance+prompt*prompt*lengths.promptSpread)

	// A request meets its own number of others' prompts, and its own stretch of the batch's swings.
	decodeVariance := c.outputToken * c.outputToken * o.variance
	answer := step * lengths.Output
	tpotVariance := (decodeVariance + arrivals*answer*prompt*prompt*unevenness/(lengths.Output*lengths.Output)) /
		((1 - prefillShare) * (1 - prefillShare))
	p.TPOT = Latency{mean: step, variance: tpotVariance}
	answerVariance := answer*answer*lengths.outputSpread + tpotVariance*lengths.Output*lengths.Output*(1+lengths.outputSpread)
	p.E2E = wait.after(p.TTFT.mean+answer, p.TTFT.variance+answerVariance)

	p.ITL = Gaps{decode: Latency{mean: decode, variance: decodeVariance}, promptShare: -math.Expm1(-arrivals * step)}
	if p.ITL.promptShare > 0 {
		prompts := arrivals * step / p.ITL.promptShare
		variance := prompt * prompt * (prompts*unevenness - 1)
		p.ITL.prompt = Latency{mean: decode + prompts*prompt, variance: decodeVariance + variance}
	}
	return p, true
}

func (l Latency) after(mean, variance float64) Latency {
	l.mean, l.variance = mean, variance
	return l
}

// occupancy describes how many requests run.
type occupancy struct {
	mean, variance float64
	fullShare      float64 // of the time, in which an arrival must wait
}

// occupancyAt solves the birth-death chain of the number of requests, which end at the rate that their batch size gives.
func occupancyAt(arrivals, batch float64, c cost, l Lengths) occupancy {
	perToken := c.perOutputToken(l)
	loadAt := func(n float64) float64 { return arrivals * l.Output * (c.step/n + perToken) }

	// As in Erlang's recursion, each round gives the chain that is cut off at n. Top is the share of its highest state.
	top, mean, squares := 1.0, 0.0, 0.0
	extend := func(n, weight float64) {
		rest := 1 / (1 + weight)
		mean = (mean + n*weight) * rest
		squares = (squares + n*n*weight) * rest
		top *= rest
	}
	const negligible = 1e-12
	whole := math.Floor(batch)
	for n := 1.0; n <= whole && top > negligible; n++ {
		load := loadAt(n)
		extend(n, top*load)
		top *= load
	}
	load := loadAt(batch)
	extend(batch, top*load/(1-load))
	fullShare := top / (1 - load) * (1 - (batch-whole)*(1-load))
	return occupancy{mean: mean, variance: max(squares-mean*mean, 0), fullShare: min(fullShare, 1)}
}
