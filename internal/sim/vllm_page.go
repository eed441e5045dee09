package sim

import (
	"slices"
	"strconv"
	"strings"
)

// vllmPage builds vLLM's page, where most families have a series for each
// engine and are followed by a family of creation times.
type vllmPage struct {
	*layout[*vllmServer]
	profile *profile
	engines []labels
}

// A vllmSeries is one series of a family, apart from the engine's own labels.
type vllmSeries struct {
	labels labels
	value  func(*vllmEngine) float64
}

func newVLLMPage(p *profile, lengthBounds []float64) *layout[*vllmServer] {
	page := vllmPage{layout: newLayout[*vllmServer](pythonDialect), profile: p}
	for rank := range p.ranks {
		page.engines = append(page.engines, label("engine", strconv.Itoa(rank)).with("model_name", p.model.name))
	}
	page.addPython()
	page.addProcess()
	if p.draftTokens > 0 {
		page.addSpeculation()
	}
	page.addState()
	page.addCounters()
	page.addLengths(lengthBounds)
	page.addLatencies()
	page.addCacheConfig()
	if len(p.load.adapters) > 0 {
		page.addAdapters()
	}
	page.addHTTP()
	return page.layout
}

func (p vllmPage) addState() {
	p.schedulerGauge("vllm:num_requests_running", "Requests in the batch that the engine is working on.",
		func(s *scheduler) float64 { return float64(len(s.running)) })
	p.schedulerGauge("vllm:num_requests_waiting", "Requests that are queued for a place in the batch.",
		func(s *scheduler) float64 { return float64(len(s.waiting)) })
	p.schedulerGauge("vllm:kv_cache_usage_perc", "Share of the KV cache blocks that live requests hold, from 0 to 1.",
		func(s *scheduler) float64 { return s.cache.usage() })

	const byReason, sleep = "vllm:num_requests_waiting_by_reason", "vllm:engine_sleep_state"
	p.family(byReason, "gauge", "The queued requests, split by what keeps them out of the batch.")
	for rank, engine := range p.engines {
		p.sample(byReason, engine.with("reason", "capacity"),
			func(v *vllmServer) float64 { return float64(len(v.schedulers[rank].waiting)) })
		p.constant(byReason, engine.with("reason", "deferred"), 0)
	}
	p.family(sleep, "gauge", "1 for the state that the engine is in: awake, or one of two depths of sleep.")
	for _, engine := range p.engines {
		p.constant(sleep, engine.with("sleep_state", "awake"), 1)
		p.constant(sleep, engine.with("sleep_state", "weights_offloaded"), 0)
		p.constant(sleep, engine.with("sleep_state", "discard_all"), 0)
	}
}

func (p vllmPage) addCounters() {
	unused := func(*vllmEngine) float64 { return 0 }
	cached := func(e *vllmEngine) float64 { return e.cachedTokens }
	finishes := func(reason finishReason) func(*vllmEngine) float64 {
		return func(e *vllmEngine) float64 { return e.finishes[reason] }
	}

	p.engineCounter("vllm:estimated_flops_per_gpu", "Arithmetic done by each GPU; stays 0 unless estimates are turned on.", unused)
	p.engineCounter("vllm:estimated_read_bytes_per_gpu", "Memory read by each GPU; stays 0 unless estimates are turned on.", unused)
	p.engineCounter("vllm:estimated_write_bytes_per_gpu", "Memory written by each GPU; stays 0 unless estimates are turned on.", unused)
	p.engineCounter("vllm:prefix_cache_queries", "Prompt tokens looked up in the prefix cache when their request was scheduled.",
		func(e *vllmEngine) float64 { return e.prefixQueries })
	p.engineCounter("vllm:prefix_cache_hits", "Prompt tokens found in the prefix cache when their request was scheduled.",
		func(e *vllmEngine) float64 { return e.prefixHits })
	p.engineCounter("vllm:external_prefix_cache_queries", "Prompt tokens looked up in a cache outside this server, through a KV connector.",
		unused)
	p.engineCounter("vllm:external_prefix_cache_hits", "Prompt tokens found in a cache outside this server, through a KV connector.",
		unused)
	p.engineCounter("vllm:mm_cache_queries", "Images and other media looked up in the cache of processed inputs.", unused)
	p.engineCounter("vllm:mm_cache_hits", "Images and other media found in the cache of processed inputs.", unused)
	p.engineCounter("vllm:num_preemptions", "Times that a running request went back to the queue to free its KV blocks.",
		func(e *vllmEngine) float64 { return e.preemptions })
	p.engineCounter("vllm:prompt_tokens", "Prompt tokens, cached ones included, counted at each request's first token.",
		func(e *vllmEngine) float64 { return e.computedTokens + e.cachedTokens })
	p.splitCounter("vllm:prompt_tokens_by_source", "Prompt tokens, split by where their keys and values came from.",
		vllmSeries{labels: label("source", "local_compute"), value: func(e *vllmEngine) float64 { return e.computedTokens }},
		vllmSeries{labels: label("source", "local_cache_hit"), value: cached},
		vllmSeries{labels: label("source", "external_kv_transfer"), value: unused})
	p.engineCounter("vllm:prompt_tokens_cached", "Prompt tokens that a cache supplied, counted at each request's first token.", cached)
	p.engineCounter("vllm:generation_tokens", "Output tokens, counted in the step that produces them.",
		func(e *vllmEngine) float64 { return e.generated })
	p.splitCounter("vllm:request_success", "Requests that the engine saw through to an end, split by how they ended.",
		vllmSeries{labels: label("finished_reason", "stop"), value: finishes(finishStop)},
		vllmSeries{labels: label("finished_reason", "length"), value: finishes(finishLength)},
		vllmSeries{labels: label("finished_reason", "abort"), value: unused},
		vllmSeries{labels: label("finished_reason", "error"), value: finishes(finishError)},
		vllmSeries{labels: label("finished_reason", "repetition"), value: unused})
}

