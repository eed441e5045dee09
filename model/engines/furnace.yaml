name: furnace
title: Furnace
# Names without furnace_ are those of its JSON document, flattened.
recognise:
  - furnace_llm_requests_running? + furnace_llm_requests_waiting? + furnace_build_info?
  - llm_requests_running + llm_requests_waiting + uptime_seconds
  - total_inferences + in_flight_inferences + uptime_seconds
json_labels:
  llm_name: model
model: model
instances: model
health: /healthz

signals:
  uptime: furnace_uptime_seconds? + uptime_seconds?
  ready: furnace_ready? + ready?

fields:
  running: [furnace_llm_requests_running, llm_requests_running]
  waiting: [furnace_llm_requests_waiting, llm_requests_waiting]
  requests_per_second:
    - from: furnace_llm_requests_finished_total
      moves: finish
    - from: llm_requests_finished_stop + llm_requests_finished_length + llm_requests_finished_cancelled + llm_requests_finished_error
      moves: finish
  errors_per_second:
    - from: furnace_llm_requests_finished_total{reason="error"} + furnace_llm_requests_rejected_total?
      moves: finish
    - from: llm_requests_finished_error + llm_requests_rejected?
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
