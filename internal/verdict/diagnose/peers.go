package diagnose

import (
	"math"
	"slices"
)

// peers are the instances that are up and serve one model in the same way, on the same board.
type peers struct {
	members []*patient
	sorted  map[measure][]float64 // made when first asked for
}

// These stand among the measures for patient.arrivals, and for the time of its newest sample in Unix seconds.
const (
	arrived = measures + iota
	sampledAt
)

func (p *patient) figure(m measure) float64 {
	switch m {
	case arrived:
		return p.arrivals()
	case sampledAt:
		return float64(p.Sampled.Unix())
	}
	return p.now[m]
}

// others is the median of a figure over the patient's peers, without its own. It is NaN if none has one.
func (p *patient) others(m measure) float64 {
	if len(p.peers.members) < 2 {
		return math.NaN()
	}
	values := p.peers.values(m)
	n := len(values)
	own, isAmong := slices.BinarySearch(values, p.figure(m))
	isAmong = isAmong && !p.isHalted()
	if isAmong {
		n--
	}
	if n == 0 {
		return math.NaN()
	}
	skippingOwn := func(i int) float64 {
		if isAmong && i >= own {
			i++
		}
		return values[i]
	}
	return (skippingOwn((n-1)/2) + skippingOwn(n/2)) / 2
}

// isHalted reports whether it hangs or works off a backlog. It then says nothing of what a replica is sent, or how fast one is.
func (p *patient) isHalted() bool { return !p.quiet.since.IsZero() || p.isCatchingUp() }

// values returns the members' known figures, sorted.
func (g *peers) values(m measure) []float64 {
	if values, ok := g.sorted[m]; ok {
		return values
	}
	values := make([]float64, 0, len(g.members))
	for _, member := range g.members {
		if v := member.figure(m); known(v) && !member.isHalted() {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	if g.sorted == nil {
		g.sorted = map[measure][]float64{}
	}
	g.sorted[m] = values
	return values
}

// explainedByPeers keeps the rules that see an instance alone quiet, so that those which compare it can fire first.
func (p *patient) explainedByPeers() bool {
	return (p.peersHaveRoom() && p.awaitsPeers()) || p.lopsided() || slowReplica(p, false) != nil
}

// awaitsPeers reports whether its peers were last read before its queue showed. They may have one by now.
func (p *patient) awaitsPeers() bool {
	queued := p.whileQueued()
	return p.isCoarse() && len(queued) == 1 && p.others(sampledAt) < p.figure(sampledAt)-Tick.Seconds()
}

// outrunsPeers reports whether most of the time that its figures cover is later than its peers' newest samples.
func (p *patient) outrunsPeers() bool {
	return p.isCoarse() && p.figure(sampledAt)-p.others(sampledAt) > p.pace.Seconds()/2
}
