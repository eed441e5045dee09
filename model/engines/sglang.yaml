name: sglang
title: SGLang
prefixes: ["sglang:", sglang_]
recognise:
  - sglang:num_running_reqs? + sglang:num_queue_reqs? + sglang:generation_tokens_total? + sglang:max_total_num_tokens?
  - sglang:http_requests_total? + sglang:process_cpu_seconds_total?
model: model_name
instances: worker_addr # a gateway's page holds its workers' pages
parts: dp_rank
mirrors: [pp_rank, tp_rank, moe_ep_rank, attn_cp_rank]
about:
  models: model # Dynamo adds the name by which its frontend knows the model
health: /health
enable: add --enable-metrics
stale: 30

signals:
  # Each node's page has only its own ranks. A data-parallel group has requests of its own, whatever its first tp_rank is.
  ranked: sglang:num_running_reqs{tp_rank!=""}? + sglang:max_total_num_tokens{tp_rank!=""}?
  leader:
    - sglang:num_running_reqs{pp_rank=~"0|",tp_rank="0"}? + sglang:max_total_num_tokens{pp_rank=~"0|",tp_rank="0"}?
    - sglang:num_running_reqs{pp_rank=~"0|",dp_rank!=""}
    - sglang:generation_tokens_total
  worker: sglang:num_running_reqs{dynamo_component!=""}
  prefill: sglang:num_running_reqs{engine_type="prefill"}
  decode: sglang:num_running_reqs{engine_type="decode"}

