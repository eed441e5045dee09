package sim

import "strconv"

// sglangTensorRanks all report constants; only the first reports state.
const sglangTensorRanks = 2

type sglangPage struct {
	*layout[*sglangServer]
	model labels
}

func newSGLangPage(p *profile) *layout[*sglangServer] {
	page := sglangPage{
		layout: newLayout[*sglangServer](pythonDialect),
		model:  label("engine_type", "unified").with("model_name", p.model.name),
	}
	page.addConstant("sglang:max_total_num_tokens", "Tokens that the KV cache can hold.", p.model.kvBlocks*blockTokens)
	page.addConstant("sglang:context_len", "Tokens in the longest sequence allowed.", p.model.contextLen)
	page.addScheduler()
	page.addTokenizer()
	page.addHTTP()
	return page.layout
}

func (p sglangPage) rank(tensorRank int) labels {
	return p.model.with("moe_ep_rank", "0").with("pp_rank", "0").with("tp_rank", strconv.Itoa(tensorRank))
}

func (p sglangPage) addConstant(name, help string, value int) {
	p.family(name, "gauge", help)
	for rank := range sglangTensorRanks {
		p.constant(name, p.rank(rank), float64(value))
	}
}

func (p sglangPage) addScheduler() {
	first := p.rank(0)
	p.gauge("sglang:num_running_reqs", "Requests in the batch at the last report.", first,
		func(g *sglangServer) float64 { return g.running })
	p.gauge("sglang:num_queue_reqs", "Requests queued at the last report.", first,
		func(g *sglangServer) float64 { return g.waiting })
	p.gauge("sglang:num_used_tokens", "KV cache that live requests held at the last report, in tokens.", first,
		func(g *sglangServer) float64 { return g.usedTokens })
	p.gauge("sglang:token_usage", "Share of the KV cache that live requests held at the last report.", first,
		func(g *sglangServer) float64 { return g.tokenUsage })
	p.gauge("sglang:gen_throughput", "Output tokens a second between the last two decode reports.", first,
		func(g *sglangServer) float64 { return g.throughput })
	p.gauge("sglang:cache_hit_rate", "Cached share of the latest prompt; a decode report clears it.", first,
		func(g *sglangServer) float64 { return g.hitRate })

	const realtime, retracted = "sglang:realtime_tokens_total", "sglang:num_retracted_requests_total"
	p.family(realtime, "counter", "Tokens handled, counted every step.")
	p.sample(realtime, first.with("mode", "prefill_compute"), func(g *sglangServer) float64 { return g.prefillComputed })
	p.sample(realtime, first.with("mode", "prefill_cache"), func(g *sglangServer) float64 { return g.prefillCached })
	p.sample(realtime, first.with("mode", "decode"), func(g *sglangServer) float64 { return g.decodedTokens })
	p.family(retracted, "counter", "Times that a running request went back to the queue to free KV cache.")
	for rank := range sglangTensorRanks {
		p.lateSample(retracted, p.rank(rank), func(g *sglangServer) float64 { return g.retractions })
	}

	p.histogram("sglang:queue_time_seconds", "Seconds until a request was first scheduled.", first, sglangQueueBounds,
		func(g *sglangServer) *histogram { return &g.queue })
	p.histogram("sglang:per_stage_req_latency_seconds", "Seconds that a request spent in one stage.",
		first.with("stage", "prefill_forward"), sglangStageBounds,
		func(g *sglangServer) *histogram { return &g.prefill })
}

func (p sglangPage) addTokenizer() {
	streaming := p.model.with("is_streaming", "true")
	p.counter("sglang:prompt_tokens_total", "Prompt tokens of finished requests, cached ones included.", streaming,
		func(g *sglangServer) float64 { return g.promptTokens })
	p.counter("sglang:generation_tokens_total", "Output tokens of finished requests.", streaming,
		func(g *sglangServer) float64 { return g.outputTokens })
	p.counter("sglang:num_requests_total", "Requests that finished.", streaming,
		func(g *sglangServer) float64 { return g.requests })
	p.counter("sglang:cached_tokens_total", "Prompt tokens of finished requests that the cache supplied.",
		p.model.with("cache_source", "device"),
		func(g *sglangServer) float64 { return g.cachedTokens })
	const aborted = "sglang:num_aborted_requests_total"
	p.family(aborted, "counter", "Requests whose client left.")
	p.lateSample(aborted, p.model, func(g *sglangServer) float64 { return g.aborted })

	p.histogram("sglang:time_to_first_token_seconds", "Seconds from a request's arrival to its first output.",
		streaming, sglangFirstTokenBounds, func(g *sglangServer) *histogram { return &g.ttft })
	p.histogram("sglang:inter_token_latency_seconds", "Seconds for each token after a request's first.", p.model, sglangTokenGapBounds,
		func(g *sglangServer) *histogram { return &g.itl })
	p.histogram("sglang:e2e_request_latency_seconds", "Seconds from a request's arrival to its last output.",
		streaming, sglangEndToEndBounds, func(g *sglangServer) *histogram { return &g.endToEnd })
	p.histogram("sglang:prompt_tokens_histogram", "Length of the prompt of each finished request.", p.model, sglangLengthBounds,
		func(g *sglangServer) *histogram { return &g.promptLength })
	p.histogram("sglang:generation_tokens_histogram", "Length of the output of each finished request.", p.model, sglangLengthBounds,
		func(g *sglangServer) *histogram { return &g.outputLength })
}

func (p sglangPage) addHTTP() {
	const requests, responses = "sglang:http_requests_total", "sglang:http_responses_total"
	chat := label("endpoint", "/v1/chat/completions").with("method", "POST")
	metrics := label("endpoint", "/metrics").with("method", "GET")

	p.family(requests, "counter", "HTTP requests received, scrapes included.")
	p.sample(requests, chat, func(g *sglangServer) float64 { return g.responses + float64(g.inFlight()) })
	p.sample(requests, metrics, func(g *sglangServer) float64 { return g.scrapes + 1 })
	p.family(responses, "counter", "HTTP requests answered, scrapes included.")
	p.sample(responses, chat.with("status_code", "200"), func(g *sglangServer) float64 { return g.responses - g.failures })
	p.lateSample(responses, chat.with("status_code", "500"), func(g *sglangServer) float64 { return g.failures })
	p.lateSample(responses, metrics.with("status_code", "200"), func(g *sglangServer) float64 { return g.scrapes })
}
