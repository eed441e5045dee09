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

// arrived stands for patient.arrivals among the measures.
const arrived = measures

func (p *patient) figure(m measure) float64 {
	if m == arrived {
		return p.arrivals()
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

// values returns the members' known figures, sorted.
func (g *peers) values(m measure) []float64 {
	if values, ok := g.sorted[m]; ok {
		return values
	}
	values := make([]float64, 0, len(g.members))
	for _, member := range g.members {
		if v := member.figure(m); known(v) {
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
func (p *patient) explainedByPeers() bool { return p.lopsided() || slowReplica(p, false) != nil }