# A series is listed only once it has been used, hence zero_when.
fields:
  # priority="" is the total, and the numbered series are its parts.
  running:
    - sglang:num_running_reqs{priority=""}
    - sglang:num_running_reqs
  # Split serving has queues of its own, which num_queue_reqs leaves out. prefill_bootstrap was once prefill_prealloc.
  # A request goes to both ends at once, and waits at the decode server until its KV cache has arrived.
  waiting:
    - from: >-
        sglang:num_queue_reqs{priority=""} + sglang:num_grammar_queue_reqs{priority=""}?
        + sglang:num_prefill_bootstrap_queue_reqs{priority=""}? + sglang:num_prefill_prealloc_queue_reqs{priority=""}?
        + sglang:num_decode_prealloc_queue_reqs{priority=""}? + sglang:num_decode_transfer_queue_reqs{priority=""}?
      at_decode_too: true
    - sglang:num_queue_reqs
  waiting_deferred:
    from: >-
      sglang:num_grammar_queue_reqs{priority=""}? + sglang:num_decode_transfer_queue_reqs{priority=""}?
      + sglang:num_prefill_bootstrap_queue_reqs{priority=""}? + sglang:num_prefill_prealloc_queue_reqs{priority=""}?
    at_decode_too: true
  waiting_for_kv: sglang:num_decode_prealloc_queue_reqs{priority="",engine_type!~"unified|prefill"}
  requests_per_second:
    - from: sglang:num_requests_total
      moves: finish
    - from: sglang:e2e_request_latency_seconds_count
      moves: finish
      zero_when: &serving sglang:num_running_reqs? + sglang:max_total_num_tokens?
  errors_per_second:
    from: sglang:http_responses_total{method="POST",status_code=~"5..|429"}
    moves: finish
    estimated: true # a stream that fails half-way has already answered 200
    zero_when: sglang:http_requests_total? + sglang:http_responses_total?
  preemptions_per_second:
    from: sglang:num_retracted_requests_total
    zero_when: sglang:realtime_tokens_total
  input_tokens_per_second:
    - sglang:realtime_tokens_total{mode=~"prefill_compute|prefill_cache"}
    - from: sglang:prompt_tokens_total
      moves: finish
      zero_when: *serving
  # gen_throughput is not used: it keeps its last value when traffic stops.
  output_tokens_per_second:
    # mode="decode" leaves out each request's first token.
    - sglang:realtime_tokens_total{mode="decode"} + sglang:time_to_first_token_seconds_count?
    - from: sglang:inter_token_latency_seconds_count + sglang:time_to_first_token_seconds_count?
      estimated: true
    - from: sglang:generation_tokens_total
      moves: finish
      zero_when: *serving
  stream_tokens_per_second: sglang:inter_token_latency_seconds_count / sglang:inter_token_latency_seconds_sum
  steps_per_second: sglang:cuda_graph_passes_total{mode=~"decode.*"} # a prefill has passes of its own, which make no batch of tokens
  input_tokens_total: sglang:prompt_tokens_total
  output_tokens_total: sglang:generation_tokens_total
  kv_usage: sglang:token_usage
  prefix_hit_ratio:
    - sglang:prefill_effective_tokens_total{mode=~".*_hit"}? / sglang:prefill_effective_tokens_total
    - sglang:realtime_tokens_total{mode="prefill_cache"}? / sglang:realtime_tokens_total{mode=~"prefill_compute|prefill_cache"}
    - sglang:cached_tokens_total / sglang:prompt_tokens_total
    # In versions that have these labels, every decode report sets the gauge to 0.
    - from: sglang:cache_hit_rate
      unless: sglang:prompt_tokens_total{is_streaming!=""}? + sglang:cache_hit_rate{engine_type!=""}?
      gauge: true
      lifetime: true
      estimated: true

  ttft:
    from: sglang:time_to_first_token_seconds
    prefer: {is_streaming: "true"} # an answer that is not streamed is first seen after 50 tokens
    zero_when: *serving
  itl:
    from: sglang:inter_token_latency_seconds
    zero_when: sglang:max_total_num_tokens
  tpot:
    from: sglang:time_per_output_token_seconds
    estimated: true # it mixes running means with figures that include the first token
  e2e:
    from: sglang:e2e_request_latency_seconds
    zero_when: *serving
  queue_time:
    from: sglang:queue_time_seconds
    zero_when: sglang:max_total_num_tokens
  prefill_time: sglang:per_stage_req_latency_seconds{stage="prefill_forward"}

  finish_cancelled_per_second:
    from: sglang:num_aborted_requests_total
    moves: finish
  finish_error_per_second:
    from: sglang:http_responses_total{method="POST",status_code=~"5..",status_code!="503"}
    moves: finish
    estimated: true
    zero_when: sglang:http_responses_total
  rejected_per_second:
    from: sglang:http_responses_total{method="POST",status_code=~"429|503"}
    moves: finish
    zero_when: sglang:http_responses_total
  client_errors_per_second:
    from: sglang:http_responses_total{method="POST",status_code=~"4..",status_code!~"429|499"}
    moves: finish
    zero_when: sglang:http_responses_total
  requests_ended: sglang:num_requests_total
  preemptions_total:
    from: sglang:num_retracted_requests_total
    zero_when: sglang:realtime_tokens_total
  input_length:
    - sglang:prompt_tokens_histogram
    - sglang:prompt_tokens_total / sglang:num_requests_total
  output_length:
    - sglang:generation_tokens_histogram
    - sglang:generation_tokens_total / sglang:num_requests_total

  computed_tokens_per_second:
    - sglang:realtime_tokens_total{mode="prefill_compute"}
    - from: sglang:prompt_tokens_total - sglang:cached_tokens_total
      moves: finish
  cached_tokens_per_second:
    - from: sglang:realtime_tokens_total{mode="prefill_cache"}
      zero_when: sglang:realtime_tokens_total
    - from: sglang:cached_tokens_total
      moves: finish
  kv_tokens_used: sglang:num_used_tokens
  kv_tokens_capacity: sglang:max_total_num_tokens
  cpu_kv_usage: sglang:hicache_host_used_tokens / sglang:hicache_host_total_tokens
  cpu_prefix_hit_ratio:
    - sglang:prefill_effective_tokens_total{mode=~"host_hit|storage_hit"} / sglang:prefill_effective_tokens_total
    - sglang:cached_tokens_total{cache_source=~"host|storage.*"} / sglang:prompt_tokens_total

  kv_transfers: >-
    sglang:num_prefill_inflight_queue_reqs{priority="",engine_type!="unified"}?
    + sglang:num_decode_transfer_queue_reqs{priority="",engine_type!="unified"}?
  kv_transfer_time: {from: "sglang:kv_transfer_latency_ms", scale: 0.001}
  kv_transfer_bytes_per_second: {from: "sglang:kv_transfer_total_mb_sum", scale: 1048576}
  kv_transfer_failures_per_second:
    from: sglang:num_bootstrap_failed_reqs_total? + sglang:num_transfer_failed_reqs_total?
    moves: finish
    zero_when: sglang:num_running_reqs{engine_type=~"prefill|decode"}
  model_flops: {from: "sglang:estimated_flops_per_gpu_total", estimated: true}
  model_memory_bytes_per_second:
    from: sglang:estimated_read_bytes_per_gpu_total + sglang:estimated_write_bytes_per_gpu_total?
    estimated: true

  spec_drafts_per_second:
    from: sglang:spec_verify_calls_total
    moves: finish
  # The gauges are of the last few steps, and keep their values when traffic stops.
  spec_acceptance_ratio:
    from: sglang:spec_accept_rate
    gauge: true
    off_at_zero: true
    estimated: true
  spec_accept_length:
    - from: sglang:generation_tokens_total / sglang:spec_verify_calls_total
      estimated: true
    - from: sglang:spec_accept_length
      gauge: true
      off_at_zero: true
      estimated: true

  http_requests_per_second:
    from: &answers sglang:http_responses_total{endpoint!~"/metrics/?|/props|/prometheus/metrics"}
    moves: finish
    by: &http {method: method, path: endpoint, status: status_code}
    zero_when: sglang:http_responses_total
  http_errors_per_second:
    from: sglang:http_responses_total{method="POST",status_code=~"5.."}
    moves: finish
    zero_when: *answers
  http_responses:
    from: *answers
    by: *http
  lora_running: sglang:lora_pool_slots_used
  context_length: sglang:context_len{dp_rank=~"|0"}

hints:
  "*put_length": start SGLang with --collect-tokens-histogram
  cpu_*: start SGLang with --enable-hierarchical-cache
  spec_accept*: start SGLang with --speculative-algorithm
  spec_accepted_tokens_per_second: SGLang does not export it
  spec_drafts_per_second: start SGLang 0.5.13 or later with --speculative-algorithm
  lora_running: start SGLang with --enable-lora
  waiting_for_kv: &split only a server started with --disaggregation-mode has it
  kv_transfers: *split
  model_flops: &mfu start SGLang with --enable-mfu-metrics
  model_memory_bytes_per_second: *mfu

advice:
  kv-exhausted: raise --mem-fraction-static, or set --kv-cache-dtype fp8_e5m2; a higher --schedule-conservativeness only stops the preemptions
  concurrency-limit: raise --max-running-requests
  prefill-bound: set --enable-mixed-chunk and lower --chunked-prefill-size for a smoother ITL, or raise that for a shorter TTFT
  prefix-cache-drop: try --schedule-policy lpm, or raise --mem-fraction-static if prefixes are being evicted
