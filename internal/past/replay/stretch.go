package replay

import (
	"iter"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// stretch is a store that holds part of a recording, and that can be fed onward.
type stretch struct {
	source           *record.Source
	store            *diagnose.Store
	from, detailFrom time.Time // it holds thinned samples after the first, and all after the second
	until            time.Time
	fed              time.Time // the end of the last sample that it took in
	opened           string    // the target whose raw series it keeps

	next    func() (model.Sample, bool)
	endNext func()
	ahead   *model.Sample // read, and later than until
}

var endOfTime = time.UnixMilli(1 << 50)

func (p *Player) newStretch(from, detailFrom time.Time, target string) *stretch {
	// Thinned samples end on the minute. The minute more lets a user step back some way without another load.
	start := func(t time.Time) time.Time { return t.Truncate(time.Minute).Add(-time.Minute - time.Millisecond) }
	store := diagnose.New(model.NewStore(p.catalog, p.budget/mostStretches), p.catalog, p.checks)
	s := &stretch{source: p.source, store: store, from: start(from), detailFrom: start(detailFrom), opened: target}
	s.until, s.fed = s.detailFrom, s.detailFrom
	s.store.Expect(p.source.Targets())
	s.store.Page(target, from)
	p.recall(s.store.Store, s.from)
	if s.from.Before(s.detailFrom) {
		for sample := range p.source.Samples(s.from, s.detailFrom, true) {
			s.store.Add(sample)
		}
	}
	return s
}

// advance takes in the samples that had ended by a time.
func (s *stretch) advance(to time.Time) {
	if s.next == nil {
		s.next, s.endNext = iter.Pull(s.source.Samples(s.fed.Add(-time.Millisecond), endOfTime, false)) // the store ignores what it has had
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
		s.store.Add(*s.ahead)
		s.fed, s.ahead = s.ahead.End, nil
	}
	if to.After(s.until) {
		s.until = to
	}
}

// holdsRaw reports whether the stretch has, or will have once it is fed that far, a target's page of that time.
func (s *stretch) holdsRaw(target string, at time.Time) bool {
	return s.opened == target && (!at.Before(s.until) || !s.store.Page(target, at).Sampled.IsZero())
}

func (s *stretch) stop() {
	if s.next != nil {
		s.endNext()
	}
	s.next, s.ahead = nil, nil
}
