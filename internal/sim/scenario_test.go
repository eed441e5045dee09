package sim

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
)

const sick = 1 // the replica that gets a fault

// A period is in seconds since the start.
type period struct{ from, to int }

// Periods around the first episode.
var (
	beforeFault = period{from: 230, to: 314}
	inFault     = period{from: 345, to: 417}
	afterFault  = period{from: 490, to: 574}
)

// A span is some pages of one vLLM server, evenly spaced.
type span struct {
	t       *testing.T
	pages   []page
	seconds float64
}

func watchSpan(t *testing.T, s *Server, p period) span {
	const every = 6
	sp := span{t: t, seconds: float64(p.to - p.from)}
	for second := p.from; second < p.to; second += every {
		sp.pages = append(sp.pages, skim(t, s, second))
	}
	sp.pages = append(sp.pages, scrape(t, s, p.to))
	return sp
}

func (s span) mean(gauge string) float64 {
	total := 0.0
	for _, p := range s.pages {
		total += p.sum(s.t, gauge)
	}
	return total / float64(len(s.pages))
}

func (s span) rate(counter string, labels ...string) float64 {
	return (s.pages[len(s.pages)-1].sum(s.t, counter, labels...) - s.pages[0].sum(s.t, counter, labels...)) / s.seconds
}

func (s span) observed(histogram string) float64 {
	return s.rate(histogram+"_sum") / s.rate(histogram+"_count")
}

func (s span) running() float64     { return s.mean("vllm:num_requests_running") }
func (s span) waiting() float64     { return s.mean("vllm:num_requests_waiting") }
func (s span) kv() float64          { return s.mean("vllm:kv_cache_usage_perc") }
func (s span) preemptions() float64 { return s.rate("vllm:num_preemptions_total") }
func (s span) output() float64      { return s.rate("vllm:generation_tokens_total") }
func (s span) requests() float64    { return s.rate("http_request_duration_seconds_count") }
func (s span) itl() float64         { return s.observed("vllm:inter_token_latency_seconds") }
func (s span) prompt() float64      { return s.observed("vllm:request_prompt_tokens") }

func (s span) hitRatio() float64 {
	return s.rate("vllm:prefix_cache_hits_total") / s.rate("vllm:prefix_cache_queries_total")
}

func (s span) withinObjective() float64 {
	const ttft = "vllm:time_to_first_token_seconds"
	return s.rate(ttft+"_bucket", `le="2.5"`) / s.rate(ttft+"_count")
}

func (s span) calm() bool { return s.waiting() < 0.5 && s.preemptions() == 0 && s.kv() < 0.6 }

func (s span) String() string {
	return fmt.Sprintf("running %.1f, waiting %.1f, KV %.2f, preemptions %.2f/s, "+
		"requests %.2f/s, output %.0f/s, ITL %.3f, prompt %.0f, hits %.2f",
		s.running(), s.waiting(), s.kv(), s.preemptions(), s.requests(), s.output(), s.itl(), s.prompt(), s.hitRatio())
}

func alike(a, b float64) bool { return a < 1.5*b && b < 1.5*a }

func scenarioOptions(name string) Options {
	return Options{Instances: 3, Seed: 1, Start: testStart, Scenario: name}
}

var scales = []struct{ size, speed float64 }{
	{size: 1, speed: 1},
	{size: 0.25, speed: 0.3},
	{size: 0.25, speed: 3},
	{size: 4, speed: 0.3},
	{size: 4, speed: 3},
}

func TestScenariosShowTheirMechanicsAtAnySizeAndSpeed(t *testing.T) {
	t.Parallel()
	type view struct {
		before, during, peer span
		limit                float64
	}
	for name, shows := range map[string]func(view) bool{
		"healthy":         func(v view) bool { return v.during.calm() && v.peer.calm() && alike(v.during.itl(), v.peer.itl()) },
		findingid.Stalled: func(v view) bool { return v.during.output() == 0 && v.during.running() > 0 && v.peer.calm() },
		findingid.KVExhausted: func(v view) bool {
			return v.during.kv() > 0.85 && v.during.preemptions() > 0 && v.during.waiting() > 1 && v.peer.waiting() > 1
		},
		findingid.ConcurrencyLimit: func(v view) bool {
			return v.during.running() > 0.98*v.limit && v.during.waiting() > 1 && v.peer.waiting() > 1 &&
				v.during.kv() < 0.6 && v.during.preemptions() == 0
		},
		findingid.PrefillBound: func(v view) bool {
			return v.during.itl() > 3*v.before.itl() && v.during.output() < v.before.output()/2 && v.during.waiting() > 1 &&
				v.peer.waiting() > 1 && v.during.kv() < 0.6 && v.during.running() < v.limit/2
		},
		findingid.PrefixCacheDrop: func(v view) bool {
			return v.before.hitRatio() > 0.5 && v.during.hitRatio() == 0 && v.peer.hitRatio() > 0.5 && v.during.calm() &&
				alike(v.during.prompt(), v.before.prompt()) && alike(v.during.requests(), v.peer.requests())
		},
		findingid.Imbalance: func(v view) bool {
			return v.during.waiting() > 1 && v.peer.calm() && v.peer.requests() < v.before.requests()/3
		},
		findingid.SlowReplica: func(v view) bool {
			return v.during.itl() > 2*v.peer.itl() && v.during.calm() && alike(v.during.requests(), v.peer.requests())
		},
		findingid.Errors: func(v view) bool {
			return v.during.rate("vllm:request_success_total", `"error"`) > 0.1*v.during.requests() && v.during.calm()
		},
		findingid.SLOMissed: func(v view) bool {
			return v.before.withinObjective() > 0.99 && v.during.withinObjective() < 0.1 && v.during.calm()
		},
	} {
		for _, scale := range scales {
			t.Run(fmt.Sprintf("%s/size %v speed %v", name, scale.size, scale.speed), func(t *testing.T) {
				t.Parallel()
				o := scenarioOptions(name)
				o.Size, o.Speed = scale.size, scale.speed
				fleet := NewFleet(o)
				v := view{
					before: watchSpan(t, fleet[sick], beforeFault),
					during: watchSpan(t, fleet[sick], inFault),
					peer:   watchSpan(t, fleet[0], inFault),
					limit:  float64(fleet[sick].profile.maxRunning),
				}
				after := watchSpan(t, fleet[sick], afterFault)
				if !v.before.calm() || !shows(v) || !after.calm() {
					t.Errorf("\nbefore: %v\nduring: %v\npeer:   %v\nafter:  %v", v.before, v.during, v.peer, after)
				}
			})
		}
	}
}

