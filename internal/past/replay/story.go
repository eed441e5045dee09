package replay

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// story makes one account of the findings, for replay, reports and clips alike.
//
// The rules are applied to the samples anew wherever they can judge as they would have live. They cannot where samples
// are thinned, nor until they have seen enough of the past. For those times the episodes that were recorded stand in.
type story struct {
	player   *Player
	begins   time.Time
	doubts   stretches // in which the rules lacked something
	thinned  stretches
	recorded []model.Episode // those that fired by the latest question, and had not ended before it begins
	listed   int             // how many of the source's have been looked at

	open, closed []model.Episode // as the rules found them
	examined     time.Time
}

// stretches are in order, and do not overlap.
type stretches []model.Stretch

func (all stretches) with(from, to time.Time) stretches {
	if n := len(all); n > 0 && !from.After(all[n-1].To) {
		all[n-1].To = later(all[n-1].To, to)
		return all
	}
	return append(all, model.Stretch{From: from, To: to})
}

func (all stretches) hold(at time.Time) bool {
	i := sort.Search(len(all), func(i int) bool { return all[i].To.After(at) })
	return i < len(all) && !at.Before(all[i].From)
}

func (p *Player) newStory(r reach) story {
	first, _ := p.source.Span()
	sureFrom := r.detailFrom.Add(diagnose.Memory)
	switch {
	case p.source.LeadsIn():
		sureFrom = later(sureFrom, first.Add(diagnose.Memory))
	case r.detailFrom.Before(first):
		sureFrom = first
	}
	return story{player: p, begins: r.from, doubts: stretches{{To: sureFrom}}}
}

// follow is told of every sample that the rules are given.
func (s *story) follow(o diagnose.Observation) {
	if s.player.isThinned(o.Sample) {
		s.thinned = s.thinned.with(o.Start, o.End.Add(time.Minute))
		s.doubts = s.doubts.with(o.Start, o.End.Add(diagnose.Memory))
	}
	if e := o.Examination; e != nil {
		s.open, s.examined = e.Open, o.End
		s.closed = append(s.closed, e.Closed...)
	}
}

// isThinned also knows the samples that thinning keeps whole, by the interval of a minute that it gives them.
func (p *Player) isThinned(sample model.Sample) bool {
	return sample.Scrapes > 1 || (sample.Interval >= time.Minute && p.source.IntervalAt(sample.End) < time.Minute)
}

// interrupt has the rules start afresh after a break, as the recorder did, and with its checks.
func (s *story) interrupt(store *diagnose.Store, pause record.Pause) {
	for _, e := range store.Interrupt(model.Stretch{From: pause.From, To: pause.To}) {
		e.CutShort = true
		s.closed = append(s.closed, e)
	}
	s.open = nil
	store.SetChecks(s.player.checksAt(pause.To))
	last := &s.doubts[len(s.doubts)-1]
	last.To = earlier(last.To, pause.To)
	// The windows of the figures reach back across a short break, to samples that the new run never had.
	if pause.To.Sub(pause.From) < diagnose.Memory {
		s.doubts = s.doubts.with(pause.To, pause.To.Add(diagnose.Memory))
	}
}

func (s *story) forgetRecorded() { s.recorded, s.listed = nil, 0 }

// recordedBy returns the recorded episodes that had fired by a time, and that the checks in force would find too.
func (s *story) recordedBy(at time.Time) []model.Episode {
	all := s.player.source.Episodes()
	for ; s.listed < len(all) && !all[s.listed].Fired.After(at); s.listed++ {
		e := all[s.listed]
		if !endOf(e).Before(s.begins) && s.player.wouldFind(e.ID, e.Fired) {
			s.recorded = append(s.recorded, e)
		}
	}
	return s.recorded
}

// recordedOpenAt returns a new list of those that are open at a time.
func (s *story) recordedOpenAt(at time.Time) (open []model.Episode) {
	for _, e := range s.recordedBy(at) {
		if e.IsOpenAt(at) {
			open = append(open, e)
		}
	}
	return open
}

// doubtsStart reports whether the rules could not judge a finding when it began.
// They never can one about capacity: the recorder had learned from more of the past than is loaded.
func (s *story) doubtsStart(f model.Finding) bool {
	return s.doubts.hold(f.Since) || findingid.IsOfCapacity(f.ID)
}

// standsIn reports whether a recorded episode began or fired at a time that the rules could not judge.
func (s *story) standsIn(recorded model.Episode) bool {
	return s.doubtsStart(recorded.Finding) || s.doubts.hold(recorded.Fired)
}

