package capacity

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// engine is a batching server with a known cost, whose requests all have the same lengths.
type engine struct {
	cost           cost
	prompt, output float64
	batch          int
	kvEach         float64 // NaN if it does not say
	countsAtEnd    bool

	random       *rand.Rand
	now, arrival float64
	waiting      []float64 // arrival times
	running      []request
	ttfts        []float64
}

type request struct{ made, decoding float64 }

func newEngine() *engine {
	return &engine{
		cost:   cost{step: 0.02, promptToken: 0.0002, outputToken: 0.0005},
		prompt: 300, output: 100, batch: 1000, kvEach: 0.025,
		random: rand.New(rand.NewPCG(1, 2)),
	}
}

func (e *engine) room() int {
	if math.IsNaN(e.kvEach) {
		return e.batch
	}
	return min(e.batch, int(1/e.kvEach))
}

func (e *engine) tokenCapacity() float64 {
	return e.cost.rate(float64(e.room()), Lengths{Computed: e.prompt, Output: e.output})
}

func (e *engine) step(o *Observation) {
	admitted := e.waiting[:min(len(e.waiting), e.room()-len(e.running))]
	e.waiting = e.waiting[len(admitted):]
	e.running = append(e.running, make([]request, len(admitted))...)
	prompts := e.prompt * float64(len(admitted))
	took := e.cost.step + e.cost.promptToken*prompts + e.cost.outputToken*float64(len(e.running))
	e.now += took
	for _, arrived := range admitted {
		e.ttfts = append(e.ttfts, e.now-arrived)
		o.TTFT.combine(1, Moments{Count: 1, Sum: e.now - arrived})
	}
	var live Observation
	live.Prompt, live.Output = prompts, float64(len(e.running))
	live.StreamTokens = float64(len(e.running) - len(admitted))
	live.StreamSeconds = live.StreamTokens * took
	var atEnd Observation
	for i := range e.running {
		r := &e.running[i]
		r.made++
		if r.made > 1 {
			r.decoding += took
		}
		if r.made >= e.output {
			o.Ended++
			o.OutputLength.combine(1, Moments{Count: 1, Sum: e.output, Squares: e.output * e.output})
			o.PromptLength.combine(1, Moments{Count: 1, Sum: e.prompt, Squares: e.prompt * e.prompt})
			atEnd.Prompt, atEnd.Output = atEnd.Prompt+e.prompt, atEnd.Output+r.made
			atEnd.StreamTokens, atEnd.StreamSeconds = atEnd.StreamTokens+r.made-1, atEnd.StreamSeconds+r.decoding
		}
	}
	e.running = slices.DeleteFunc(e.running, func(r request) bool { return r.made >= e.output })
	counted := live
	if e.countsAtEnd {
		counted = atEnd
	}
	o.Prompt, o.Computed, o.Output = o.Prompt+counted.Prompt, o.Computed+counted.Prompt, o.Output+counted.Output
	o.StreamTokens, o.StreamSeconds = o.StreamTokens+counted.StreamTokens, o.StreamSeconds+counted.StreamSeconds
}

// serve gives it Poisson arrivals at a share of its capacity, and a learner one observation a second.
func (e *engine) serve(l *Learner, load float64, seconds int) {
	rate := load * e.tokenCapacity() / e.output
	e.arrival = e.now + e.random.ExpFloat64()/rate
	for range seconds {
		began := e.now
		o := Observation{Steps: math.NaN()}
		for e.now < began+1 {
			for ; e.arrival <= e.now; e.arrival += e.random.ExpFloat64() / rate {
				e.waiting = append(e.waiting, e.arrival)
			}
			if len(e.waiting)+len(e.running) == 0 {
				e.now = min(e.arrival, began+1)
				continue
			}
			e.step(&o)
		}
		o.Seconds, o.Running, o.Waiting = e.now-began, float64(len(e.running)), float64(len(e.waiting))
		o.KVUsage = o.Running * e.kvEach
		l.Add(o)
	}
}

func (e *engine) serveLightly(l *Learner, minutes int) {
	for range minutes {
		e.serve(l, 0.3, 30)
		e.serve(l, 0.6, 30)
	}
}

func live() *Learner { return NewLearner(Server{Engines: 1, SpeedIsExact: true}) }

