package capacity

import "math"

// Observation is what a server did between two scrapes. A figure that it does not export is NaN.
type Observation struct {
	Seconds float64

	// These are increases.
	Steps                       float64 // forward passes
	Output, Prompt, Computed    float64 // tokens; Computed are those of Prompt that no cache had
	Ended, Preemptions          float64
	StreamTokens, StreamSeconds float64 // their quotient is the speed of one stream
	TTFT, QueueTime             Moments
	PromptLength, OutputLength  Moments

	// These are gauges, as they stood at the end.
	Running, KVUsage float64
	Waiting          float64 // only those that more room would start
}

// Moments sum up some observations of a histogram.
type Moments struct{ Count, Sum, Squares float64 }

// Server is what is known of a server besides its traffic. A Learner is of one Server.
type Server struct {
	Engines      int     // data-parallel ones; at least 1
	KVTokens     float64 // the size of its cache, or 0. It only tells one configuration from another
	BatchLimit   float64 // for each engine, or 0
	LimitSource  Source
	CountsAtEnd  bool // its tokens are counted only when a request ends
	SpeedIsExact bool // its stream speed comes from every gap between two tokens, as they happen
}

// Learner follows one server. It forgets by how much it has seen since, so an estimate outlasts a quiet night.
type Learner struct {
	server Server
	last   gauges // at the end of the observation before
	broken bool   // there is a gap since that one

	cost       costFit
	mix        mix
	kv         kvFit
	limit      limitWatch
	saturation saturation

	stillFor float64 // seconds for which requests have run and no token was counted
	speeds   int     // how often the cost of a step has changed
	isCoarse bool
}

type gauges struct{ running, waiting float64 }

// In a scrape longer than this many seconds, a server can go idle or queue requests unseen.
const coarseSeconds = 5

// NewLearner returns one that knows nothing yet.
func NewLearner(server Server) *Learner { return &Learner{server: server, broken: true} }

// Server returns what the learner was made with.
func (l *Learner) Server() Server { return l.server }

// IsStalled reports whether it has had requests, and has made no token, for so long that it has no capacity.
func (l *Learner) IsStalled() bool { return l.stillFor >= stalledAfter }

// Add takes in an observation. One of 0 seconds follows a gap, and gives only gauges.
func (l *Learner) Add(o Observation) {
	o.divideAmong(float64(l.server.Engines))
	before, follows := l.last, !l.broken && o.Seconds > 0
	l.last = gauges{running: o.Running, waiting: o.Waiting}
	l.broken = math.IsNaN(o.Running) || math.IsNaN(o.Output)
	if !follows || l.broken {
		l.cost.dropBlock()
		l.saturation.queueEnded()
		return
	}
	l.isCoarse = o.Seconds > coarseSeconds

	isStill := o.Output == 0 && !(o.Prompt > 0) && min(before.running, o.Running) > 0 && !l.server.CountsAtEnd
	l.stillFor += o.Seconds
	if !isStill {
		l.stillFor = 0
	}
	if l.stillFor > longestStep {
		l.cost.dropBlock()
		l.saturation.queueEnded()
		return
	}

	t := l.trafficOf(o, before)
	keep := l.mix.keepFor(t)
	l.mix.fade(keep)
	l.mix.add(t)
	l.kv.add(o, keep)
	l.limit.add(o, l.promptSeconds())
	l.saturation.add(o, before, t)
	if hasChanged := l.cost.add(l.blockOf(o, before, t), l.server); hasChanged {
		l.saturation = saturation{}
		l.speeds++
	}
}

const (
	// In seconds. A long prompt can hold every counter still for so long. A longer stop says nothing of what a step costs.
	longestStep = 4
	// After so long, a server with requests and no tokens is not said to have any capacity.
	stalledAfter = 10
)

func (o *Observation) divideAmong(engines float64) {
	if engines <= 1 {
		return
	}
	for _, figure := range []*float64{&o.Steps, &o.Output, &o.Prompt, &o.Computed, &o.Ended, &o.Running, &o.Waiting} {
		*figure /= engines
	}
}

// isKVFull reports whether the cache may be what holds requests back.
func (o Observation) isKVFull() bool {
	const nearlyFull = 0.8 // one long prompt that does not fit is enough
	return o.Preemptions > 0 || (o.Waiting > 0 && o.KVUsage > nearlyFull)
}

func (l *Learner) trafficOf(o Observation, before gauges) mix {
	t := mix{seconds: o.Seconds, output: o.Output, prompt: orZero(o.Prompt), promptLength: o.PromptLength, outputLength: o.OutputLength}
	t.ended = orZero(o.Ended)
	t.started = t.ended
	if !math.IsNaN(o.Ended) && !l.server.CountsAtEnd {
		t.started += o.Running - before.running
	}
	// While the cache is full, vLLM counts a request's hits again at every try to start it.
	if !o.isKVFull() && !math.IsNaN(o.Computed) {
		t.looked, t.computed = t.prompt, o.Computed
	}
	if hadQueue := before.waiting > 0 || o.Waiting > 0; !hadQueue {
		t.ttft = o.TTFT
	}
	return t
}

func (l *Learner) blockOf(o Observation, before gauges, t mix) block {
	return block{
		seconds:       o.Seconds,
		steps:         o.Steps,
		computed:      t.computed + (t.prompt-t.looked)*l.mix.computedShare(),
		output:        o.Output,
		streamTokens:  o.StreamTokens,
		streamSeconds: o.StreamSeconds,
		fewestRunning: min(before.running, o.Running),
		isCoarse:      l.isCoarse,
	}
}

func (l *Learner) promptSeconds() float64 {
	if l.mix.started <= 0 {
		return 0
	}
	if !l.cost.isReady() { // a first token that met no queue takes at least as long
		return orZero(l.mix.ttft.mean()) / 2
	}
	return l.cost.known.promptToken * l.mix.computedShare() * l.mix.prompt / l.mix.started
}

func orZero(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return v
}
