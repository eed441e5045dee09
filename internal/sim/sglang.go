package sim

import (
	"math"
	"net/http"
	"slices"
)

const sglangReportSteps = 40

var (
	sglangFirstTokenBounds = []float64{0.1, 0.2, 0.4, 0.6, 0.8, 1, 2, 4, 6, 8, 10, 20, 40, 60, 80, 100, 200, 400}
	sglangEndToEndBounds   = slices.Concat(sglangFirstTokenBounds, []float64{600, 1200, 1800, 2400})
	sglangTokenGapBounds   = []float64{
		0.002, 0.004, 0.006, 0.008, 0.01, 0.015, 0.02, 0.025, 0.03, 0.035, 0.04, 0.06, 0.08, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 2, 4, 6, 8,
	}
	sglangQueueBounds = []float64{
		0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.5, 1, 2, 3, 4, 5, 10, 15, 20, 30, 40, 50, 60, 70, 80, 90, 100,
		200, 300, 400, 500, 600, 700, 800, 900, 1000, 1200, 1400, 1600, 1800, 2000, 2500, 3000,
	}
	sglangLengthBounds = []float64{
		100, 300, 500, 700, 1000, 1500, 2000, 3000, 4000, 5000, 6000, 7000, 8000, 9000, 10000, 12500, 15000, 17500,
		20000, 22500, 25000, 27500, 30000, 35000, 40000, 60000, 80000, 1e5, 2e5, 3e5, 4e5, 6e5, 8e5, 1e6, 1.1e6,
	}
	sglangStageBounds = func() (bounds []float64) {
		for i := range 30 {
			bounds = append(bounds, 0.001*math.Pow(1.62, float64(i)))
		}
		return bounds
	}()
)

// sglangServer is SGLang 0.5 with one scheduler. Every request streams.
type sglangServer struct {
	*process
	page *layout[*sglangServer]

	// The scheduler's counters move every step.
	prefillComputed, prefillCached, decodedTokens, retractions float64
	queue, prefill                                             histogram

	// The scheduler's gauges move only when it reports.
	running, waiting, usedTokens, tokenUsage, throughput, hitRate float64
	decodeSteps                                                   int
	reportedAt, reportedTokens                                    float64

	// The tokenizer's counters move only when a request ends.
	promptTokens, cachedTokens, outputTokens, requests, aborted float64
	ttft, itl, endToEnd, promptLength, outputLength             histogram

	responses, failures, scrapes float64
}

func sglang(p *profile) launcher {
	page := newSGLangPage(p)
	return func(proc *process) exporter {
		return &sglangServer{
			process:      proc,
			page:         page,
			reportedAt:   proc.started,
			queue:        newHistogram(sglangQueueBounds),
			prefill:      newHistogram(sglangStageBounds),
			ttft:         newHistogram(sglangFirstTokenBounds),
			itl:          newHistogram(sglangTokenGapBounds),
			endToEnd:     newHistogram(sglangEndToEndBounds),
			promptLength: newHistogram(sglangLengthBounds),
			outputLength: newHistogram(sglangLengthBounds),
		}
	}
}

func (g *sglangServer) recorder(int) recorder { return g }

func (g *sglangServer) answer(dst []byte, path string, h http.Header) ([]byte, bool) {
	if path == "/metrics" {
		h["Content-Type"] = metricsType
		dst = g.page.appendPage(dst, g)
		g.scrapes++
		return dst, true
	}
	return dst, path == "/health"
}

func (g *sglangServer) scheduled(r *request) {
	g.prefillCached += float64(r.cachedTokens)
	g.hitRate = float64(r.cachedTokens) / float64(r.prompt)
	g.queue.observe(r.scheduled - r.arrived)
}

func (g *sglangServer) firstToken(r *request) {
	g.ttft.observe(r.firstToken - r.arrived)
	g.prefill.observe(r.firstToken - r.scheduled)
}

// decoded observes every token, sharing a gap among those that came together.
func (g *sglangServer) decoded(gap float64, requests, tokens int) {
	g.decodedTokens += float64(tokens)
	g.itl.observeMany(gap*ratio(float64(requests), float64(tokens)), tokens)
}

func (g *sglangServer) preempted(*request) { g.retractions++ }

func (g *sglangServer) finished(r *request, at float64) {
	g.responses++
	switch r.reason {
	case finishCancelled:
		g.aborted++
		return
	case finishError:
		g.failures++
	}
	g.requests++
	g.promptTokens += float64(r.prompt)
	g.cachedTokens += float64(r.cachedTokens)
	g.outputTokens += float64(r.generated)
	g.endToEnd.observe(at - r.arrived)
	g.promptLength.observe(float64(r.prompt))
	g.outputLength.observe(float64(r.generated))
}

// stepped reports after a prefill, every so many decode steps, and on falling idle.
func (g *sglangServer) stepped(s *scheduler) {
	g.prefillComputed += float64(s.step.prefillTokens)
	if s.step.prefillTokens == 0 {
		g.decodeSteps++
		if g.decodeSteps < sglangReportSteps && len(s.running) > 0 {
			return
		}
		g.throughput = (g.decodedTokens - g.reportedTokens) / (s.step.end - g.reportedAt)
		g.reportedAt = s.step.end
		g.reportedTokens = g.decodedTokens
		g.decodeSteps = 0
		g.hitRate = 0
	}
	g.running, g.waiting = float64(len(s.running)), float64(len(s.waiting))
	g.usedTokens = float64(s.cache.usedTokens())
	g.tokenUsage = math.Round(100*s.cache.usage()) / 100
}
