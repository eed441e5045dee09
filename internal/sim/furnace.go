package sim

import (
	"math"
	"net/http"
)

var furnaceBounds = []float64{0.0005, 0.001, 0.0025, 0.005, 0.0075, 0.01, 0.015, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 1, 2.5, 5, 10}

// furnaceServer is Furnace 0.13 with one LLM, on its own scheduler.
type furnaceServer struct {
	*process
	page *layout[*furnaceServer]

	promptTokens, outputTokens            float64
	finishes                              [finishReasons]float64
	ttft, itl, queue, prefill, decodeStep histogram
}

func furnace(p *profile) launcher {
	page := newFurnacePage(p)
	return func(proc *process) exporter {
		return &furnaceServer{
			process:    proc,
			page:       page,
			ttft:       newHistogram(furnaceBounds),
			itl:        newHistogram(furnaceBounds),
			queue:      newHistogram(furnaceBounds),
			prefill:    newHistogram(furnaceBounds),
			decodeStep: newHistogram(furnaceBounds),
		}
	}
}

func (f *furnaceServer) recorder(int) recorder { return f }

func (f *furnaceServer) answer(dst []byte, path string, h http.Header) ([]byte, bool) {
	switch path {
	case "/metrics":
		h["Content-Type"] = metricsType
		return f.page.appendPage(dst, f), true
	case "/healthz":
		h["Content-Type"] = jsonType
		return append(dst, `{"status":"ok"}`...), true
	}
	return dst, false
}

func (f *furnaceServer) scheduled(r *request) {
	f.promptTokens += float64(r.prompt)
	f.queue.observe(r.scheduled - r.arrived)
}

func (f *furnaceServer) firstToken(r *request) {
	f.ttft.observe(r.firstToken - r.arrived)
	f.prefill.observe(r.firstToken - r.scheduled)
}

func (f *furnaceServer) decoded(gap float64, requests, _ int) { f.itl.observeMany(gap, requests) }

func (f *furnaceServer) preempted(*request) {}

// finished counts output only now, and only if the request ended well.
func (f *furnaceServer) finished(r *request, _ float64) {
	f.finishes[r.reason]++
	if r.reason == finishStop || r.reason == finishLength {
		f.outputTokens += float64(r.generated)
	}
}

func (f *furnaceServer) stepped(s *scheduler) {
	if s.step.decoding > 0 {
		f.decodeStep.observe(s.step.duration)
	}
}

func newFurnacePage(p *profile) *layout[*furnaceServer] {
	l := newLayout[*furnaceServer](rustDialect)
	l.gauge("furnace_build_info", "The release of the server, as a label.", label("version", "0.13.0"),
		func(*furnaceServer) float64 { return 1 })
	l.gauge("furnace_uptime_seconds", "Seconds since the process began.", nil,
		func(f *furnaceServer) float64 { return math.Floor(f.uptime()) })
	l.gauge("furnace_ready", "1 once warm-up is over.", nil,
		func(*furnaceServer) float64 { return 1 })
	l.gauge("furnace_in_flight_requests", "Requests that are running or queued.", nil,
		func(f *furnaceServer) float64 { return float64(f.inFlight()) })

	model := label("model", p.model.name)
	l.gauge("furnace_llm_requests_running", "Requests in the batch.", model,
		func(f *furnaceServer) float64 { return float64(len(f.schedulers[0].running)) })
	l.gauge("furnace_llm_requests_waiting", "Requests queued for the batch.", model,
		func(f *furnaceServer) float64 { return float64(len(f.schedulers[0].waiting)) })
	l.counter("furnace_llm_prompt_tokens_total", "Prompt tokens of requests that have started.", model,
		func(f *furnaceServer) float64 { return f.promptTokens })
	l.counter("furnace_llm_generation_tokens_total", "Output tokens of requests that ended well.", model,
		func(f *furnaceServer) float64 { return f.outputTokens })
	l.counter("furnace_llm_requests_rejected_total", "Requests turned away for lack of room.", model,
		func(*furnaceServer) float64 { return 0 })

	const finished = "furnace_llm_requests_finished_total"
	l.family(finished, "counter", "Requests that ended, by how.")
	for reason, name := range [finishReasons]string{
		finishStop: "stop", finishLength: "length", finishCancelled: "cancelled", finishError: "error",
	} {
		l.sample(finished, model.with("reason", name), func(f *furnaceServer) float64 { return f.finishes[reason] })
	}

	l.histogram("furnace_llm_time_to_first_token_seconds", "Seconds from a request's arrival to its first text.", model, furnaceBounds,
		func(f *furnaceServer) *histogram { return &f.ttft })
	l.histogram("furnace_llm_inter_token_latency_seconds", "Seconds between two pieces of text for a request.", model, furnaceBounds,
		func(f *furnaceServer) *histogram { return &f.itl })
	l.histogram("furnace_llm_queue_seconds", "Seconds until a request started.", model, furnaceBounds,
		func(f *furnaceServer) *histogram { return &f.queue })
	l.histogram("furnace_llm_prefill_seconds", "Seconds spent on each prompt.", model, furnaceBounds,
		func(f *furnaceServer) *histogram { return &f.prefill })
	l.histogram("furnace_llm_decode_step_seconds", "Seconds spent on each decode step.", model, furnaceBounds,
		func(f *furnaceServer) *histogram { return &f.decodeStep })
	return l
}
