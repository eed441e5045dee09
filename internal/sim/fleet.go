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
}

// NewFleet returns the servers of a fleet. A server's behaviour depends on the
// seed and its index, so a bigger fleet begins with the servers of a smaller one.
func NewFleet(o Options) []*Server {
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
		// Multiples of the golden ratio spread evenly, so the copies of a
		// profile do not all get into trouble at once.
		_, shift := math.Modf(float64(round) * math.Phi)
		servers = append(servers, &Server{
			name:    p.model.family + "-" + strconv.Itoa(named[p.model.family]),
			start:   o.Start,
			seed:    o.Seed,
			index:   i,
			profile: p,
			launch:  launchers[kind],
			surges:  p.surges.delayed(shift),
			outages: p.outages.delayed(shift),
			cards:   newCards(p, i),
			pod:     podReading{at: -warmUp},
		})
		named[p.model.family]++
	}
	return servers
}