func expect(t *testing.T, l *Learner, e *engine, limit Limit, tolerance float64) Estimate {
	t.Helper()
	got, want := l.Estimate(), e.tokenCapacity()
	isInRange := got.OutputTokens.Low <= want && want <= got.OutputTokens.High
	if !isInRange || math.Abs(got.OutputTokens.Likely/want-1) > tolerance || got.LimitedBy != limit {
		t.Errorf("it sustains %.0f tokens/s, limited by %s; the estimate is %+v", want, limit, got)
	}
	return got
}

func expectUnknown(t *testing.T, l *Learner, want Reason) {
	t.Helper()
	if got := l.Estimate(); got != (Estimate{Unknown: want}) {
		t.Errorf("the estimate is %+v, want none: %s", got, want)
	}
}

func TestLightTrafficTellsWhatRunsOutFirst(t *testing.T) {
	for limit, change := range map[Limit]func(*engine, *Server){
		ByKV:      func(*engine, *Server) {},
		ByBatch:   func(e *engine, s *Server) { e.batch, s.BatchLimit, s.LimitSource = 16, 16, FromSetting },
		ByCompute: func(e *engine, _ *Server) { e.prompt, e.output, e.kvEach = 1200, 30, 0.005 },
	} {
		e, server := newEngine(), Server{Engines: 1, SpeedIsExact: true}
		change(e, &server)
		l := NewLearner(server)
		e.serveLightly(l, 4)
		if got := expect(t, l, e, limit, 0.08); got.IsMeasured {
			t.Errorf("%s: light traffic passed for saturation", limit)
		}
	}
}

func TestCountsThatMoveOnlyAtTheEndStillGiveAnEstimate(t *testing.T) {
	e, l := newEngine(), NewLearner(Server{Engines: 1, CountsAtEnd: true})
	e.countsAtEnd = true
	e.serveLightly(l, 10)
	expect(t, l, e, ByKV, 0.15)
}

func TestNothingIsGuessed(t *testing.T) {
	e, l := newEngine(), live()
	expectUnknown(t, l, TooLittleTraffic)
	e.serve(l, 0.3, 10)
	expectUnknown(t, l, TooLittleTraffic)

	e, l = newEngine(), live()
	e.kvEach = math.NaN()
	e.serve(l, 0.2, 120)
	expectUnknown(t, l, NoLimit)

	l = live()
	for range 300 {
		l.Add(Observation{Seconds: 1, Output: 200, Prompt: 600, Computed: 600, Ended: 2, StreamTokens: 200, StreamSeconds: 4, Running: 4, KVUsage: 0.02})
	}
	expectUnknown(t, l, TooLittleVariety)
}

func TestAnUnknownBatchLimitIsAnAssumptionUntilAQueueShowsIt(t *testing.T) {
	e, l := newEngine(), live()
	e.batch = 20
	e.serve(l, 0.3, 120)
	e.serve(l, 0.5, 120)
	if got := l.Estimate(); got.Unless <= 20 || got.Unless > 40 {
		t.Errorf("the estimate is %+v, want it to hold unless the limit is below 21 to 40", got)
	}
	e.waiting = slices.Repeat([]float64{e.now}, 35)
	e.serve(l, 0.3, 60)
	if got := expect(t, l, e, ByBatch, 0.05); got.BatchLimit != 20 || got.LimitSource != FromQueue || got.Unless != 0 {
		t.Errorf("the estimate is %+v, want a limit of 20 from the queue", got)
	}
}

func TestAQueueThatIsAlwaysThereShowsNoLimit(t *testing.T) {
	var w limitWatch
	for i := range 600 {
		w.add(Observation{Seconds: 1, Running: float64(1 + i%min(10, 4+i/100)), Waiting: 1, KVUsage: 0.1}, 0)
	}
	if limit, source := w.limit(Server{}); source != "" {
		t.Errorf("a limit of %v, from %s", limit, source)
	}
}

func TestSaturationIsTheAnswerWhileTheLengthsLast(t *testing.T) {
	e, l := newEngine(), live()
	e.serve(l, 1.3, 90)
	if got := expect(t, l, e, ByKV, 0.03); !got.IsMeasured {
		t.Errorf("a saturated server's estimate is %+v", got)
	}
	e.waiting = nil
	e.serveLightly(l, 3)
	if got := expect(t, l, e, ByKV, 0.03); !got.IsMeasured {
		t.Errorf("after the overload, the estimate is %+v", got)
	}
	e.prompt, e.kvEach = 900, 0.0625
	e.serveLightly(l, 25)
	if got := expect(t, l, e, ByKV, 0.12); got.IsMeasured {
		t.Errorf("with longer prompts, the estimate is still %+v", got)
	}
}

