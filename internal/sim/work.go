package sim

const (
	// collectEvery is how often the GPU and container exporters take readings.
	collectEvery = 2.0

	requestBytes       = 600 // headers and JSON around a prompt
	textBytesPerToken  = 4
	eventBytesPerToken = 190 // a streamed token travels in a JSON event of its own
)

// work is what a scheduler has asked of its hardware.
type work struct {
	// Seconds in which any kernel ran, and in which arithmetic or memory was the limit.
	kernels, arithmetic, memory float64

	tokens         float64 // computed, whether prefill or decode
	received, sent float64 // bytes
}

// addStep adds a share of the scheduler's current step. Every step reads the
// weights and the KV cache, but only prefill has enough tokens to fill the pipes.
func (w *work) addStep(s *scheduler, share float64) {
	const launchGap = 0.6e-3 // the GPU waits while the CPU prepares a batch
	m := &s.model
	tokens := float64(s.step.prefillTokens + s.step.decoding*(1+s.draftTokens))
	kernels := s.step.duration - launchGap - m.perRequest*float64(s.step.decoding)/3

	w.kernels += share * kernels
	w.arithmetic += share * min(kernels, m.perPrefillToken*tokens)
	w.memory += share * min(kernels, m.perStep+m.perHeldToken*float64(s.cache.usedTokens()))
	w.tokens += share * tokens
}

// workBy includes the part of the current step that is over by t, since one
// long prefill can be a good part of a collection.
func (s *scheduler) workBy(t float64) work {
	w := s.done
	if len(s.running) > 0 {
		w.addStep(s, 1-(s.step.end-t)/s.step.duration)
	}
	return w
}

// collect returns the work a second since the collection before.
func (s *scheduler) collect(at float64) work {
	before, now := s.collected, s.workBy(at)
	s.collected = now
	return work{
		kernels:    (now.kernels - before.kernels) / collectEvery,
		arithmetic: (now.arithmetic - before.arithmetic) / collectEvery,
		memory:     (now.memory - before.memory) / collectEvery,
		tokens:     (now.tokens - before.tokens) / collectEvery,
		received:   (now.received - before.received) / collectEvery,
		sent:       (now.sent - before.sent) / collectEvery,
	}
}
