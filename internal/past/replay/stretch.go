package replay

import (
	"iter"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// reach is how far back a stretch goes. It holds thinned samples after from, and all after detailFrom.
type reach struct{ from, detailFrom time.Time }

func (r reach) covers(need reach) bool {
	return !r.from.After(need.from) && !r.detailFrom.After(need.detailFrom)
}

// stretch is a store that holds part of a recording, and that can be fed onward.
type stretch struct {
	reach
	story
	store  *diagnose.Store
	until  time.Time
	fed    time.Time // the end of the last sample that it took in
	opened string    // the target whose raw series it keeps

	onObservation func(diagnose.Observation) // may be nil

	next    func() (model.Sample, bool)
	endNext func()
	ahead   *model.Sample // read, and later than until
}

var endOfTime = time.UnixMilli(1 << 50)

func (p *Player) newStretch(r reach, target string) *stretch {
	// Thinned samples end on the minute. The minute more lets a user step back some way without another load.
	start := func(t time.Time) time.Time { return t.Truncate(time.Minute).Add(-time.Minute) }
	r = reach{from: start(r.from), detailFrom: start(r.detailFrom)}
	store := model.NewStore(p.catalog, p.budget/mostStretches)
	s := &stretch{
		reach:  r,
		story:  p.newStory(r),
		store:  diagnose.New(store, p.catalog, diagnose.Options{Checks: p.checksAt(r.from)}),
		until:  r.detailFrom,
		fed:    r.from,
		opened: target,
	}
	p.startAt(store, r.from, r.detailFrom.Add(2*diagnose.Memory), true)
	if target != "" {
		store.Expect([]model.Target{{ID: target}})
		store.Page(target, r.from) // from here on it keeps that target's raw series
	}
	for sample := range p.samples(r.from, r.detailFrom, true) {
		s.take(sample)
	}
	s.fed = r.detailFrom
	return s
}

func (s *stretch) take(sample model.Sample) {
	for _, pause := range endingAfter(s.player.known().breaks, s.fed) {
		if sample.End.Before(pause.To) {
			break
		}
		s.interrupt(s.store, pause)
	}
	o := s.store.Observe(sample)
	s.follow(o)
	s.fed = sample.End
	if s.onObservation != nil {
		s.onObservation(o)
	}
}

// advance takes in the samples that had ended by a time.
func (s *stretch) advance(to time.Time) {
	if s.next == nil {
		// Others may have ended in the same millisecond as the last. The store ignores what it has had.
		s.next, s.endNext = iter.Pull(s.player.samples(s.fed.Add(-time.Millisecond), endOfTime, false))
	}
	for {
		if s.ahead == nil {
			sample, ok := s.next()
			if !ok {
				break
			}
			s.ahead = &sample
		}
		if s.ahead.End.UnixMilli() > to.UnixMilli() {
			break
		}
		s.take(*s.ahead)
		s.ahead = nil
	}
	s.until = later(s.until, to)
}

// holdsRaw reports whether the stretch has, or will have once it is fed that far, a target's page of that time.
func (s *stretch) holdsRaw(target string, at time.Time) bool {
	return s.opened == target && (!at.Before(s.until) || !s.store.Page(target, at).Sampled.IsZero())
}

// stop lets go of the recording. The next advance reads on from it as it then is.
func (s *stretch) stop() {
	if s.next != nil {
		s.endNext()
	}
	s.next, s.ahead = nil, nil
	s.forgetRecorded()
}
