name: vllm-omni
title: vLLM-Omni
# A request passes through several stages, and each has vLLM's own series. The pipeline's series count it once.
# Tokens and the KV cache are of the first stage, since later ones make audio or images. Every stage is a part.
prefixes: ["vllm_omni:", "vllm:omni_"]
recognise: vllm_omni:num_requests_running? + vllm_omni:num_requests_waiting?
model: model_name
parts: [stage, replica]
health: /health

signals:
  started: process_start_time_seconds

fields:
  running: {from: "vllm_omni:num_requests_running", parts: "vllm:num_requests_running"}
  waiting: {from: "vllm_omni:num_requests_waiting", parts: "vllm:num_requests_waiting"}
  requests_per_second:
    - from: vllm_omni:requests_success_total
      moves: finish
      parts: vllm:request_success_total
    - from: vllm:request_success_total{stage="0"}
      moves: finish
      parts: vllm:request_success_total
  preemptions_per_second: vllm:num_preemptions_total
  input_tokens_per_second:
    from: vllm:prompt_tokens_total{stage="0"}
    parts: vllm:prompt_tokens_total
  output_tokens_per_second:
    from: vllm:generation_tokens_total{stage="0"}
    parts: vllm:generation_tokens_total
  stream_tokens_per_second:
    from: (vllm:generation_tokens_total{stage="0"} - vllm:time_to_first_token_seconds_count{stage="0"}?) / vllm:inter_token_latency_seconds_sum{stage="0"}
    parts: (vllm:generation_tokens_total - vllm:time_to_first_token_seconds_count?) / vllm:inter_token_latency_seconds_sum
  input_tokens_total: vllm:prompt_tokens_total{stage="0"}
  output_tokens_total: vllm:generation_tokens_total{stage="0"}
  kv_usage:
    from: vllm:kv_cache_usage_perc{stage="0"}
    parts: vllm:kv_cache_usage_perc
  prefix_hit_ratio:
    from: vllm:prefix_cache_hits_total{stage="0"} / vllm:prefix_cache_queries_total{stage="0"}
    parts: vllm:prefix_cache_hits_total / vllm:prefix_cache_queries_total
    estimated_while: vllm:num_preemptions_total

  ttft:
    from: vllm:time_to_first_token_seconds{stage="0"}
    parts: vllm:time_to_first_token_seconds
  itl:
    from: vllm:inter_token_latency_seconds{stage="0"}
    parts: vllm:inter_token_latency_seconds
  tpot: vllm:request_time_per_output_token_seconds{stage="0"}
  e2e: [vllm_omni:e2e_request_latency_s, vllm_omni:e2e_request_latency_seconds]
  queue_time: vllm:request_queue_time_seconds{stage="0"}
  prefill_time: vllm:request_prefill_time_seconds{stage="0"}
  decode_time: vllm:request_decode_time_seconds{stage="0"}
  http_time: http_request_duration_highr_seconds

  finish_stop_per_second: {from: 'vllm_omni:requests_success_total{finished_reason="stop"}', moves: finish}
  finish_length_per_second: {from: 'vllm_omni:requests_success_total{finished_reason="length"}', moves: finish}
  finish_cancelled_per_second: {from: 'vllm_omni:requests_success_total{finished_reason="abort"}', moves: finish}
  requests_ended:
    from: vllm_omni:requests_success_total
    by: {reason: finished_reason}
  preemptions_total: vllm:num_preemptions_total
  input_length: vllm:request_prompt_tokens{stage="0"}
  output_length: vllm:request_generation_tokens{stage="0"}

  http_requests_per_second:
    from: http_requests_total
    moves: finish
    by: &http {method: method, path: handler, status: status}
  http_errors_per_second:
    from: http_requests_total{status=~"5.."}
    moves: finish
    zero_when: http_requests_total
  http_responses:
    from: http_requests_total
    by: *http
  open_files: process_open_fds

advice:
  kv-exhausted: raise gpu_memory_utilization in the config of the stage that is full
