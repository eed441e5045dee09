package diagnose

import (
	"fmt"
	"time"

	"github.com/llmtop/llmtop/model"
)

// A hung engine's gauges stand still, at 0 if it was idle. Its HTTP server goes on accepting requests, with a socket for each.

// unseen is a stretch in which open files rise while the engine reports no more requests.
type unseen struct {
	since    time.Time // of the last reading before the rise
	base     float64   // its spare files then
	count    float64   // spare files above the base
	rises    int       // readings with a new peak of them
	peak     float64
	lastRise time.Time
}

const (
	fewestUnseen = 5
	// One rise may be a client that opens its pool of connections.
	fewestRises       = 3
	fewestCoarseRises = 2
)

// noteUnseen is called with each new reading.
func (p *patient) noteUnseen() {
	spare, u := p.now[spareFiles], &p.unseen
	if len(p.recent) < 2 || !known(spare) {
		*u = unseen{since: p.Sampled, base: spare}
		return
	}
	before := p.recent[len(p.recent)-2]
	// The readings of a stall's first window still hold tokens, but fewer each time.
	hasWorked := p.now[tokens] > 0 && (p.isCoarse() || p.now[tokens] >= before.figures[tokens])
	if hasWorked || (p.now[input] > 0 && p.now[tokens] == 0) {
		*u = unseen{since: before.sampled, base: before.figures[spareFiles]}
	}
	// Idle connections that came long ago, and have stayed, are no part of it.
	hasSettled := u.rises < fewestCoarseRises && p.Sampled.Sub(u.lastRise) > max(longestPrefill, 3*p.pace)
	if u.rises > 0 && hasSettled {
		*u = unseen{since: before.sampled, base: before.figures[spareFiles]}
	}
	u.count = firstKnown(spare-u.base, 0)
	switch {
	case u.count <= 0 && p.isCatchingUp(): // a stall that has been told keeps its start
		u.base = spare
	case u.count <= 0:
		*u = unseen{since: p.Sampled, base: spare}
	case u.count > u.peak:
		u.rises++
		u.peak, u.lastRise = u.count, p.Sampled
	}
}

// takesNoRequests looks for an engine that is sent requests, and never starts on them. A drained replica is sent none.
func (p *patient) takesNoRequests(open bool) *model.Finding {
	if !p.makesNoTokens() {
		return p.hungBetweenScrapes()
	}
	// Its own gauges tell the rest, and whether a long prompt would explain it.
	if p.now.requests() > 0 || p.now[ended] > 0 {
		return nil
	}
	unseen := p.unseen.count
	holdsThem := open || p.filesChurn()
	if holdsThem {
		unseen = max(unseen, firstKnown(p.filesBeyondPeers(), 0))
	}
	if unseen < fewestUnseen || (!holdsThem && !p.filesKeepRising()) {
		return nil
	}
	f := p.noProgress(p.unseen.since, fmt.Sprintf("no token for %s, while about %.0f requests wait to reach the engine",
		ageText(p.Sampled.Sub(p.unseen.since)), unseen))
	if !p.peersWork() {
		f.Detail += "; idle connections would look the same"
		f.Severity, f.Advice = warning, probeAdvice
	}
	p.cite(f, running, files)
	p.citeOthers(f, output, files)
	return f
}

func (p *patient) peersWork() bool { return p.others(output) > 0 }

func (p *patient) filesKeepRising() bool {
	u := p.unseen
	if !u.lastRise.Equal(p.Sampled) {
		return false
	}
	if !p.isCoarse() {
		return u.rises >= fewestRises && p.Sampled.Sub(u.since) >= window-Tick
	}
	getsItsShare := p.peersWork() && u.count >= p.others(started)/2
	return u.rises >= fewestCoarseRises || getsItsShare
}

// hungBetweenScrapes looks for a hang that began since the last scrape. Where they are far apart, it may be over by the next.
// The requests that have not reached the engine must be a window's worth, and be those that are missing from its work.
func (p *patient) hungBetweenScrapes() *model.Finding {
	if !p.isCoarse() || len(p.recent) < 2 {
		return nil
	}
	before, unseen := p.recent[len(p.recent)-2].figures, p.unseen.count
	opened := min(unseen, p.now[files]-before[files])
	share := opened / (opened + p.now[started])
	lost := time.Duration(firstKnown(share, 0) * float64(p.gap()))
	workFell := p.now[output] <= (1-share/2)*before[output]
	if opened < fewestUnseen || lost < window || !workFell || p.mayBeIdleConnections(opened) {
		return nil
	}
	detail := fmt.Sprintf("about %.0f requests have waited for %s to reach the engine", opened, ageText(lost))
	f := p.noProgress(p.Sampled.Add(-lost), detail)
	f.Title, f.Severity, f.Advice = "Probably no progress", warning, probeAdvice
	p.cite(f, running, files, output)
	return f
}

// mayBeIdleConnections reports whether a burst may have left so many behind:
// it is over, its peers have them too, or it has had them before.
func (p *patient) mayBeIdleConnections(count float64) bool {
	calm := p.calm()
	hasHadThem := len(calm) > 0 && calm.most(spareFiles)-calm.least(spareFiles) >= count/2
	return p.now[running] == 0 || p.filesBeyondPeers() < count/2 || hasHadThem
}

func (p *patient) filesBeyondPeers() float64 { return p.now[spareFiles] - p.others(spareFiles) }

// filesChurn is for a late start. Once clients time out as fast as they come, the files rise no more, but stay far above its peers'.
func (p *patient) filesChurn() bool {
	rs := p.last(window - Tick)
	if rs == nil || p.isCoarse() || !p.peersWork() {
		return false
	}
	var opened, times float64
	for i := 1; i < len(rs); i++ {
		if rise := rs[i].figures[spareFiles] - rs[i-1].figures[spareFiles]; rise > 0 {
			opened += rise
			times++
		}
	}
	varies := rs.most(spareFiles)-rs.least(spareFiles) >= fewestClients
	return times >= 2 && opened >= fewestClients && varies && p.filesBeyondPeers() >= 2*fewestUnseen
}