func (p vllmPage) addSpeculation() {
	draftTokens := p.profile.draftTokens
	p.engineCounter("vllm:spec_decode_num_drafts", "Drafts that were checked, one for each decoding request in each step.",
		func(e *vllmEngine) float64 { return e.drafts })
	p.engineCounter("vllm:spec_decode_num_draft_tokens", "Tokens that the drafts proposed.",
		func(e *vllmEngine) float64 { return e.drafts * float64(draftTokens) })
	p.engineCounter("vllm:spec_decode_num_accepted_tokens", "Proposed tokens that became output.",
		func(e *vllmEngine) (sum float64) {
			for _, n := range e.accepted {
				sum += n
			}
			return sum
		})
	var positions []vllmSeries
	for i := range draftTokens {
		positions = append(positions, vllmSeries{labels: label("position", strconv.Itoa(i)),
			value: func(e *vllmEngine) float64 { return e.accepted[i] }})
	}
	p.splitCounter("vllm:spec_decode_num_accepted_tokens_per_pos", "Proposed tokens that became output, by place in the draft.",
		positions...)
}

func (p vllmPage) addLengths(bounds []float64) {
	output := func(e *vllmEngine) *histogram { return &e.outputLength }
	p.engineHistogram("vllm:request_prompt_tokens", "Length in tokens of the prompt of each finished request.", bounds,
		func(e *vllmEngine) *histogram { return &e.promptLength })
	p.engineHistogram("vllm:request_prefill_kv_computed_tokens", "Prompt tokens of each finished request that no cache supplied.", bounds,
		func(e *vllmEngine) *histogram { return &e.computedLength })
	p.engineHistogram("vllm:request_generation_tokens", "Length in tokens of the output of each finished request.", bounds, output)
	p.engineHistogram("vllm:request_max_num_generation_tokens", "Length in tokens of the longest answer to each finished request.",
		bounds, output)
	p.engineHistogram("vllm:request_params_max_tokens", "The limit on output tokens that each finished request had.", bounds,
		func(e *vllmEngine) *histogram { return &e.maxTokens })
	p.engineHistogram("vllm:request_params_n", "How many answers each finished request asked for.", vllmParamNBounds,
		func(e *vllmEngine) *histogram { return &e.paramN })
	p.engineHistogram("vllm:iteration_tokens_total", "Prompt and output tokens that each step of the engine handled.", vllmStepBounds,
		func(e *vllmEngine) *histogram { return &e.stepTokens })
}

