package sim

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// A scenario is a fleet of alike replicas with headroom, and one recurring cause of trouble.
type scenario struct {
	name string
	// Settings that differ from those of the healthy fleet.
	engine               func(*profile) launcher
	maxRunning, kvBlocks int

	fault      change
	everywhere bool // the fault hits every replica, and not only one
	fromPeers  bool // the fault's added requests are taken from the other replicas
	restart    bool
	harmless   episodes // on every replica, each at a time of its own
	objective  string
}

// The demo's first frame is at 360 s. A restart is soon over, so it comes just before.
var (
	faultCycle   = cycle{first: 315, period: 300, length: 105}
	restartCycle = cycle{first: 350, period: 300, length: 2}
)

var longContexts = change{prompt: 5, output: 3}

var scenarios = []scenario{
	{name: "healthy"},
	{name: "healthy-bursty", harmless: episodes{
		{cycle{20, 47, 2}, change{rate: 6}},
		{cycle{40, 130, 10}, change{oneLongPrompt: true}},
		{cycle{85, 130, 10}, change{oneLongOutput: true}},
		{cycle{95, 130, 25}, change{rate: 1e-6}},
	}},
	{name: "down", fault: change{unreachable: true}},
	{name: "restarted", restart: true},
	{name: "stalled", fault: change{frozen: true}},
	{name: "kv-exhausted", kvBlocks: 3200, fault: longContexts, everywhere: true},
	{name: "concurrency-limit", maxRunning: 56, fault: change{rate: 3.5}, everywhere: true},
	{name: "prefill-bound", kvBlocks: 24000, fault: change{prompt: 30, output: 0.25}, everywhere: true},
	{name: "prefix-cache-drop", fault: change{uniquePrefixes: true}},
	{name: "imbalance", maxRunning: 48, fault: change{rate: 2.8}, fromPeers: true},
	{name: "slow-replica", fault: change{stepTime: 2.5}},
	// The KV cache is what runs out, but Furnace's page has no figure for it.
	{name: "overloaded", engine: furnace, kvBlocks: 3200, fault: longContexts, everywhere: true},
	{name: "errors", fault: change{errorShare: 0.3}},
	{name: "gpu-throttled", fault: change{poorCooling: true}},
	{name: "gpu-fault", fault: change{badMemory: true}},
	{name: "slo-missed", fault: change{intake: 3}, objective: "ttft=2.5s@95%"},
}

// Scenarios lists the names that Options.Scenario takes.
func Scenarios() []string {
	var names []string
	for _, sc := range scenarios {
		names = append(names, sc.name)
	}
	return names
}

// Objective is the objective that a scenario misses, as --slo takes it, or "".
func Objective(scenario string) string {
	sc, _ := findScenario(scenario)
	return sc.objective
}

// Truth returns the servers that get a scenario's fault, and when its cause is
// first applied and removed. It returns no servers for a healthy scenario.
func Truth(o Options) (instances []string, from, to time.Time) {
	sc, _ := findScenario(o.Scenario)
	if sc.fault == (change{}) && !sc.restart {
		return nil, from, to
	}
	p := sc.profile(o)
	for i := range o.Instances {
		if sc.hits(i, o.Instances) {
			instances = append(instances, replicaName(p, i))
		}
	}
	when := faultCycle
	if sc.restart {
		when = restartCycle
	}
	from = o.Start.Add(time.Duration(when.first * float64(time.Second)))
	return instances, from, from.Add(time.Duration(when.length * float64(time.Second)))
}

func findScenario(name string) (scenario, bool) {
	i := slices.IndexFunc(scenarios, func(sc scenario) bool { return sc.name == name })
	if i < 0 {
		return scenario{}, false
	}
	return scenarios[i], true
}

// hits picks the second replica if there is one, so that the sick one is not first by chance.
func (sc scenario) hits(replica, replicas int) bool {
	return sc.everywhere || replica == min(1, replicas-1)
}

func (sc scenario) fleet(o Options) []*Server {
	p := sc.profile(o)
	launch := p.engine(p)
	var servers []*Server
	for i := range o.Instances {
		s := newServer(o, i, replicaName(p, i), p, launch)
		switch hit := sc.hits(i, o.Instances); {
		case sc.harmless != nil:
			s.episodes = sc.harmless.delayed(stagger(i))
		case hit && sc.restart:
			s.outages = restartCycle
		case hit:
			s.episodes = episodes{{faultCycle, sc.fault}}
		case sc.fromPeers:
			const leastKept = 0.1
			kept := max(leastKept, 1-(sc.fault.rate-1)/float64(o.Instances-1))
			s.episodes = episodes{{faultCycle, change{rate: kept}}}
		}
		servers = append(servers, s)
	}
	return servers
}

// profile keeps the share of each limit that is in use the same at any size and speed.
func (sc scenario) profile(o Options) *profile {
	size, speed := cmp.Or(o.Size, 1), cmp.Or(o.Speed, 1)
	sized := func(n int) int { return int(math.Ceil(size * float64(n))) }

	m := qwen
	m.kvBlocks, m.stepBudget = sized(cmp.Or(sc.kvBlocks, 8000)), sized(m.stepBudget)
	m.perStep /= speed
	m.perRequest /= size * speed
	m.perPrefillToken /= size * speed
	m.perHeldToken /= size * speed

	p := &profile{
		engine: vllm, model: m, ranks: 1, maxRunning: sized(cmp.Or(sc.maxRunning, 192)),
		load: workload{
			rate: 6 * size * speed, prompt: logNormal{160, 0.6}, output: logNormal{140, 0.6},
			prefixShare: 0.95, prefixTokens: 512, drift: 0.3, patience: logNormal{10, 0.3},
		},
	}
	if sc.engine != nil {
		p.engine = sc.engine
	}
	return p
}
