package sim

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
)

// A scenario is a fleet of alike replicas with headroom, and one recurring cause of trouble.
type scenario struct {
	name string // if it has a fault, the id of the finding that this should raise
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
		{cycle: cycle{first: 20, period: 47, length: 2}, change: change{rate: 6}},
		{cycle: cycle{first: 40, period: 130, length: 10}, change: change{oneLongPrompt: true}},
		{cycle: cycle{first: 85, period: 130, length: 10}, change: change{oneLongOutput: true}},
		{cycle: cycle{first: 95, period: 130, length: 25}, change: change{rate: 1e-6}},
	}},
	{name: findingid.Down, fault: change{unreachable: true}},
	{name: findingid.Restarted, restart: true},
	{name: findingid.Stalled, fault: change{frozen: true}},
	{name: findingid.KVExhausted, kvBlocks: 3200, fault: longContexts, everywhere: true},
	{name: findingid.ConcurrencyLimit, maxRunning: 56, fault: change{rate: 3.5}, everywhere: true},
	{name: findingid.PrefillBound, kvBlocks: 24000, fault: change{prompt: 30, output: 0.25}, everywhere: true},
	{name: findingid.PrefixCacheDrop, fault: change{uniquePrefixes: true}},
	{name: findingid.Imbalance, maxRunning: 48, fault: change{rate: 2.8}, fromPeers: true},
	{name: findingid.SlowReplica, fault: change{stepTime: 2.5}},
	// The KV cache is what runs out, but Furnace's page has no figure for it.
	{name: findingid.Overloaded, engine: furnace, kvBlocks: 3200, fault: longContexts, everywhere: true},
	{name: findingid.Errors, fault: change{errorShare: 0.3}},
	{name: findingid.GPUThrottled, fault: change{poorCooling: true}},
	{name: findingid.GPUFault, fault: change{badMemory: true}},
	{name: findingid.SLOMissed, fault: change{intake: 3}, objective: "ttft=2.5s@95%"},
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
		hit := sc.hits(i, o.Instances)
		switch {
		case sc.harmless != nil:
			s.episodes = sc.harmless.delayed(stagger(i))
		case hit && sc.restart:
			s.outages = restartCycle
		case hit:
			s.episodes = episodes{{cycle: faultCycle, change: sc.fault}}
		case sc.fromPeers:
			const leastKept = 0.1
			kept := max(leastKept, 1-(sc.fault.rate-1)/float64(o.Instances-1))
			s.episodes = episodes{{cycle: faultCycle, change: change{rate: kept}}}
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
	m.kvBlocks = sized(cmp.Or(sc.kvBlocks, 8000))
	m.stepBudget = sized(m.stepBudget)
	m.perStep /= speed
	m.perRequest /= size * speed
	m.perPrefillToken /= size * speed
	m.perHeldToken /= size * speed

	p := &profile{
		engine: vllm, model: m, ranks: 1, maxRunning: sized(cmp.Or(sc.maxRunning, 192)),
		load: workload{
			rate:         6 * size * speed,
			prompt:       logNormal{median: 160, sigma: 0.6},
			output:       logNormal{median: 140, sigma: 0.6},
			prefixShare:  0.95,
			prefixTokens: 512,
			drift:        0.3,
			patience:     logNormal{median: 10, sigma: 0.3},
		},
	}
	if sc.engine != nil {
		p.engine = sc.engine
	}
	return p
}
