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
health: /health
enable: add --enable-metrics

signals:
  prefill: sglang:num_running_reqs{engine_type="prefill"}
  decode: sglang:num_running_reqs{engine_type="decode"}

# A series is listed only once it has been used, hence zero_when.
fields:
  # priority="" is the total, and the numbered series are its parts.
  running:
    - sglang:num_running_reqs{priority=""}
    - sglang:num_running_reqs
  waiting:
    - sglang:num_queue_reqs{priority=""} + sglang:num_grammar_queue_reqs{priority=""}?
    - sglang:num_queue_reqs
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
  input_tokens_total: sglang:prompt_tokens_total
  output_tokens_total: sglang:generation_tokens_total
  kv_usage: sglang:token_usage
  prefix_hit_ratio:
    - sglang:prefill_effective_tokens_total{mode=~".*_hit"}? / sglang:prefill_effective_tokens_total
    - sglang:realtime_tokens_total{mode="prefill_cache"}? / sglang:realtime_tokens_total{mode=~"prefill_compute|prefill_cache"}
    - sglang:cached_tokens_total / sglang:prompt_tokens_total
    # Only old versions come this far. In later ones every decode report sets the gauge to 0.
    - from: sglang:cache_hit_rate
      gauge: true
      lifetime: true
      estimated: true

  ttft:
    # An answer that is not streamed is first seen after 50 tokens.
    - sglang:time_to_first_token_seconds{is_streaming="true"}
    - from: sglang:time_to_first_token_seconds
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
