name: trtllm
title: TensorRT-LLM
# Its first form had no prefix. NIM uses those bare names too, but without engine_type.
prefixes: [trtllm_, "trtllm:", ""]
recognise:
  - trtllm_request_success_total{engine_type!=""}? + trtllm_num_requests_running{engine_type!=""}? + trtllm_time_to_first_token_seconds_count{engine_type!=""}?
model: model_name
parts: dp_rank # with attention data parallelism, each rank has a KV cache of its own
about:
  models: model # Dynamo adds the name by which its frontend knows the model
path: /prometheus/metrics
path_first: true # reading its /metrics empties a queue of records that are meant for others
health: /health
enable: "set return_perf_metrics: true"

signals:
  worker: trtllm_request_success_total{dynamo_component!=""}
  prefill: trtllm_request_success_total{dynamo_component=~".*prefill.*"}

fields:
  # These gauges are refreshed only when a request ends.
  running:
    from: trtllm_num_requests_running
    estimated: true
  waiting:
    from: trtllm_num_requests_waiting
    estimated: true
  swapped: trtllm_num_paused_requests
  requests_per_second:
    from: trtllm_request_success_total
    moves: finish
  errors_per_second:
    from: trtllm_request_error_total{http_code=~"5..|429|"}
    moves: finish
    zero_when: trtllm_generation_tokens_total
  input_tokens_per_second:
    from: trtllm_prompt_tokens_total
    moves: finish
  output_tokens_per_second:
    from: trtllm_generation_tokens_total
    moves: finish
  stream_tokens_per_second:
    - (trtllm_generation_tokens_total - trtllm_request_success_total) / trtllm_request_decode_time_seconds_sum
    - from: trtllm_time_per_output_token_seconds_count / trtllm_time_per_output_token_seconds_sum
      estimated: true
  input_tokens_total: trtllm_prompt_tokens_total
  output_tokens_total: trtllm_generation_tokens_total
  kv_usage:
    - trtllm_kv_cache_utilization
    - trtllm_kv_cache_used_blocks / trtllm_kv_cache_max_blocks
  prefix_hit_ratio:
    - trtllm_prompt_cached_tokens_total / trtllm_prompt_tokens_total
    - trtllm_kv_cache_reused_blocks_total? / (trtllm_kv_cache_reused_blocks_total? + trtllm_kv_cache_missed_blocks_total)
    - from: trtllm_kv_cache_hit_rate
      gauge: true
      lifetime: true

  ttft: trtllm_time_to_first_token_seconds
  tpot: trtllm_time_per_output_token_seconds
  e2e: trtllm_e2e_request_latency_seconds
  queue_time: trtllm_request_queue_time_seconds
  prefill_time: trtllm_request_prefill_time_seconds
  decode_time: trtllm_request_decode_time_seconds
  inference_time: trtllm_request_inference_time_seconds

  finish_stop_per_second:
    from: trtllm_request_success_total{finished_reason=~"stop|end_id|stop_words"}
    moves: finish
    zero_when: trtllm_request_success_total
  finish_length_per_second:
    from: trtllm_request_success_total{finished_reason=~"length"}
    moves: finish
    zero_when: trtllm_request_success_total
  finish_cancelled_per_second:
    from: trtllm_request_success_total{finished_reason=~"cancelled|abort|timeout"}
    moves: finish
    zero_when: trtllm_request_success_total
  finish_error_per_second:
    from: trtllm_request_error_total{http_code=~"5..|",http_code!="503"}
    moves: finish
    zero_when: trtllm_generation_tokens_total
  rejected_per_second:
    from: trtllm_request_error_total{http_code=~"429|503"}
    moves: finish
    zero_when: trtllm_generation_tokens_total
  client_errors_per_second:
    from: trtllm_request_error_total{http_code=~"4..",http_code!~"429|499"}
    moves: finish
    zero_when: trtllm_generation_tokens_total
  requests_ended:
    from: trtllm_request_success_total
    by: {reason: finished_reason}
  input_length: trtllm_prompt_tokens_total / trtllm_request_success_total
  output_length: trtllm_generation_tokens_total / trtllm_request_success_total
  computed_tokens_per_second:
    from: trtllm_prompt_tokens_total - trtllm_prompt_cached_tokens_total?
    moves: finish
  cached_tokens_per_second:
    from: trtllm_prompt_cached_tokens_total
    moves: finish
    zero_when: trtllm_prompt_tokens_total
  kv_tokens_used: trtllm_kv_cache_used_blocks * trtllm_kv_cache_tokens_per_block
  kv_tokens_capacity: trtllm_kv_cache_max_blocks * trtllm_kv_cache_tokens_per_block
  concurrency_limit: trtllm_max_num_active_requests
  cpu_kv_usage: trtllm_kv_cache_host_utilization
  kv_offload_store_bytes_per_second: {from: trtllm_kv_cache_offload_bytes_total, moves: finish}
  kv_offload_load_bytes_per_second: {from: trtllm_kv_cache_onboard_bytes_total, moves: finish}
  spec_draft_tokens_per_second:
    from: trtllm_spec_decode_num_draft_tokens_total
    moves: finish
  spec_accepted_tokens_per_second:
    from: trtllm_spec_decode_num_accepted_tokens_total
    moves: finish
  spec_acceptance_ratio: trtllm_spec_decode_num_accepted_tokens_total / trtllm_spec_decode_num_draft_tokens_total

hints:
  running: &iterations "set enable_iter_perf_stats: true in the file given to --extra_llm_api_options"
  waiting: *iterations
  concurrency_limit: *iterations
  kv_usage*: *iterations
  kv_tokens_*: *iterations

advice:
  kv-exhausted: raise --kv_cache_free_gpu_memory_fraction
  concurrency-limit: raise --max_batch_size
  prefill-bound: lower --max_num_tokens, with chunked prefill on, for a smoother ITL
