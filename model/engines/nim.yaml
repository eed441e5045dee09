name: nim
title: NIM
# This is NIM 1.x. A later one that passes on vLLM's own page is read as vLLM.
recognise: num_request_max? + request_finish_total?
model: model_name
path: /v1/metrics

signals:
  started: process_start_time_seconds

fields:
  running: num_requests_running
  waiting: num_requests_waiting
  requests_per_second:
    from: request_finish_total
    moves: finish
    zero_when: num_request_max
  errors_per_second:
    from: request_failure_total
    moves: finish
  input_tokens_per_second: prompt_tokens_total
  output_tokens_per_second: generation_tokens_total
  stream_tokens_per_second: time_per_output_token_seconds_count / time_per_output_token_seconds_sum
  input_tokens_total: prompt_tokens_total
  output_tokens_total: generation_tokens_total
  kv_usage: gpu_cache_usage_perc

  ttft: time_to_first_token_seconds
  itl: time_per_output_token_seconds # one observation a token, despite its name
  e2e: e2e_request_latency_seconds

  finish_stop_per_second:
    from: request_finish_total{finished_reason=~"stop"}
    moves: finish
    zero_when: num_request_max
  finish_length_per_second:
    from: request_finish_total{finished_reason=~"length"}
    moves: finish
    zero_when: num_request_max
  finish_cancelled_per_second:
    from: request_finish_total{finished_reason=~"abort|cancelled"}
    moves: finish
    zero_when: num_request_max
  finish_error_per_second:
    from: request_failure_total
    moves: finish
  requests_ended:
    from: request_finish_total
    by: {reason: finished_reason}
  input_length: request_prompt_tokens
  output_length: request_generation_tokens
  open_files: process_open_fds
  concurrency_limit: num_request_max
