name: vllm
title: vLLM
prefixes: ["vllm:", vllm_, "ray_vllm:", ray_vllm_, "aphrodite:"]
recognise: vllm:num_requests_running? + vllm:num_requests_waiting? + vllm:generation_tokens_total?
model: model_name
parts: engine
about:
  models: model # Dynamo adds the name by which its frontend knows the model
health: /health
enable: drop --disable-log-stats

signals:
  started: process_start_time_seconds
  awake: vllm:engine_sleep_state{sleep_state="awake"}
  worker: vllm:num_requests_running{dynamo_component!=""}
  prefill: vllm:num_requests_running{dynamo_component=~".*prefill.*"}

fields:
  running: vllm:num_requests_running
  waiting: vllm:num_requests_waiting
  waiting_deferred: vllm:num_requests_waiting_by_reason{reason="deferred"}
  open_files: process_open_fds
  swapped: vllm:num_requests_swapped
  requests_per_second:
    - from: vllm:request_success_total
      moves: finish
    - from: vllm:e2e_request_latency_seconds_count
      moves: finish
  errors_per_second:
    from: vllm:request_success_total{finished_reason="error"}? + vllm:admission_rejections_total?
    moves: finish
  preemptions_per_second: vllm:num_preemptions_total
  input_tokens_per_second: vllm:prompt_tokens_total
  output_tokens_per_second: vllm:generation_tokens_total
  # Not 1 / ITL: with speculation, one gap yields several tokens. No gap comes before an answer's first token.
  stream_tokens_per_second:
    - (vllm:generation_tokens_total - vllm:time_to_first_token_seconds_count?) / vllm:inter_token_latency_seconds_sum
    - (vllm:generation_tokens_total - vllm:time_to_first_token_seconds_count?) / vllm:time_per_output_token_seconds_sum
  steps_per_second: vllm:iteration_tokens_total_count
  input_tokens_total: vllm:prompt_tokens_total
  output_tokens_total: vllm:generation_tokens_total
  kv_usage:
    - vllm:kv_cache_usage_perc
    - vllm:gpu_cache_usage_perc
  # A preempted request finds its own blocks again, and is counted at every try to put it back in the batch.
  prefix_hit_ratio:
    - from: vllm:prefix_cache_hits_total / vllm:prefix_cache_queries_total
      estimated_while: vllm:num_preemptions_total
    - from: vllm:gpu_prefix_cache_hits_total / vllm:gpu_prefix_cache_queries_total
      estimated_while: vllm:num_preemptions_total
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
  prefill_time: vllm:request_prefill_time_seconds
  decode_time: vllm:request_decode_time_seconds
  inference_time: vllm:request_inference_time_seconds
  http_time: http_request_duration_highr_seconds

  finish_stop_per_second:
    from: vllm:request_success_total{finished_reason=~"stop|repetition"}
    moves: finish
  finish_length_per_second:
    from: vllm:request_success_total{finished_reason="length"}
    moves: finish
    zero_when: vllm:request_success_total
  finish_cancelled_per_second:
    from: &aborted vllm:request_success_total{finished_reason="abort"}
    once_moved: *aborted # V1 lists it at 0 however many clients hang up
    moves: finish
  finish_error_per_second:
    from: vllm:request_success_total{finished_reason="error"}
    moves: finish
  rejected_per_second:
    from: vllm:admission_rejections_total
    moves: finish
  client_errors_per_second:
    from: http_requests_total{method="POST",status=~"4..",status!~"429|499"}
    moves: finish
    zero_when: http_requests_total
  corrupted_per_second:
    from: vllm:corrupted_requests_total
    moves: finish
  requests_ended:
    from: vllm:request_success_total
    by: {reason: finished_reason}
  preemptions_total: vllm:num_preemptions_total
  input_length: vllm:request_prompt_tokens
  output_length: vllm:request_generation_tokens
  request_n: vllm:request_params_n
  request_max_tokens: vllm:request_params_max_tokens

  # The cache's own counters run away while the KV cache is full, so figures from them are estimates.
  computed_tokens_per_second:
    - vllm:prompt_tokens_by_source_total{source="local_compute"}
    - vllm:prompt_tokens_total - vllm:prompt_tokens_cached_total
    - from: vllm:prompt_tokens_total - vllm:prefix_cache_hits_total
      estimated: true
  cached_tokens_per_second:
    - vllm:prompt_tokens_cached_total
    - vllm:prompt_tokens_by_source_total{source!="local_compute"}
    - from: vllm:prefix_cache_hits_total
      estimated: true
  kv_tokens_capacity:
    - vllm:cache_config_info@kv_cache_size_tokens
    - from: vllm:cache_config_info@block_size * vllm:cache_config_info@num_gpu_blocks
      estimated: true
  kv_tokens_used:
    - from: vllm:kv_cache_usage_perc * vllm:cache_config_info@kv_cache_size_tokens
      estimated: true
    - from: vllm:kv_cache_usage_perc * vllm:cache_config_info@block_size * vllm:cache_config_info@num_gpu_blocks
      estimated: true
    - from: vllm:gpu_cache_usage_perc * vllm:cache_config_info@block_size * vllm:cache_config_info@num_gpu_blocks
      estimated: true
  cpu_kv_usage: vllm:cpu_cache_usage_perc
  cpu_prefix_hit_ratio:
    - from: vllm:cpu_prefix_cache_hit_rate
      gauge: true
      lifetime: true
    - vllm:external_prefix_cache_hits_total / vllm:external_prefix_cache_queries_total

  kv_transfer_time: vllm:nixl_xfer_time_seconds
  kv_transfer_bytes_per_second: vllm:nixl_bytes_transferred_sum
  # Later versions count failed notifications in it too, so those are not added.
  kv_transfer_failures_per_second: {from: "vllm:nixl_num_failed_transfers_total", moves: finish}
  kv_transfer_expired_per_second: {from: "vllm:nixl_num_kv_expired_reqs_total", moves: finish}
  kv_offload_store_bytes_per_second:
    - vllm:kv_offload_store_bytes_total
    - vllm:kv_offload_total_bytes_total{transfer_type="GPU_to_CPU"}
  kv_offload_load_bytes_per_second:
    - vllm:kv_offload_load_bytes_total
    - vllm:kv_offload_total_bytes_total{transfer_type="CPU_to_GPU"}

  # These are listed, and stay at 0, while they are turned off.
  model_flops:
    from: &flops vllm:estimated_flops_per_gpu_total
    estimated: true
    once_moved: *flops
  model_memory_bytes_per_second:
    from: vllm:estimated_read_bytes_per_gpu_total + vllm:estimated_write_bytes_per_gpu_total
    estimated: true
    once_moved: *flops

  # V0 adds its lifetime totals to its counters at every report, so only its gauges are used.
  spec_drafts_per_second: vllm:spec_decode_num_drafts_total
  spec_draft_tokens_per_second:
    from: vllm:spec_decode_num_draft_tokens_total
    unless: &v0 vllm:spec_decode_efficiency
  spec_accepted_tokens_per_second:
    from: vllm:spec_decode_num_accepted_tokens_total
    unless: *v0
  spec_emitted_tokens_per_second:
    from: vllm:spec_decode_num_accepted_tokens_total + vllm:spec_decode_num_drafts_total
    estimated: true
  spec_acceptance_ratio:
    - from: vllm:spec_decode_draft_acceptance_rate
      gauge: true
      lifetime: true
    - vllm:spec_decode_num_accepted_tokens_total / vllm:spec_decode_num_draft_tokens_total
  spec_efficiency:
    - from: vllm:spec_decode_efficiency
      gauge: true
      lifetime: true
    - from: (vllm:spec_decode_num_accepted_tokens_total + vllm:spec_decode_num_drafts_total) / (vllm:spec_decode_num_draft_tokens_total + vllm:spec_decode_num_drafts_total)
      estimated: true
  spec_accept_length: (vllm:spec_decode_num_accepted_tokens_total + vllm:spec_decode_num_drafts_total) / vllm:spec_decode_num_drafts_total
  spec_position_acceptance:
    from: vllm:spec_decode_num_accepted_tokens_per_pos_total / vllm:spec_decode_num_drafts_total
    by: {position: position}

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
  http_path_time:
    from: http_request_duration_seconds_sum / http_request_duration_seconds_count
    by: {method: method, path: handler}

  # Each set of adapters stays on the page, with the time at which it last held as its value.
  lora_running:
    from: vllm:lora_requests_info
    newest: true
    by: {adapter: running_lora_adapters}
  lora_waiting:
    from: vllm:lora_requests_info
    newest: true
    by: {adapter: waiting_lora_adapters}

