package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/llmtop/llmtop/model"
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
	g := p.peers
	if len(g.members) < 2 {
		return math.NaN()
	}
	if g.sorted[m] == nil {
		values := make([]float64, 0, len(g.members))
		for _, member := range g.members {
			if v := member.figure(m); known(v) {
				values = append(values, v)
			}
		}
		if slices.Sort(values); g.sorted == nil {
			g.sorted = map[measure][]float64{}
		}
		g.sorted[m] = values
	}
	values, n := g.sorted[m], len(g.sorted[m])
	own, isAmong := slices.BinarySearch(values, p.figure(m))
	if isAmong {
		n--
	}
	if n == 0 {
		return math.NaN()
	}
	at := func(i int) float64 {
		if isAmong && i >= own {
			i++
		}
		return values[i]
	}
	return (at((n-1)/2) + at(n/2)) / 2
}

// lopsided reports whether it is sent much more than its peers, which have room.
func (p *patient) lopsided() bool {
	peersIdle := p.others(waiting) < 1 && p.others(running) <= 0.6*p.now[running]
	if own, others := p.arrivals(), p.others(arrived); known(own) && known(others) {
		// Random routing gives counts that differ by about the root of their sum.
		return peersIdle && own >= 2*others && (own-others)*window.Seconds() >= 2*math.Sqrt((own+others)*window.Seconds())
	}
	return peersIdle && p.now[output] >= 2*p.others(output) // it does not count requests
}

func imbalance(p *patient, open bool) *model.Finding {
	// While its backlog drains, it is no longer sent more.
	if !p.queued(open) || !p.lopsided() && (!open || p.others(waiting) >= 1) {
		return nil
	}
	f := p.queueFinding("Gets more than its share")
	if own, others := p.arrivals(), p.others(arrived); known(own) && known(others) {
		f.Detail += fmt.Sprintf(", %s requests/s against its peers' %s", model.PerSecond.Format(own), model.PerSecond.Format(others))
		add(f, "arrivals_per_second", own, model.PerSecond)
		add(f, "peers_arrivals_per_second", others, model.PerSecond)
	} else {
		f.Detail += fmt.Sprintf(", while its peers run %s", model.Count.Format(p.others(running)))
	}
	p.citeOthers(f, running, waiting)
	f.Advice = "Fix the router's policy or its list of replicas; sticky sessions and long-lived connections also do this."
	return f
}

func slowReplica(p *patient, open bool) *model.Finding {
	const enoughGaps = 30
	slower := 1.7
	if open {
		slower = 1.4
	}
	// A long prompt lifts the mean and not the median.
	isSlower := p.now[gaps] >= enoughGaps && p.others(gaps) >= enoughGaps && p.now[itl] >= slower*p.others(itl) &&
		firstKnown(p.now[itlMedian]/p.others(itlMedian), slower) >= slower
	if !isSlower {
		return nil
	}
	// Its batch grows just because it is slow, so a larger one is no excuse unless it also gets more done.
	likeBatch := p.recent.most(running) <= 1.5*p.others(running)+8
	doesMore := !likeBatch && p.now[output] > 1.3*p.others(output) || p.prefillTookOver() || p.prefillFillsSteps() && p.now[computed] > 1.5*p.others(computed)
	longContexts := p.recent.most(kv)/max(p.now[running], 1) > 3*p.others(kv)/max(p.others(running), 1) && p.recent.most(kv) > p.others(kv)+0.1
	if (doesMore || longContexts) && !open {
		return nil
	}
	f := &model.Finding{
		Title:  "Slower than its peers",
		Detail: fmt.Sprintf("ITL %s against %s, with no more load", p.text(itl), model.Seconds.Format(p.others(itl))),
		Advice: "Check its GPUs' clocks, heat and errors, and what else runs on its host; drain it if nothing shows.",
	}
	p.cite(f, itl, running, output)
	p.citeOthers(f, itl, running, output)
	return f
}