func TestAnEstimateFollowsAServerThatSlowsDown(t *testing.T) {
	e, l := newEngine(), live()
	e.serveLightly(l, 20)
	before := l.Estimate()
	e.cost = e.cost.times(2)
	e.serveLightly(l, 3)
	if after := expect(t, l, e, ByKV, 0.1); after.Improves(&before) {
		t.Error("the slower server's estimate passes for a better one of the faster")
	}
}

func TestAnEstimateOutlastsAQuietNightAndAHang(t *testing.T) {
	e, l := newEngine(), live()
	e.serveLightly(l, 4)
	for range 8 * 3600 {
		l.Add(Observation{Seconds: 1})
	}
	expect(t, l, e, ByKV, 0.08)
	for range 60 {
		l.Add(Observation{Seconds: 1, Running: 9, KVUsage: 9 * e.kvEach})
	}
	expectUnknown(t, l, NoProgress)
	e.serve(l, 0.4, 10)
	expect(t, l, e, ByKV, 0.08)
}

func TestTheRateWithinAnObjectiveMeetsIt(t *testing.T) {
	e, l := newEngine(), NewLearner(Server{Engines: 1, SpeedIsExact: true, BatchLimit: 12, LimitSource: FromSetting})
	e.batch = 12
	e.serveLightly(l, 5)
	estimate := l.Estimate()
	rate := estimate.HighestRate(func(p Prediction) bool { return p.TTFT.ShareAbove(1) <= 0.05 })
	p95At := func(rate float64) float64 {
		e.ttfts = nil
		e.serve(live(), rate*e.output/e.tokenCapacity(), 3000)
		slices.Sort(e.ttfts)
		return e.ttfts[len(e.ttfts)*95/100]
	}
	if at, beyond := p95At(rate), p95At(1.3*rate); at > 1 || beyond < 1 {
		t.Errorf("TTFT p95 is %.2f s at %.2f requests/s, and %.2f s at 30%% more", at, rate, beyond)
	}
}

func TestPredictedLatenciesRiseWithLoadAndMatchLightTraffic(t *testing.T) {
	e, l := newEngine(), live()
	e.serveLightly(l, 5)
	estimate := l.Estimate()
	for _, field := range []string{"ttft", "queue_time", "itl", "tpot", "e2e"} {
		before := 0.0
		for load := 0.1; load < 0.9; load += 0.1 {
			p, isSustained := estimate.At(load * estimate.Requests.Likely)
			p95 := Quantile(p.Of(field), 0.95)
			if !isSustained || p95 < before {
				t.Errorf("%s p95 is %v at a load of %.1f, after %v", field, p95, load, before)
			}
			before = p95
		}
	}
	if _, isSustained := estimate.At(1.01 * estimate.Requests.Likely); isSustained {
		t.Error("it sustains more than its capacity")
	}
	e.ttfts = nil
	e.serve(live(), 0.4, 1000)
	slices.Sort(e.ttfts)
	p, _ := estimate.At(0.4 * e.tokenCapacity() / e.output)
	if got, want := Quantile(p.TTFT, 0.5), e.ttfts[len(e.ttfts)/2]; math.Abs(got/want-1) > 0.25 {
		t.Errorf("the median TTFT is %.3f s, and %.3f s was predicted", want, got)
	}
}

func TestARemedyGainsWhatItSays(t *testing.T) {
	e, l := newEngine(), NewLearner(Server{Engines: 1, SpeedIsExact: true, BatchLimit: 12, LimitSource: FromSetting})
	e.batch = 12
	e.serveLightly(l, 5)
	estimate, before := l.Estimate(), e.tokenCapacity()
	remedy, _ := estimate.Remedy()
	e.batch = int(remedy.Batch)
	if gain := e.tokenCapacity()/before - 1; remedy.Batch != 24 || math.Abs(remedy.Gain-gain) > 0.08 {
		t.Errorf("%+v, and the true gain is %.2f", remedy, gain)
	}
}

func BenchmarkHighestRate(b *testing.B) {
	e, l := newEngine(), live()
	e.kvEach = 1.0 / 256
	e.serveLightly(l, 4)
	estimate := l.Estimate()
	for b.Loop() {
		estimate.HighestRate(func(p Prediction) bool { return p.TTFT.ShareAbove(1) <= 0.05 })
	}
}