hints:
  spec_*: start vLLM with --speculative-config
  lora_*: start vLLM with --enable-lora
  http_*: vLLM counts HTTP requests from 0.8.3, on its own port, after the first one
  errors_per_second: vLLM counts failed requests from about 0.13
  finish_error_per_second: vLLM counts failed requests from about 0.13
  tpot: vLLM exports it from 0.11; its older time_per_output_token_seconds is ITL
  swapped: only vLLM's V0 engine swaps; V1 preempts
  cpu_kv_usage: only vLLM's V0 engine reports how full its CPU cache is
  cpu_prefix_hit_ratio: start vLLM with a KV connector (--kv-transfer-config)
  kv_transfer_*: vLLM exports it with the NixlConnector (--kv-transfer-config)
  kv_offload_*: vLLM exports it with the OffloadingConnector (--kv-transfer-config)
  model_flops: &mfu start vLLM with --enable-mfu-metrics
  model_memory_bytes_per_second: *mfu
  corrupted_per_second: start vLLM with VLLM_COMPUTE_NANS_IN_LOGITS=1
  rejected_per_second: vLLM rejects requests only in versions that have --max-num-queued-reqs

advice:
  kv-exhausted: raise --gpu-memory-utilization, or set --kv-cache-dtype fp8; a lower --max-num-seqs only stops the preemptions
  concurrency-limit: raise --max-num-seqs
  prefill-bound: lower --max-num-batched-tokens for a smoother ITL, or raise it for a shorter TTFT
  prefix-cache-drop: raise --gpu-memory-utilization if prefixes are being evicted
