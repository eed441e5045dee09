package capacity

import "math"

// Limit is what a server runs out of first.
type Limit string

// The limits.
const (
	ByKV      Limit = "kv"
	ByBatch   Limit = "batch"
	ByCompute Limit = "compute"
)

// Range is a figure with the lowest and the highest that it is likely to be.
type Range struct{ Low, Likely, High float64 }

// Times scales the range.
func (r Range) Times(factor float64) Range {
	return Range{Low: r.Low * factor, Likely: r.Likely * factor, High: r.High * factor}
}

// Plus adds two ranges. Replicas share the errors of the method, so those do not cancel.
func (r Range) Plus(other Range) Range {
	return Range{Low: r.Low + other.Low, Likely: r.Likely + other.Likely, High: r.High + other.High}
}

// widened adds an independent doubt to each side, as a share.
func (r Range) widened(doubt float64) Range {
	r.Low = r.Likely * math.Exp(-math.Hypot(math.Log(r.Likely/r.Low), doubt))
	r.High = r.Likely * math.Exp(math.Hypot(math.Log(r.High/r.Likely), doubt))
	return r
}

func exactly(v float64) Range { return Range{Low: v, Likely: v, High: v} }

// Reason says why there is no estimate.
type Reason string

// The reasons.
const (
	TooLittleTraffic Reason = "too little traffic so far; it takes about 30 requests, over half a minute or more"
	TooLittleVariety Reason = "the load has varied too little to tell what a larger batch would cost"
	NoLimit          Reason = "neither its KV usage nor its batch limit is known; give --batch-limit"
	NoProgress       Reason = "it has requests, and makes no tokens"
)

// Estimate is what a server can sustain with one mix of lengths. It never changes once it is made.
type Estimate struct {
	Unknown Reason // if set, there is nothing else

	OutputTokens Range // a second
	Requests     Range // a second; zero if the engine counts none
	LimitedBy    Limit
	IsMeasured   bool // the server was saturated with these lengths, and this is what it did
	Lengths      Lengths

	Engines     int     // data-parallel ones. The batches below are of each
	Batch       float64 // requests that run at capacity
	BatchLimit  float64 // 0 if none is known
	LimitSource Source
	Unless      float64 // if set, the estimate holds unless the batch limit is below this

	speeds  int     // how often the server's speed had changed
	cost    cost    // zero if only the saturated rate is known
	kvBatch float64 // +Inf if the engine does not say
	delay   float64 // of every first token, in seconds, beyond what the steps explain
	caution float64 // the share by which the costs are raised to predict latency
}

const (
	fewestRequests = 30
	largestBatch   = 1024 // no engine's default allows more
	// Where no larger batch could add more than this share, the limit is compute, whatever fills first.
	leastGain = 0.07
	// Preempted requests are computed again.
	lostToPreemption = 0.03
	// A range wider than this, as high over low, says nothing.
	widestRange = 3
)

// Estimate sums up what has been learned.
func (l *Learner) Estimate() Estimate {
	if l.IsStalled() {
		return Estimate{Unknown: NoProgress}
	}
	if l.mix.output <= 0 {
		return Estimate{Unknown: TooLittleTraffic}
	}
	e := l.predict()
	if l.saturation.isMeasured() {
		measuredWith := l.saturation.traffic.lengths(l.mix.computedShare())
		stillHolds := measuredWith.isLike(l.lengths()) && l.recentRate() <= 1.05*l.saturation.rate()
		if l.saturation.isNow() || stillHolds {
			e = l.measured(e, measuredWith)
		}
	}
	if e.Unknown != "" {
		return Estimate{Unknown: e.Unknown}
	}
	e.Engines, e.speeds = l.server.Engines, l.speeds
	e.OutputTokens = e.OutputTokens.Times(float64(e.Engines))
	e.Requests = e.Requests.Times(float64(e.Engines))
	e.delay = l.unexplainedDelay(&e)
	return e
}