// isOverruled reports whether a finding of the rules counts only if it was recorded too:
// it began while they could not judge, and the recorder looked for it.
func (s *story) isOverruled(f model.Finding, at time.Time) bool {
	if !s.doubtsStart(f) || !s.player.wouldFind(f.ID, at) {
		return false
	}
	// The first release recorded less, by rules that have since changed. It knows better only where the detail is gone.
	return s.player.source.ListsEpisodes(at) || (diagnose.HasEvents(f.ID) && s.thinned.hold(at))
}

// findingsAt completes what the rules find at a time.
func (s *story) findingsAt(at time.Time, found []model.Finding) (all []model.Finding) {
	if s.player.known().isInGap(at) {
		return nil
	}
	recorded := s.recordedOpenAt(at)
	for _, f := range found {
		i := slices.IndexFunc(recorded, func(e model.Episode) bool { return diagnose.SameSubject(e.Finding, f) })
		if i < 0 {
			if !s.isOverruled(f, at) {
				all = append(all, f)
			}
			continue
		}
		if s.standsIn(recorded[i]) || s.doubts.hold(f.Since) {
			f = diagnose.Redate(f, recorded[i].Since)
		}
		all = append(all, f)
		recorded = slices.Delete(recorded, i, i+1)
	}
	for _, e := range recorded {
		if s.standsIn(e) {
			all = append(all, e.Finding)
		}
	}
	return all
}

// silencesAt returns those that only the recording knows in full.
func (s *story) silencesAt(at time.Time) []model.Silence {
	isJudgedAnew := func(e model.Episode) bool { return !s.standsIn(e) }
	return diagnose.Silences(slices.DeleteFunc(slices.Clone(s.recordedBy(at)), isJudgedAnew), at)
}

// episodes returns those that were open at some time of a range, in the order in which they fired.
// The rules have been given the samples up to fed.
func (s *story) episodes(from, to, fed time.Time) (all []model.Episode) {
	recorded := slices.Clone(s.recordedBy(fed))
	taken := make([]bool, len(recorded))
	for _, e := range slices.Concat(s.closed, s.open) {
		lastSeen := earlier(endOf(e), fed)
		isReplaced := false
		for i := range recorded {
			if overlap(recorded[i], e) && (s.standsIn(recorded[i]) || s.doubts.hold(e.Since)) {
				taken[i], isReplaced = true, true
				if !isComplete(recorded[i]) && !s.thinned.hold(lastSeen) {
					recorded[i] = completed(recorded[i], e)
				}
			}
		}
		if !isReplaced && !s.isOverruled(e.Finding, lastSeen) {
			all = append(all, s.withRecordedEnd(e, fed))
		}
	}
	for i, e := range recorded {
		if taken[i] || s.standsIn(e) {
			all = append(all, e)
		}
	}
	all = slices.DeleteFunc(all, func(e model.Episode) bool { return e.Fired.After(to) || (e.Fired.Before(from) && !e.IsOpenAt(from)) })
	slices.SortStableFunc(all, func(a, b model.Episode) int { return a.Fired.Compare(b.Fired) })
	return all
}

// completed gives an episode of the first release the worst that the rules saw of it.
func completed(recorded, found model.Episode) model.Episode {
	recorded.Finding = diagnose.Redate(found.Finding, recorded.Since)
	return recorded
}

// isComplete is false for an episode of the first release's recordings, which tells only how it read as it fired.
func isComplete(recorded model.Episode) bool { return len(recorded.Evidence) > 0 }

// recordedTwin returns the recorded episode that goes with one which the rules hold open.
func (s *story) recordedTwin(e model.Episode, fed time.Time) (model.Episode, bool) {
	for _, recorded := range s.recordedOpenAt(fed) {
		if diagnose.SameSubject(recorded.Finding, e.Finding) {
			return recorded, true
		}
	}
	return model.Episode{}, false
}

// withRecordedEnd finishes an episode that the rules were not played to the end of.
func (s *story) withRecordedEnd(e model.Episode, fed time.Time) model.Episode {
	recorded, ok := s.recordedTwin(e, fed)
	if !ok || !e.Until.IsZero() {
		return e
	}
	e.Until, e.CutShort = recorded.Until, recorded.CutShort
	if isComplete(recorded) {
		recorded.Since = e.Since
		e.Finding = recorded.Finding
	}
	return e
}

func overlap(recorded, found model.Episode) bool {
	inTime := recorded.Fired.Before(endOf(found)) && found.Fired.Before(endOf(recorded))
	return inTime && diagnose.SameSubject(recorded.Finding, found.Finding)
}

func endOf(e model.Episode) time.Time { return cmp.Or(e.Until, endOfTime) }
