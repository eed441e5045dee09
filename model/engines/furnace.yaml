name: furnace
title: Furnace
# Names without furnace_ are those of its JSON document, flattened.
recognise:
  # Tensor models come first, so that one of them gets the series of the tensor routes, which name no model.
  - furnace_model_info? + furnace_inferences_total? + furnace_llm_requests_running? + furnace_llm_requests_waiting? + furnace_build_info?
  - models_inference_count? + llm_requests_running + llm_requests_waiting + uptime_seconds
  - models_inference_count? + total_inferences + in_flight_inferences + uptime_seconds
json_labels:
  llm_name: model
  models_name: model
model: model
instances: model
health: /healthz

signals:
  uptime: [furnace_uptime_seconds, uptime_seconds]
  ready: [furnace_model_ready, furnace_ready, models_ready, ready]

fields:
  running: [furnace_llm_requests_running, llm_requests_running]
  waiting: [furnace_llm_requests_waiting, llm_requests_waiting]
  requests_per_second:
    - from: furnace_llm_requests_finished_total
      moves: finish
    - from: llm_requests_finished_stop + llm_requests_finished_length + llm_requests_finished_cancelled + llm_requests_finished_error
      moves: finish
    - from: furnace_inferences_total + furnace_inference_errors_total?
      moves: finish
    - from: models_inference_count + models_error_count?
      moves: finish
  errors_per_second:
    - from: furnace_llm_requests_finished_total{reason="error"} + furnace_llm_requests_rejected_total?
      moves: finish
    - from: llm_requests_finished_error + llm_requests_rejected?
      moves: finish
    - from: furnace_inference_errors_total
      moves: finish
    - from: models_error_count
      moves: finish
  input_tokens_per_second: [furnace_llm_prompt_tokens_total, llm_prompt_tokens]
  output_tokens_per_second:
    # Its token counter moves only when a request ends well. Text events are live, but one can hold several tokens.
    - from: furnace_llm_inter_token_latency_seconds_count + furnace_llm_time_to_first_token_seconds_count
      estimated: true
    - from: furnace_llm_generation_tokens_total
      moves: finish
    - from: llm_generation_tokens
      moves: finish
  stream_tokens_per_second:
    - from: furnace_llm_inter_token_latency_seconds_count / furnace_llm_inter_token_latency_seconds_sum
      estimated: true
    - from: llm_tokens_per_second
      gauge: true
      lifetime: true
  input_tokens_total: [furnace_llm_prompt_tokens_total, llm_prompt_tokens]
  output_tokens_total: [furnace_llm_generation_tokens_total, llm_generation_tokens]

  ttft:
    - furnace_llm_time_to_first_token_seconds
    - percentiles: {p50: llm_time_to_first_token_ms_p50, p95: llm_time_to_first_token_ms_p95, p99: llm_time_to_first_token_ms_p99}
      scale: 0.001
      lifetime: true
      ceiling: 10
  itl:
    - furnace_llm_inter_token_latency_seconds
    - percentiles: {p50: llm_inter_token_latency_ms_p50, p95: llm_inter_token_latency_ms_p95, p99: llm_inter_token_latency_ms_p99}
      scale: 0.001
      lifetime: true
      ceiling: 10
  queue_time:
    - furnace_llm_queue_seconds
    - percentiles: {p50: llm_queue_time_ms_p50, p95: llm_queue_time_ms_p95, p99: llm_queue_time_ms_p99}
      scale: 0.001
      lifetime: true
      ceiling: 10
  prefill_time:
    - furnace_llm_prefill_seconds
    - percentiles: {p50: llm_prefill_ms_p50, p95: llm_prefill_ms_p95, p99: llm_prefill_ms_p99}
      scale: 0.001
      lifetime: true
      ceiling: 10
  decode_step:
    - furnace_llm_decode_step_seconds
    - percentiles: {p50: llm_decode_step_ms_p50, p95: llm_decode_step_ms_p95, p99: llm_decode_step_ms_p99}
      scale: 0.001
      lifetime: true
      ceiling: 10
  inference_time:
    - from: furnace_inference_duration_seconds
      estimated: true # a tensor model's time includes its queue
    - percentiles: {p50: models_inference_latency_ms_p50, p95: models_inference_latency_ms_p95, p99: models_inference_latency_ms_p99}
      scale: 0.001
      lifetime: true
      ceiling: 10
  http_time:
    - furnace_request_duration_seconds
    - percentiles: {p50: request_latency_ms_p50, p95: request_latency_ms_p95, p99: request_latency_ms_p99}
      scale: 0.001
      lifetime: true
      ceiling: 10

  finish_stop_per_second:
    - from: furnace_llm_requests_finished_total{reason="stop"}
      moves: finish
    - from: llm_requests_finished_stop
      moves: finish
  finish_length_per_second:
    - from: furnace_llm_requests_finished_total{reason="length"}
      moves: finish
    - from: llm_requests_finished_length
      moves: finish
  finish_cancelled_per_second:
    - from: furnace_llm_requests_finished_total{reason="cancelled"}
      moves: finish
    - from: llm_requests_finished_cancelled
      moves: finish
  finish_error_per_second:
    - from: furnace_llm_requests_finished_total{reason="error"}
      moves: finish
    - from: llm_requests_finished_error
      moves: finish
  rejected_per_second:
    - from: furnace_llm_requests_rejected_total
      moves: finish
    - from: llm_requests_rejected
      moves: finish
  requests_ended:
    - from: furnace_llm_requests_finished_total
      by: {reason: reason}
    - llm_requests_finished_stop + llm_requests_finished_length + llm_requests_finished_cancelled + llm_requests_finished_error
    - furnace_inferences_total + furnace_inference_errors_total?
    - models_inference_count + models_error_count?
  input_length: furnace_llm_prompt_tokens_total / furnace_llm_queue_seconds_count
  output_length: furnace_llm_generation_tokens_total / furnace_llm_requests_finished_total{reason=~"stop|length"}
  model_memory_bytes:
    from: furnace_model_size_bytes
    estimated: true # the size of its file
  batch_size:
    - furnace_batch_items_total / furnace_batches_total
    - from: models_average_batch_size
      gauge: true
      lifetime: true
      off_at_zero: true

hints:
  prefill_time: only Furnace's own scheduler times it
  decode_step: only Furnace's own scheduler times it
  http_time: Furnace times only its tensor routes