// Improves reports whether an earlier estimate by the same learner was of the same capacity, and only knew less.
func (e *Estimate) Improves(earlier *Estimate) bool {
	return e.speeds == earlier.speeds && e.Lengths.isLike(earlier.Lengths)
}

func (l *Learner) lengths() Lengths { return l.mix.lengths(l.mix.computedShare()) }

func (l *Learner) recentRate() float64 { return l.mix.output / l.mix.seconds }

// predict gives one engine's estimate from the fits.
func (l *Learner) predict() Estimate {
	e := Estimate{Lengths: l.lengths(), cost: l.cost.known}
	requests := l.mix.requests()
	limit, source := l.limit.limit(l.server)
	if source != "" {
		e.BatchLimit, e.LimitSource = limit, source
	}
	var kvDoubt float64
	e.kvBatch, kvDoubt = l.kv.batch(e.Lengths, requests)
	switch {
	case !l.cost.isReady() || (e.Lengths.AreKnown && requests < fewestRequests):
		e.Unknown = TooLittleTraffic
		return e
	case math.IsInf(min(limit, e.kvBatch), 1):
		e.Unknown = NoLimit
		return e
	}

	if wasQueueUnseen := source == Suspected && l.limit.queuedAtPeak == 0; wasQueueUnseen {
		limit *= 1.3 // it lies somewhere above the peak
	}
	e.fillBatch(limit)
	doubt := l.cost.doubt(e.Batch, e.Lengths)
	if e.Batch == e.kvBatch {
		doubt = math.Hypot(doubt, kvDoubt*e.cost.fixedShare(e.Batch, e.Lengths))
	}
	e.OutputTokens = l.rangeOfModel(&e).widened(2 * doubt)
	if isUsable := e.OutputTokens.High <= widestRange*e.OutputTokens.Low; !isUsable {
		e.Unknown = TooLittleVariety
		return e
	}
	if source == Suspected {
		e.OutputTokens.Low *= e.cost.rate(min(e.BatchLimit, e.Batch), e.Lengths) / e.OutputTokens.Likely
		e.OutputTokens.High *= e.cost.rate(min(mostAboveSuspected*e.BatchLimit, e.kvBatch), e.Lengths) / e.OutputTokens.Likely
	}
	// What it has lately done, it can do.
	e.OutputTokens = e.OutputTokens.Times(max(l.recentRate()/e.OutputTokens.Likely, 1))
	e.addDoubtOfMix(requests)
	if source == "" {
		e.Unless = e.batchFor(e.OutputTokens.Low, l.limit.peak)
	}
	return e
}

// fillBatch finds the largest batch, and what limits it.
func (e *Estimate) fillBatch(limit float64) {
	e.Batch = min(limit, e.kvBatch, largestBatch)
	switch e.Batch {
	case limit:
		e.LimitedBy = ByBatch
	case e.kvBatch:
		e.LimitedBy = ByKV
		e.cost = e.cost.times(1 + lostToPreemption)
	default:
		e.LimitedBy = ByCompute
	}
	if e.cost.fixedShare(e.Batch, e.Lengths) < leastGain {
		e.LimitedBy = ByCompute
	}
}

// rangeOfModel allows for a real step's cost being no straight line.
func (l *Learner) rangeOfModel(e *Estimate) Range {
	doublings := math.Log2(max(e.Batch/l.cost.meanBatch(), 1))
	doubt := 0.07 + 0.015*doublings
	if l.isCoarse || l.server.CountsAtEnd || !l.server.SpeedIsExact {
		doubt += 0.06
	}
	// On a GPU, a small batch's arithmetic hides behind reading the weights. In a large one an output token costs what a prompt's does.
	computeBound := e.cost
	computeBound.outputToken = max(e.cost.outputToken, e.cost.promptToken)
	if doublings < 1 {
		computeBound = e.cost
	}
	rate := e.cost.rate(e.Batch, e.Lengths)
	return Range{Low: computeBound.rate(e.Batch, e.Lengths), Likely: rate, High: rate}.widened(doubt)
}

