package diagnose

import (
	"fmt"
	"math"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var imbalanceRule = rule{
	id:          findingid.Imbalance,
	severity:    warning,
	clearsAfter: 10 * time.Second,
	replaces:    queueCausesAnd(),
	worstBy:     longestQueue,
	detect:      imbalance,
}

const (
	lopsidedTraffic = 2   // times its peers'
	roomyPeerBatch  = 0.6 // of its own
)

// lopsided reports whether it is sent much more than its peers, which have room.
func (p *patient) lopsided() bool {
	peersHaveRoom := p.others(waiting) < 1 && p.others(running) <= roomyPeerBatch*p.now[running]
	if !peersHaveRoom {
		return false
	}
	own, others := p.arrivals(), p.others(arrived)
	if !known(own) || !known(others) { // the engine does not count requests
		return p.now[output] >= lopsidedTraffic*p.others(output)
	}
	// Random routing gives counts that differ by about the root of their sum.
	beyondChance := (own-others)*window.Seconds() >= 2*math.Sqrt((own+others)*window.Seconds())
	return own >= lopsidedTraffic*others && beyondChance
}

func imbalance(p *patient, open bool) *model.Finding {
	if !p.queued(open) {
		return nil
	}
	// While its backlog drains it is no longer sent more, and the finding stays open.
	stillBehind := open && firstKnown(p.others(waiting), 0) < 1
	if !stillBehind && !p.lopsided() {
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
