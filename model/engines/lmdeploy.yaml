name: lmdeploy
title: LMDeploy
prefixes: ["lmdeploy:", lmdeploy_]
recognise: lmdeploy:num_requests_running? + lmdeploy:generation_tokens_total?
model: model_name
parts: engine
health: /health

signals:
  started: process_start_time_seconds

# Its gauges are refreshed every 10 s.
fields:
  running: lmdeploy:num_requests_running
  waiting: lmdeploy:num_requests_waiting + lmdeploy:num_api_requests_waiting?
  requests_per_second:
    from: lmdeploy:request_success_total + lmdeploy:num_requests_failed?
    moves: finish
  input_tokens_per_second: lmdeploy:prompt_tokens_total
  output_tokens_per_second: lmdeploy:generation_tokens_total
  stream_tokens_per_second: (lmdeploy:generation_tokens_total - lmdeploy:time_to_first_token_seconds_count?) / lmdeploy:iter_token_latency_sum
  input_tokens_total: lmdeploy:prompt_tokens_total
  output_tokens_total: lmdeploy:generation_tokens_total
  kv_usage: lmdeploy:gpu_cache_usage_perc
  prefix_hit_ratio:
    - lmdeploy:cached_tokens_total / lmdeploy:request_prompt_tokens_sum
    - from: lmdeploy:prefix_cache_hit_rate
      gauge: true
      estimated: true

  # Its time_per_output_token_seconds is observed each step, not each request, so it is no tpot.
  ttft: lmdeploy:time_to_first_token_seconds
  itl: [lmdeploy:iter_token_latency, lmdeploy:time_per_output_token_seconds]
  e2e: lmdeploy:e2e_request_latency_seconds
  queue_time: lmdeploy:request_queue_time_seconds
  prefill_time: lmdeploy:request_prefill_time_seconds
  decode_time: lmdeploy:request_decode_time_seconds
  inference_time: lmdeploy:request_inference_time_seconds

  unfinished_per_second:
    from: lmdeploy:num_requests_failed
    moves: finish
  requests_ended: lmdeploy:request_success_total + lmdeploy:num_requests_failed?
  open_files: process_open_fds
  input_length: lmdeploy:request_prompt_tokens
  output_length: lmdeploy:request_generation_tokens
  computed_tokens_per_second:
    from: lmdeploy:request_prompt_tokens_sum - lmdeploy:cached_tokens_total
    moves: finish
  cached_tokens_per_second:
    from: lmdeploy:cached_tokens_total
    moves: finish

  spec_drafts_per_second: lmdeploy:spec_decode_num_drafts_total
  spec_draft_tokens_per_second: lmdeploy:spec_decode_num_draft_tokens_total
  spec_accepted_tokens_per_second: lmdeploy:spec_decode_num_accepted_tokens_total
  spec_emitted_tokens_per_second:
    from: lmdeploy:spec_decode_num_accepted_tokens_total + lmdeploy:spec_decode_num_drafts_total
    estimated: true
  spec_acceptance_ratio: lmdeploy:spec_decode_num_accepted_tokens_total / lmdeploy:spec_decode_num_draft_tokens_total
  spec_efficiency:
    from: (lmdeploy:spec_decode_num_accepted_tokens_total + lmdeploy:spec_decode_num_drafts_total) / (lmdeploy:spec_decode_num_draft_tokens_total + lmdeploy:spec_decode_num_drafts_total)
    estimated: true
  spec_accept_length: (lmdeploy:spec_decode_num_accepted_tokens_total + lmdeploy:spec_decode_num_drafts_total) / lmdeploy:spec_decode_num_drafts_total
  spec_position_acceptance:
    from: lmdeploy:spec_decode_num_accepted_tokens_per_pos_total / lmdeploy:spec_decode_num_drafts_total
    by: {position: position}

hints:
  errors_per_second: &mixed LMDeploy counts errors and clients that hung up together; see unfinished_per_second
  finish_error_per_second: *mixed

advice:
  kv-exhausted: raise --cache-max-entry-count, or set --quant-policy 8
  concurrency-limit: raise --max-batch-size
  prefill-bound: lower --max-prefill-token-num for a smoother ITL
  prefix-cache-drop: raise --cache-max-entry-count if prefixes are being evicted