// addDoubtOfMix allows for the lengths being those of only so many requests, and gives the rate of requests.
func (e *Estimate) addDoubtOfMix(requests float64) {
	lengths := e.Lengths
	ofPrompt := math.Sqrt(lengths.promptSpread / max(requests, 1))
	ofOutput := math.Sqrt(lengths.outputSpread / max(requests, 1))
	prefillShare := e.cost.promptToken * lengths.Computed / lengths.Output * e.OutputTokens.Likely
	if lengths.AreKnown {
		doubt := math.Hypot(prefillShare*ofPrompt, (1-prefillShare)*ofOutput)
		e.Requests = e.OutputTokens.Times(1 / lengths.Output).widened(3.5 * doubt)
		e.caution = min(2*doubt, 0.15)
	}
	e.OutputTokens = e.OutputTokens.widened(2.5 * prefillShare * math.Hypot(ofPrompt, ofOutput))
}

// batchFor is the smallest batch that gives a rate. It is 0 if the server has been seen to run so many.
func (e *Estimate) batchFor(rate, seen float64) float64 {
	batch := math.Ceil(rate * e.cost.step / (1 - rate*e.cost.perOutputToken(e.Lengths)))
	if batch <= seen {
		return 0
	}
	return batch
}

// measured puts the saturated rate in place of a prediction, which may be unknown.
func (l *Learner) measured(e Estimate, lengths Lengths) Estimate {
	s := &l.saturation
	// A server that was only ever seen full does not show what another batch size would cost.
	hasCost := e.Unknown == "" && l.cost.meanBatch() < 0.85*s.batch()
	limit := math.Inf(1)
	if e.LimitSource != "" {
		limit = e.BatchLimit
	}
	e.Unknown, e.Unless, e.IsMeasured = "", 0, true
	e.Lengths, e.LimitedBy, e.Batch = lengths, s.limitedBy(limit), s.batch()
	if e.LimitedBy == ByBatch {
		e.Batch = limit
	}
	if hasCost {
		e.cost = e.cost.times(e.cost.rate(e.Batch, lengths) / s.rate())
		if e.cost.fixedShare(e.Batch, lengths) < leastGain {
			e.LimitedBy = ByCompute
		}
	} else {
		e.cost = cost{}
	}
	e.OutputTokens = exactly(s.rate()).widened(0.03 + 0.3/math.Sqrt(s.traffic.seconds))
	e.Requests = Range{}
	e.addDoubtOfMix(s.traffic.requests())
	return e
}

// unexplainedDelay compares the measured time to first token with the predicted one. Tokenising, for one, is in no step.
func (l *Learner) unexplainedDelay(e *Estimate) float64 {
	if !e.PredictsLatency() || l.mix.ttft.Count < fewestRequests/2 {
		return 0
	}
	rate := float64(e.Engines) * l.mix.started / l.mix.seconds
	predicted, isSustained := e.At(rate)
	if !isSustained {
		return 0
	}
	return max(l.mix.ttft.mean()-predicted.TTFT.mean, 0)
}

// Remedy is a change that would raise the capacity.
type Remedy struct {
	Batch float64 // for ByBatch, the new limit. ByKV doubles the cache, and ByCompute halves the prompt tokens computed
	Gain  float64 // as a share
}

// Remedy returns what would raise the limit that the server meets first, if the gain can be told.
func (e *Estimate) Remedy() (Remedy, bool) {
	if e.cost == (cost{}) {
		return Remedy{}, false
	}
	batch, lengths := e.Batch, e.Lengths
	switch e.LimitedBy {
	case ByBatch:
		batch = math.Floor(max(min(2*batch, e.kvBatch), batch))
	case ByKV:
		batch = 2*batch + 1
		if e.BatchLimit > 0 {
			batch = min(batch, max(e.BatchLimit, e.Batch))
		}
	case ByCompute:
		lengths.Computed /= 2
	}
	return Remedy{Batch: batch, Gain: e.cost.rate(batch, lengths)/e.cost.rate(e.Batch, e.Lengths) - 1}, true
}
