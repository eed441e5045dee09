package sim

import (
	"fmt"
	"net/http"
	"slices"
)

var llamaCppHeader = []string{"llama.cpp"}

// llamaCppServer is llama-server as it was between builds 9276 and 10405.
type llamaCppServer struct {
	*process
	page  *layout[*llamaCppServer]
	slots []slot

	promptTokens, promptSeconds float64
	outputTokens, outputSeconds float64
	steps, busySlotSteps        float64
	longestSequence             int
}

// A slot goes on showing its last request until it gets another.
type slot struct {
	busy bool
	last request
}

func llamaCpp(p *profile) launcher {
	page := newLlamaCppPage()
	return func(proc *process) exporter {
		return &llamaCppServer{process: proc, page: page, slots: make([]slot, p.maxRunning)}
	}
}

func (c *llamaCppServer) recorder(int) recorder { return c }

func (c *llamaCppServer) answer(dst []byte, path string, h http.Header) ([]byte, bool) {
	h["Server"] = llamaCppHeader
	h["Content-Type"] = jsonType
	switch path {
	case "/metrics":
		h["Content-Type"] = metricsType
		return c.page.appendPage(dst, c), true
	case "/slots":
		return c.appendSlots(dst), true
	case "/props":
		return fmt.Appendf(dst, `{"default_generation_settings":{"n_ctx":%d},"total_slots":%d,"model_alias":%q,`+
			`"endpoint_slots":true,"endpoint_metrics":true,"build_info":"simulated","is_sleeping":false}`,
			c.model.contextLen, len(c.slots), c.model.name), true
	case "/health":
		return append(dst, `{"status":"ok"}`...), true
	}
	return dst, false
}

func (c *llamaCppServer) appendSlots(dst []byte) []byte {
	running := c.schedulers[0].running
	for i := range running {
		c.slotOf(&running[i]).last = running[i]
	}
	dst = append(dst, '[')
	for id := range c.slots {
		if id > 0 {
			dst = append(dst, ',')
		}
		s := &c.slots[id]
		dst = fmt.Appendf(dst, `{"id":%d,"n_ctx":%d,"speculative":false,"is_processing":%t`, id, c.model.contextLen, s.busy)
		if r := &s.last; r.admitted {
			dst = fmt.Appendf(dst, `,"id_task":%d,"n_prompt_tokens":%d,"n_prompt_tokens_processed":%d,"n_prompt_tokens_cache":%d,`+
				`"params":{"max_tokens":%d,"stream":true},"next_token":[{"has_next_token":%t,"n_remain":%d,"n_decoded":%d}]`,
				r.id, r.length()-r.toPrefill, r.computedTokens()-r.toPrefill, r.cachedTokens,
				r.maxTokens, s.busy, r.maxTokens-r.generated, r.generated)
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

func (c *llamaCppServer) slotOf(r *request) *slot {
	return &c.slots[slices.IndexFunc(c.slots, func(s slot) bool { return s.busy && s.last.id == r.id })]
}

// scheduled always finds a free slot: there is one for each running request,
// and the KV cache has room for every slot's context, so none is preempted.
func (c *llamaCppServer) scheduled(r *request) {
	c.slots[slices.IndexFunc(c.slots, func(s slot) bool { return !s.busy })] = slot{busy: true, last: *r}
}

func (c *llamaCppServer) firstToken(r *request) {
	c.promptTokens += float64(r.computedTokens())
	c.promptSeconds += r.firstToken - r.scheduled
}

func (c *llamaCppServer) decoded(float64, int, int) {}

func (c *llamaCppServer) preempted(*request) {}

// finished counts output only now, and loses that of a cancelled request.
func (c *llamaCppServer) finished(r *request, at float64) {
	if !r.admitted {
		return
	}
	*c.slotOf(r) = slot{last: *r}
	if r.reason != finishCancelled {
		c.outputTokens += float64(r.generated)
		c.outputSeconds += at - r.firstToken
	}
}

func (c *llamaCppServer) stepped(s *scheduler) {
	c.steps++
	c.busySlotSteps += float64(len(s.running))
	for i := range s.running {
		c.longestSequence = max(c.longestSequence, s.running[i].length())
	}
}

func newLlamaCppPage() *layout[*llamaCppServer] {
	l := newLayout[*llamaCppServer](cppDialect)
	l.counter("llamacpp:prompt_tokens_total", "Prompt tokens computed, without cached ones.", nil,
		func(c *llamaCppServer) float64 { return c.promptTokens })
	l.counter("llamacpp:prompt_seconds_total", "Seconds that requests spent on their prompts.", nil,
		func(c *llamaCppServer) float64 { return c.promptSeconds })
	l.counter("llamacpp:tokens_predicted_total", "Output tokens of finished requests.", nil,
		func(c *llamaCppServer) float64 { return c.outputTokens })
	l.counter("llamacpp:tokens_predicted_seconds_total", "Seconds that finished requests spent on their output.", nil,
		func(c *llamaCppServer) float64 { return c.outputSeconds })
	l.counter("llamacpp:n_decode_total", "Steps of the engine.", nil,
		func(c *llamaCppServer) float64 { return c.steps })
	l.counter("llamacpp:n_tokens_max", "Tokens in the longest sequence so far.", nil,
		func(c *llamaCppServer) float64 { return float64(c.longestSequence) })
	l.gauge("llamacpp:prompt_tokens_seconds", "Lifetime prompt speed of one request, in tokens a second.", nil,
		func(c *llamaCppServer) float64 { return ratio(c.promptTokens, c.promptSeconds) })
	l.gauge("llamacpp:predicted_tokens_seconds", "Lifetime output speed of one request, in tokens a second.", nil,
		func(c *llamaCppServer) float64 { return ratio(c.outputTokens, c.outputSeconds) })
	l.gauge("llamacpp:requests_processing", "Slots that are busy.", nil,
		func(c *llamaCppServer) float64 { return float64(len(c.schedulers[0].running)) })
	l.gauge("llamacpp:requests_deferred", "Requests queued for a slot.", nil,
		func(c *llamaCppServer) float64 { return float64(len(c.schedulers[0].waiting)) })
	l.gauge("llamacpp:n_busy_slots_per_decode", "Lifetime mean of the busy slots in a step.", nil,
		func(c *llamaCppServer) float64 { return ratio(c.busySlotSteps, c.steps) })
	return l
}
