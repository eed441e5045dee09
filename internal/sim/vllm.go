package sim

import "net/http"

var (
	vllmFirstTokenBounds = []float64{
		0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80, 160, 640, 2560,
	}
	vllmTokenGapBounds = []float64{0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80}
	vllmRequestBounds  = []float64{0.3, 0.5, 0.8, 1, 1.5, 2, 2.5, 5, 10, 15, 20, 30, 40, 50, 60, 120, 240, 480, 960, 1920, 7680}
	vllmStepBounds     = []float64{1, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384}
	vllmParamNBounds   = []float64{1, 2, 5, 10, 20}
	vllmHTTPBounds     = []float64{0.1, 0.5, 1}
	vllmFineHTTPBounds = []float64{
		0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 7.5, 10, 30, 60,
	}
)

// vllmLengthBounds is 1, 2, 5, 10, 20 and so on, up to the context length.
func vllmLengthBounds(contextLen int) []float64 {
	var bounds []float64
	for power := 1; ; power *= 10 {
		for _, digit := range [...]int{1, 2, 5} {
			if digit*power > contextLen {
				return bounds
			}
			bounds = append(bounds, float64(digit*power))
		}
	}
}

// vllmServer is the API server of vLLM V1, in front of one engine a rank.
type vllmServer struct {
	*process
	page    *layout[*vllmServer]
	engines []vllmEngine

	responses, failures       float64
	httpTime, httpTimeFine    histogram
	requestBytes, answerBytes float64
	adapterSetsSeen           []float64 // Unix times, by adapterSetsIndex
}

type vllmEngine struct {
	server *vllmServer

	prefixQueries, prefixHits, preemptions  float64
	computedTokens, cachedTokens, generated float64
	drafts                                  float64
	accepted                                [maxDraftTokens]float64
	finishes                                [finishReasons]float64

	promptLength, computedLength, outputLength, maxTokens, paramN, stepTokens histogram
	ttft, itl, tpot, endToEnd, queue, inference, prefill, decode              histogram
}

func vllm(p *profile) launcher {
	lengths := vllmLengthBounds(p.model.contextLen)
	page := newVLLMPage(p, lengths)
	return func(proc *process) exporter {
		v := &vllmServer{
			process:         proc,
			page:            page,
			httpTime:        newHistogram(vllmHTTPBounds),
			httpTimeFine:    newHistogram(vllmFineHTTPBounds),
			adapterSetsSeen: make([]float64, 1<<(2*len(p.load.adapters))),
		}
		for range p.ranks {
			v.engines = append(v.engines, newVLLMEngine(v, lengths))
		}
		return v
	}
}

func newVLLMEngine(server *vllmServer, lengths []float64) vllmEngine {
	return vllmEngine{
		server:         server,
		promptLength:   newHistogram(lengths),
		computedLength: newHistogram(lengths),
		outputLength:   newHistogram(lengths),
		maxTokens:      newHistogram(lengths),
		paramN:         newHistogram(vllmParamNBounds),
		stepTokens:     newHistogram(vllmStepBounds),
		ttft:           newHistogram(vllmFirstTokenBounds),
		itl:            newHistogram(vllmTokenGapBounds),
		tpot:           newHistogram(vllmTokenGapBounds),
		endToEnd:       newHistogram(vllmRequestBounds),
		queue:          newHistogram(vllmRequestBounds),
		inference:      newHistogram(vllmRequestBounds),
		prefill:        newHistogram(vllmRequestBounds),
		decode:         newHistogram(vllmRequestBounds),
	}
}

func (v *vllmServer) recorder(rank int) recorder { return &v.engines[rank] }

func (v *vllmServer) answer(dst []byte, path string, h http.Header) ([]byte, bool) {
	if path == "/metrics" {
		h["Content-Type"] = metricsType
		return v.page.appendPage(dst, v), true
	}
	return dst, path == "/health"
}

func (v *vllmServer) responded(r *request, at float64) {
	v.responses++
	if r.reason == finishError {
		v.failures++
	}
	v.httpTime.observe(at - r.sent())
	v.httpTimeFine.observe(at - r.sent())
	v.requestBytes += float64(textBytesPerToken * r.prompt)
	v.answerBytes += float64(textBytesPerToken * r.generated)
}

// cpuSeconds is the API process's work, most of it turning tokens into text.
func (v *vllmServer) cpuSeconds() float64 {
	const idleShare, perToken = 0.02, 150e-6
	seconds := idleShare * v.uptime()
	for i := range v.engines {
		seconds += perToken * v.engines[i].generated
	}
	return seconds
}

func (e *vllmEngine) scheduled(r *request) {
	e.prefixQueries += float64(r.prompt)
	e.prefixHits += float64(r.cachedTokens)
}

// firstToken counts the whole prompt at once, however many steps it took.
func (e *vllmEngine) firstToken(r *request) {
	e.computedTokens += float64(r.computedTokens())
	e.cachedTokens += float64(r.cachedTokens)
	e.generated++
	e.ttft.observe(r.firstToken - r.sent())
}

// decoded observes one gap a request, even when speculation gave several tokens.
func (e *vllmEngine) decoded(gap float64, requests, tokens int) {
	e.generated += float64(tokens)
	e.itl.observeMany(gap, requests)
}

func (e *vllmEngine) preempted(*request) { e.preemptions++ }

func (e *vllmEngine) finished(r *request, at float64) {
	e.server.responded(r, at)
	if r.reason == finishCancelled {
		return // the engine's metrics miss a request whose client has left
	}
	e.finishes[r.reason]++
	e.promptLength.observe(float64(r.prompt))
	e.computedLength.observe(float64(r.computedTokens()))
	e.outputLength.observe(float64(r.generated))
	e.maxTokens.observe(float64(r.maxTokens))
	e.paramN.observe(1)
	e.endToEnd.observe(at - r.sent())
	e.queue.observe(r.scheduled - r.arrived)
	e.inference.observe(at - r.scheduled)
	e.prefill.observe(r.firstToken - r.scheduled)
	e.decode.observe(at - r.firstToken)
	e.tpot.observe(ratio(at-r.firstToken, float64(r.generated-1)))
}

func (e *vllmEngine) stepped(s *scheduler) {
	tokens := s.step.prefillTokens + s.step.decoding
	for position, n := range s.step.accepted[:s.draftTokens] {
		e.accepted[position] += float64(n)
		tokens += n
	}
	e.drafts += float64(s.step.decoding)
	e.stepTokens.observe(float64(tokens))

	if adapters := len(s.load.adapters); adapters > 0 {
		i := adapterSetsIndex(adapterSet(s.running), adapterSet(s.waiting), adapters)
		e.server.adapterSetsSeen[i] = e.server.epoch + s.step.end
	}
}

// adapterSet has one bit for each adapter that the requests use.
func adapterSet(requests []request) int {
	set := 0
	for i := range requests {
		set |= 1 << requests[i].adapter
	}
	return set
}

func adapterSetsIndex(running, waiting, adapters int) int { return running<<adapters | waiting }