func TestDownKeepsItsProcessAndRestartedDoesNot(t *testing.T) {
	for name, restarts := range map[string]bool{findingid.Down: false, findingid.Restarted: true} {
		o := scenarioOptions(name)
		s := NewFleet(o)[sick]
		instances, from, to := Truth(o)
		first, last := int(from.Sub(testStart).Seconds()), int(to.Sub(testStart).Seconds())
		if !slices.Equal(instances, []string{s.Name()}) {
			t.Errorf("%s: the truth names %v", name, instances)
		}
		before := scrape(t, s, first-1)
		if get(s, "/metrics", first).Code == http.StatusOK || get(s, "/metrics", last-1).Code == http.StatusOK {
			t.Errorf("%s answers between %d and %d s", name, first, last)
		}
		const tokens = "vllm:generation_tokens_total"
		if fell := scrape(t, s, last).sum(t, tokens) < before.sum(t, tokens); fell != restarts {
			t.Errorf("%s: counters fell: %v", name, fell)
		}
	}
}

func TestTruthNamesEveryReplicaOrNone(t *testing.T) {
	for name, want := range map[string]int{"": 0, "healthy": 0, "healthy-bursty": 0, findingid.KVExhausted: 3} {
		if instances, _, _ := Truth(scenarioOptions(name)); len(instances) != want {
			t.Errorf("%q: %v", name, instances)
		}
	}
}

func TestOverloadedQueuesBelowItsLimit(t *testing.T) {
	s := NewFleet(scenarioOptions(findingid.Overloaded))[sick]
	const waiting, running = "furnace_llm_requests_waiting", "furnace_llm_requests_running"
	before, during := watchSpan(t, s, beforeFault), watchSpan(t, s, inFault)
	if before.mean(waiting) > 0.5 || during.mean(waiting) < 5 || during.mean(running) > float64(s.profile.maxRunning)/2 {
		t.Errorf("waiting went from %v to %v, with %v running", before.mean(waiting), during.mean(waiting), during.mean(running))
	}
}

func TestBurstyTrafficIdlesAndNeverQueuesForLong(t *testing.T) {
	s := NewFleet(scenarioOptions("healthy-bursty"))[0]
	fewest, most := 1000, 0
	var queuedFor, longestPrompt int
	for second := range 400 {
		scheduler := schedulersAt(s, second)[0]
		fewest, most = min(fewest, len(scheduler.running)), max(most, len(scheduler.running))
		for _, r := range scheduler.running {
			longestPrompt = max(longestPrompt, r.prompt)
		}
		queuedFor++
		if len(scheduler.waiting) == 0 {
			queuedFor = 0
		}
		if queuedFor > 3 {
			t.Fatalf("a lasting queue at %d s", second)
		}
	}
	if fewest > 1 || most < 60 || longestPrompt < 16000 {
		t.Errorf("from %d to %d running; the longest prompt has %d tokens", fewest, most, longestPrompt)
	}
}

func TestGPUScenariosComeAndGo(t *testing.T) {
	for _, c := range []struct {
		scenario, field string
		during          float64
	}{
		{scenario: findingid.GPUThrottled, field: "CLOCKS_EVENT_REASONS", during: throttleThermal},
		{scenario: findingid.GPUFault, field: "XID_ERRORS", during: xidDoubleBitError},
		{scenario: findingid.GPUFault, field: "ECC_DBE_VOL_TOTAL", during: 1},
	} {
		fleet := NewFleet(scenarioOptions(c.scenario))
		gpus := NewExporters(fleet)[0]
		name := "DCGM_FI_DEV_" + c.field
		at := func(second int) float64 { return scrape(t, gpus, second).sum(t, name, podLabel(fleet[sick])) }
		if before, during, after := at(314), at(330), at(424); before != 0 || during != c.during || after != 0 {
			t.Errorf("%s: %s was %v, %v and %v", c.scenario, name, before, during, after)
		}
	}
}
