// Package sim simulates a fleet of LLM servers. Each runs a seeded model of
// continuous batching and reports it in its engine's own wire format. The
// machines that they run on report the GPUs and hosts that this load keeps busy.
//
// Inside the package, a time is a number of seconds since Options.Start.
package sim

import (
	"math"
	"strconv"
	"time"
)

// Options describes a fleet.
type Options struct {
	Instances int
	Seed      uint64
	// Start is when the servers' clocks begin. They are already under load then.
	Start time.Time

	// Scenario is one of Scenarios. Any other name gives the default, mixed fleet.
	Scenario string
	// OneStory leaves out the default fleet's first restart, so that the demo opens on one trouble alone.
	OneStory bool
	// Size multiplies a scenario's limits, KV blocks, hardware and load. 0 means 1.
	Size float64
	// Speed divides a scenario's step times and multiplies its load. 0 means 1.
	Speed float64
}

// NewFleet returns the servers of a fleet. A server's behaviour depends on the
// seed and its index, so a bigger fleet begins with the servers of a smaller one.
func NewFleet(o Options) []*Server {
	if sc, found := findScenario(o.Scenario); found {
		return sc.fleet(o)
	}
	profiles := defaultProfiles()
	launchers := make([]launcher, len(profiles))
	for i, p := range profiles {
		launchers[i] = p.engine(p)
	}

	var servers []*Server
	named := map[string]int{}
	for i := range o.Instances {
		round, kind := i/len(profiles), i%len(profiles)
		p := profiles[kind]
		shift := stagger(round)
		s := newServer(o, i, replicaName(p, named[p.model.family]), p, launchers[kind])
		s.episodes = p.episodes.delayed(shift)
		s.outages = p.outages.delayed(shift)
		if o.OneStory {
			s.outages = s.outages.delayed(1)
		}
		servers = append(servers, s)
		named[p.model.family]++
	}
	return servers
}

// stagger is a fraction of a period. Multiples of the golden ratio spread
// evenly, so the copies of a profile do not all get into trouble at once.
func stagger(n int) float64 {
	_, fraction := math.Modf(float64(n) * math.Phi)
	return fraction
}

func replicaName(p *profile, replica int) string { return p.model.family + "-" + strconv.Itoa(replica) }

func newServer(o Options, index int, name string, p *profile, launch launcher) *Server {
	return &Server{
		name:    name,
		start:   o.Start,
		seed:    o.Seed,
		index:   index,
		profile: p,
		launch:  launch,
		cards:   newCards(p, index),
		pod:     podReading{at: -warmUp},
	}
}
