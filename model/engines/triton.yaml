name: triton
title: Triton
# One request is counted under each model of an ensemble, so only the LLM becomes an instance.
recognise:
  - nv_trt_llm_request_metrics? + nv_trt_llm_kv_cache_block_metrics?
  - nv_inference_request_success{model!~"ensemble|(pre|post)processing|.*_bls"}
  - nv_inference_request_success
model: model
instances: model

fields:
  running: nv_trt_llm_request_metrics{request_type="scheduled"}
  waiting:
    - nv_trt_llm_request_metrics{request_type="waiting"} + nv_inference_pending_request_count?
    - from: nv_inference_pending_request_count
      estimated: true # a backend's own queue is not in it
  swapped: nv_trt_llm_inflight_batcher_metrics{inflight_batcher_specific_metric="paused_requests"}
  requests_per_second:
    from: nv_inference_request_success + nv_inference_request_failure{reason!="REJECTED"}?
    moves: finish
  errors_per_second:
    from: nv_inference_request_failure{reason!="CANCELED"}
    moves: finish
  input_tokens_per_second:
    - from: nv_llm_input_token_len_sum
      moves: finish
    - vllm:prompt_tokens_total
  output_tokens_per_second:
    - from: nv_llm_output_token_len_sum
      moves: finish
    - vllm:generation_tokens_total
  input_tokens_total: [nv_llm_input_token_len_sum, vllm:prompt_tokens_total]
  output_tokens_total: [nv_llm_output_token_len_sum, vllm:generation_tokens_total]
  kv_usage:
    - nv_trt_llm_kv_cache_block_metrics{kv_cache_block_type="fraction"}
    - nv_trt_llm_kv_cache_block_metrics{kv_cache_block_type="used"} / nv_trt_llm_kv_cache_block_metrics{kv_cache_block_type="max"}

  ttft:
    - vllm:time_to_first_token_seconds
    - from: nv_inference_first_response_histogram_ms
      scale: 0.001
      estimated: true # for an answer that is not streamed, it is the end-to-end time
  itl: [vllm:inter_token_latency_seconds, vllm:time_per_output_token_seconds]
  # Its summaries' quantiles are over a window of the server's own and cannot be merged, so only means are used.
  e2e:
    - vllm:e2e_request_latency_seconds
    - from: nv_inference_request_duration_us / nv_inference_request_success
      scale: 1e-6
      if: nv_trt_llm_request_metrics? + nv_trt_llm_kv_cache_block_metrics?
    # The vLLM backend releases a request as it hands it over, which ends this duration. Without its series it cannot be told apart.
    - from: nv_inference_request_duration_us / nv_inference_request_success
      scale: 1e-6
      estimated: true
      unless: vllm:generation_tokens_total
  queue_time:
    from: nv_inference_queue_duration_us / nv_inference_request_success
    scale: 1e-6
    estimated: true # waiting inside an LLM backend is not in it

  finish_cancelled_per_second:
    from: nv_inference_request_failure{reason="CANCELED"}
    moves: finish
  finish_error_per_second:
    from: nv_inference_request_failure{reason!~"CANCELED|REJECTED"}
    moves: finish
  rejected_per_second:
    from: nv_inference_request_failure{reason="REJECTED"}
    moves: finish
  requests_ended:
    from: nv_inference_request_success + nv_inference_request_failure{reason!="REJECTED"}?
    by: {reason: reason}
  input_length: nv_llm_input_token_len
  output_length: nv_llm_output_token_len
  concurrency_limit: nv_trt_llm_request_metrics{request_type="max"}
  kv_tokens_used: nv_trt_llm_kv_cache_block_metrics{kv_cache_block_type="used"} * nv_trt_llm_kv_cache_block_metrics{kv_cache_block_type="tokens_per"}
  kv_tokens_capacity: nv_trt_llm_kv_cache_block_metrics{kv_cache_block_type="max"} * nv_trt_llm_kv_cache_block_metrics{kv_cache_block_type="tokens_per"}

hints:
  ttft: start Triton with --metrics-config histogram_latencies=true
