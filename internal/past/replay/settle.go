package replay

import (
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

const (
	// To find where a finding began, so many samples are read at most.
	mostLookBack = 3 * quickSamples
	// A sign that shows within this time of a stretch's start may have begun before it.
	blindSpan = 2 * time.Minute
)

// settledStretch loads a stretch up to a time. It goes back to before whatever is going on then,
// so that jumping there finds what playing up to there finds. Where that is too far, the recorded episodes stand in.
func (p *Player) settledStretch(r reach, at time.Time, target string) *stretch {
	for {
		s := p.newStretch(r, target)
		s.advance(at)
		r = s.reachToSettle(at)
		if s.covers(r) {
			return s
		}
		s.stop()
	}
}

// reachToSettle returns the stretch's own reach, extended as far as its findings need and the cost allows.
func (s *stretch) reachToSettle(at time.Time) reach {
	p, r := s.player, s.reach
	runStart := p.runStart(at)
	if s.detailFrom.Before(runStart) || p.known().isInGap(at) {
		return r
	}
	extendDetail := func(to time.Time) (affordable bool) {
		to = later(to, runStart.Add(-time.Millisecond))
		if p.source.Cost(to, at, mostLookBack) >= mostLookBack {
			return false
		}
		r = reach{from: earlier(r.from, to), detailFrom: earlier(r.detailFrom, to)}
		return true
	}
	recorded := s.recordedOpenAt(at)
	for _, e := range recorded {
		// The rules could not judge one that began in thinned samples, however far back they went.
		if s.standsIn(e) && p.source.HasDetailAt(e.Since) {
			extendDetail(e.Since.Add(-diagnose.Memory))
		}
	}
	twiceAsFar := at.Add(-2 * at.Sub(s.from))
	for _, sign := range s.store.Signs() {
		isRecorded := slices.ContainsFunc(recorded, func(e model.Episode) bool { return diagnose.SameSubject(e.Finding, sign.Finding) })
		switch {
		case isRecorded, sign.FirstSeen.After(s.detailFrom.Add(blindSpan)):
		case sign.FirstSeen.After(s.from.Add(blindSpan)): // its start shows in the thinned samples
			extendDetail(sign.FirstSeen.Add(-diagnose.Memory))
		case extendDetail(twiceAsFar):
		case s.from.After(runStart) && p.canReadThinned(twiceAsFar, at):
			r.from = earlier(r.from, twiceAsFar)
		}
	}
	return r
}

func (p *Player) canReadThinned(from, to time.Time) bool {
	return p.source.TargetsAt(to)*int(to.Sub(from)/time.Minute) < mostLookBack
}
