package sim

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

const (
	maxDraftTokens  = 4
	draftAcceptance = 0.68 // of a draft token, once those before it are accepted
	draftCost       = 0.04 // of one pass of the draft model, as a share of perStep
	stepJitter      = 0.1
)

// A recorder is told what a scheduler does. Each engine has its own, since
// engines count different things at different moments.
type recorder interface {
	scheduled(r *request) // for the first time
	firstToken(r *request)
	// decoded reports requests that each got output gap seconds after their last.
	decoded(gap float64, requests, tokens int)
	preempted(r *request)
	finished(r *request, at float64)
	stepped(s *scheduler)
}

// A step is one forward pass over the batch.
type step struct {
	duration, end float64
	decoding      int // requests
	prefillTokens int
	accepted      [maxDraftTokens]int // draft tokens, by position
}

// A scheduler batches requests continuously, first come first served.
type scheduler struct {
	*profile
	recorder recorder
	rng      *rand.Rand
	episodes episodes
	traffic  traffic
	cache    kvCache

	waiting, running []request // oldest first
	step             step      // in progress whenever running is not empty

	done      work // by the steps that have ended
	collected work // at the last collection
}

// nextEvent is when the current step ends or, if idle, a request arrives.
func (s *scheduler) nextEvent() float64 {
	if len(s.running) > 0 {
		return s.step.end
	}
	return s.traffic.next.arrived
}

// handleEvent moves the scheduler on to nextEvent.
func (s *scheduler) handleEvent() {
	now := s.nextEvent()
	if len(s.running) > 0 {
		s.completeStep()
	}
	for s.traffic.next.arrived <= now {
		s.done.received += requestBytes + textBytesPerToken*float64(s.traffic.next.prompt)
		s.waiting = append(s.waiting, s.traffic.take())
	}
	s.dropImpatient(now)
	s.planStep(now)
}

func (s *scheduler) dropImpatient(now float64) {
	for i := len(s.waiting) - 1; i >= 0; i-- {
		if r := &s.waiting[i]; !r.admitted && r.givesUp < now {
			r.reason = finishCancelled
			s.recorder.finished(r, now)
			s.waiting = slices.Delete(s.waiting, i, i+1)
		}
	}
}

// planStep serves running requests first and admits more with the budget left.
func (s *scheduler) planStep(now float64) {
	s.step = step{}
	wereRunning := len(s.running)
	for i := 0; i < len(s.running); i++ {
		r := &s.running[i]
		hasRoom := r.length()+s.draftTokens <= r.heldTokens
		switch {
		case r.toPrefill > 0:
			s.planChunk(r)
		case hasRoom || s.makeRoom(i):
			s.step.decoding++
		}
	}
	// Admitting straight after a preemption would only cause another.
	if len(s.running) == wereRunning {
		s.admit(now)
	}
	c, remaining := s.episodes.at(now)
	s.step.duration = s.stepTime() * cmp.Or(c.stepTime, 1)
	if c.frozen {
		s.step.duration += remaining
	}
	s.step.end = now + s.step.duration
}

func (s *scheduler) budgetLeft() int {
	return s.model.stepBudget - s.step.prefillTokens - s.step.decoding*(1+s.draftTokens)
}

func (s *scheduler) planChunk(r *request) {
	r.chunk = max(0, min(r.toPrefill, s.budgetLeft()))
	s.step.prefillTokens += r.chunk
}

// makeRoom finds a block for running[i] by preempting the newest requests. It
// reports false if running[i] itself had to go.
func (s *scheduler) makeRoom(i int) bool {
	for !s.cache.grow(&s.running[i]) {
		last := len(s.running) - 1
		victim := &s.running[last]
		s.cache.release(victim)
		s.recorder.preempted(victim)
		s.waiting = slices.Insert(s.waiting, 0, *victim)
		s.running = s.running[:last]
		if last == i {
			return false
		}
	}
	return true
}

func (s *scheduler) admit(now float64) {
	for len(s.waiting) > 0 && len(s.running) < s.maxRunning && s.budgetLeft() > 0 {
		r := &s.waiting[0]
		cached, ok := s.cache.admit(r)
		if !ok {
			return
		}
		// A preempted request computes its earlier output again too.
		r.toPrefill = r.length() - cached
		if !r.admitted {
			r.admitted = true
			r.scheduled = now
			r.cachedTokens = cached
			s.recorder.scheduled(r)
		}
		s.planChunk(r)
		s.running = append(s.running, *r)
		s.waiting = slices.Delete(s.waiting, 0, 1)
	}
}

func (s *scheduler) stepTime() float64 {
	m := &s.model
	seconds := m.perStep*(1+draftCost*float64(s.draftTokens)) +
		m.perRequest*float64(s.step.decoding) +
		m.perPrefillToken*float64(s.step.prefillTokens+s.step.decoding*s.draftTokens) +
		m.perHeldToken*float64(s.cache.usedTokens())
	return seconds * (1 + stepJitter*s.rng.Float64())
}

func (s *scheduler) completeStep() {
	now := s.step.end
	tokens := 0
	s.done.addStep(s, 1)
	for i := 0; i < len(s.running); i++ {
		r := &s.running[i]
		if r.toPrefill > 0 {
			s.completeChunk(r)
		} else {
			n := 1 + s.acceptDrafts(r)
			r.generated += n
			r.lastToken = now
			tokens += n
		}
		if r.generated == r.output {
			s.cache.release(r)
			s.recorder.finished(r, now)
			s.running = slices.Delete(s.running, i, i+1)
			i--
		}
	}
	s.done.sent += eventBytesPerToken * float64(tokens)
	s.recorder.decoded(s.step.duration, s.step.decoding, tokens)
	s.recorder.stepped(s)
}

// completeChunk yields a token if the chunk was the last of its prefill.
func (s *scheduler) completeChunk(r *request) {
	r.toPrefill -= r.chunk
	if r.toPrefill > 0 {
		return
	}
	now := s.step.end
	r.generated++
	if r.generated == 1 {
		r.firstToken = now
		s.recorder.firstToken(r)
	} else {
		s.recorder.decoded(now-r.lastToken, 1, 1)
	}
	r.lastToken = now
}

func (s *scheduler) acceptDrafts(r *request) int {
	limit := min(s.draftTokens, r.output-r.generated-1)
	n := 0
	for n < limit && s.rng.Float64() < draftAcceptance {
		s.step.accepted[n]++
		n++
	}
	return n
}
