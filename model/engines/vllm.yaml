name: vllm
title: vLLM
prefixes: ["vllm:", vllm_, "ray_vllm:", ray_vllm_, "aphrodite:"]
recognise: vllm:num_requests_running? + vllm:num_requests_waiting? + vllm:generation_tokens_total?
model: model_name
parts: [engine, WorkerId]
health: /health
enable: drop --disable-log-stats

signals:
  started: process_start_time_seconds
  awake: vllm:engine_sleep_state{sleep_state="awake"}

fields:
  running: vllm:num_requests_running
  waiting: vllm:num_requests_waiting
  swapped: vllm:num_requests_swapped
  requests_per_second:
    - from: vllm:request_success_total
      moves: finish
    - from: vllm:e2e_request_latency_seconds_count
      moves: finish
  errors_per_second:
    from: vllm:request_success_total{finished_reason="error"}
    moves: finish
  preemptions_per_second: vllm:num_preemptions_total
  input_tokens_per_second: vllm:prompt_tokens_total
  output_tokens_per_second: vllm:generation_tokens_total
  # Not 1 / ITL: with speculation, one gap yields several tokens.
  stream_tokens_per_second:
    - vllm:generation_tokens_total / vllm:inter_token_latency_seconds_sum
    - vllm:generation_tokens_total / vllm:time_per_output_token_seconds_sum
  input_tokens_total: vllm:prompt_tokens_total
  output_tokens_total: vllm:generation_tokens_total
  kv_usage:
    - vllm:kv_cache_usage_perc
    - vllm:gpu_cache_usage_perc
  prefix_hit_ratio:
    - vllm:prefix_cache_hits_total / vllm:prefix_cache_queries_total
    - vllm:gpu_prefix_cache_hits_total / vllm:gpu_prefix_cache_queries_total
    - from: vllm:gpu_prefix_cache_hit_rate
      gauge: true
      lifetime: true

  ttft: vllm:time_to_first_token_seconds
  itl:
    - vllm:inter_token_latency_seconds
    - vllm:time_per_output_token_seconds # ITL, under its old name
  tpot: vllm:request_time_per_output_token_seconds
  e2e: vllm:e2e_request_latency_seconds
  queue_time: vllm:request_queue_time_seconds