func (p vllmPage) addLatencies() {
	p.engineHistogram("vllm:time_to_first_token_seconds", "Seconds from a request's arrival to its first token, queueing included.",
		vllmFirstTokenBounds, func(e *vllmEngine) *histogram { return &e.ttft })
	p.engineHistogram("vllm:inter_token_latency_seconds", "Seconds between one output of the engine for a request and the next.",
		vllmTokenGapBounds, func(e *vllmEngine) *histogram { return &e.itl })
	p.engineHistogram("vllm:request_time_per_output_token_seconds",
		"Mean seconds for each token after the first, for each finished request.",
		vllmTokenGapBounds, func(e *vllmEngine) *histogram { return &e.tpot })
	p.engineHistogram("vllm:e2e_request_latency_seconds", "Seconds from a request's arrival to its last token.", vllmRequestBounds,
		func(e *vllmEngine) *histogram { return &e.endToEnd })
	p.engineHistogram("vllm:request_queue_time_seconds", "Seconds until a request was first scheduled, observed when it finishes.",
		vllmRequestBounds, func(e *vllmEngine) *histogram { return &e.queue })
	p.engineHistogram("vllm:request_inference_time_seconds", "Seconds from when a request was first scheduled to its last token.",
		vllmRequestBounds, func(e *vllmEngine) *histogram { return &e.inference })
	p.engineHistogram("vllm:request_prefill_time_seconds", "Seconds from when a request was first scheduled to its first token.",
		vllmRequestBounds, func(e *vllmEngine) *histogram { return &e.prefill })
	p.engineHistogram("vllm:request_decode_time_seconds", "Seconds from a request's first token to its last.", vllmRequestBounds,
		func(e *vllmEngine) *histogram { return &e.decode })
}

func (p vllmPage) addCacheConfig() {
	const name = "vllm:cache_config_info"
	blocks := p.profile.model.kvBlocks
	config := label("block_size", strconv.Itoa(blockTokens)).
		with("num_gpu_blocks", strconv.Itoa(blocks)).
		with("kv_cache_size_tokens", strconv.Itoa(blocks*blockTokens)).
		with("num_cpu_blocks", "None").
		with("cache_dtype", "auto").
		with("enable_prefix_caching", "True").
		with("gpu_memory_utilization", "0.9").
		with("sliding_window", "None").
		with("calculate_kv_scales", "False").
		with("cpu_kvcache_space_bytes", "None").
		with("is_attention_free", "False").
		with("kv_cache_memory_bytes", "None").
		with("num_gpu_blocks_override", "None").
		with("prefix_caching_hash_algo", "sha256")
	p.family(name, "gauge", "The settings of the KV cache, given as labels.")
	for rank := range p.engines {
		p.constant(name, config.with("engine", strconv.Itoa(rank)), 1)
	}
}

// addAdapters lists every pair of sets seen so far, with when it last held.
func (p vllmPage) addAdapters() {
	const name = "vllm:lora_requests_info"
	adapters := p.profile.load.adapters
	list := func(set int) string {
		var names []string
		for i, adapter := range adapters {
			if set&(1<<i) != 0 {
				names = append(names, adapter)
			}
		}
		return strings.Join(names, ",")
	}
	p.family(name, "gauge", "LoRA adapters in use. The value is a Unix time, and the latest is current.")
	for running := range 1 << len(adapters) {
		for waiting := range 1 << len(adapters) {
			i := adapterSetsIndex(running, waiting, len(adapters))
			sets := label("max_lora", strconv.Itoa(len(adapters))).
				with("running_lora_adapters", list(running)).
				with("waiting_lora_adapters", list(waiting))
			p.lateSample(name, sets, func(v *vllmServer) float64 { return v.adapterSetsSeen[i] })
		}
	}
}

func (p vllmPage) schedulerGauge(name, help string, value func(*scheduler) float64) {
	p.family(name, "gauge", help)
	for rank, engine := range p.engines {
		p.sample(name, engine, func(v *vllmServer) float64 { return value(v.schedulers[rank]) })
	}
}

func (p vllmPage) engineCounter(name, help string, value func(*vllmEngine) float64) {
	p.splitCounter(name, help, vllmSeries{value: value})
}

func (p vllmPage) splitCounter(name, help string, split ...vllmSeries) {
	p.family(name+"_total", "counter", help)
	var all []labels
	for rank, engine := range p.engines {
		for _, series := range split {
			ls := slices.Concat(engine, series.labels)
			p.sample(name+"_total", ls, func(v *vllmServer) float64 { return series.value(&v.engines[rank]) })
			all = append(all, ls)
		}
	}
	p.created(name, help, all...)
}

func (p vllmPage) engineHistogram(name, help string, bounds []float64, get func(*vllmEngine) *histogram) {
	p.family(name, "histogram", help)
	for rank, engine := range p.engines {
		p.buckets(name, engine, bounds, func(v *vllmServer) *histogram { return get(&v.engines[rank]) })
	}
	p.created(name, help, p.engines...)
}

// created repeats the family's help, as the Python client does.
func (p vllmPage) created(name, help string, series ...labels) {
	p.family(name+"_created", "gauge", help)
	for _, ls := range series {
		p.sample(name+"_created", ls, (*vllmServer).startedUnix)
	}
}
