name: dynamo
title: Dynamo
# A worker whose page has its engine's own series is read as that engine, with the role of worker.
prefixes: [dynamo_frontend_, nv_llm_http_service_]
recognise:
  - dynamo_frontend_active_requests? + dynamo_frontend_inflight_requests? + dynamo_frontend_inflight_requests_total? + dynamo_frontend_requests_total? + dynamo_frontend_model_context_length?
  - dynamo_component_inflight_requests{dynamo_endpoint="generate"}? + dynamo_component_requests_total{dynamo_endpoint="generate"}?
model: model
instances: model
health: /health

signals:
  uptime: dynamo_component_uptime_seconds
  router: dynamo_frontend_active_requests? + dynamo_frontend_inflight_requests? + dynamo_frontend_inflight_requests_total? + dynamo_frontend_requests_total? + dynamo_frontend_model_context_length?
  worker: dynamo_component_requests_total{dynamo_endpoint="generate"}
  prefill: dynamo_component_requests_total{dynamo_endpoint="generate",dynamo_component=~".*prefill.*"}

fields:
  # A request counts as queued until its first token, so prefill looks like waiting.
  running:
    - from: dynamo_frontend_active_requests - dynamo_frontend_queued_requests?
      estimated: true
    - from: dynamo_frontend_inflight_requests - dynamo_frontend_queued_requests?
      estimated: true
    - from: dynamo_frontend_inflight_requests_total - dynamo_frontend_queued_requests_total?
      estimated: true
    - from: dynamo_component_inflight_requests{dynamo_endpoint="generate"}
      estimated: true
  waiting:
    - from: dynamo_frontend_queued_requests
      estimated: true
    - from: dynamo_frontend_queued_requests_total
      estimated: true
    - from: dynamo_frontend_stage_requests{stage=~"preprocess|route|dispatch"}
      estimated: true
  requests_per_second:
    - from: dynamo_frontend_requests_total
      moves: finish
      zero_when: dynamo_frontend_model_context_length
    - from: dynamo_component_requests_total{dynamo_endpoint="generate"}
      moves: finish
  errors_per_second:
    - from: dynamo_frontend_requests_total{status="error",error_type!~"cancelled|validation|not_found|not_implemented"}
      moves: finish
      zero_when: dynamo_frontend_requests_total
    - from: dynamo_component_errors_total{dynamo_endpoint="generate",error_type!="cancelled"}
      moves: finish
  input_tokens_per_second: dynamo_frontend_input_sequence_tokens_sum
  output_tokens_per_second:
    - dynamo_frontend_output_tokens_total
    - from: dynamo_frontend_output_sequence_tokens_sum
      moves: finish
  stream_tokens_per_second: dynamo_frontend_inter_token_latency_seconds_count / dynamo_frontend_inter_token_latency_seconds_sum
  input_tokens_total: dynamo_frontend_input_sequence_tokens_sum
  output_tokens_total: [dynamo_frontend_output_tokens_total, dynamo_frontend_output_sequence_tokens_sum]
  kv_usage: [dynamo_component_gpu_cache_usage_percent, dynamo_component_kvstats_gpu_cache_usage_percent]
  prefix_hit_ratio:
    from: dynamo_frontend_cached_tokens_sum / dynamo_frontend_input_sequence_tokens_sum
    once_moved: &reported dynamo_frontend_cached_tokens_count # not every backend reports it

  ttft: dynamo_frontend_time_to_first_token_seconds
  itl: dynamo_frontend_inter_token_latency_seconds
  e2e:
    - dynamo_frontend_request_duration_seconds
    - dynamo_component_request_duration_seconds{dynamo_endpoint="generate"}

  finish_cancelled_per_second:
    from: dynamo_frontend_requests_total{status="error",error_type="cancelled"}
    moves: finish
    zero_when: dynamo_frontend_requests_total
  finish_error_per_second:
    from: dynamo_frontend_requests_total{status="error",error_type=~"|internal|response_timeout"}
    moves: finish
    zero_when: dynamo_frontend_requests_total
  rejected_per_second:
    from: dynamo_frontend_requests_total{status="error",error_type=~"overload|unavailable"}
    moves: finish
    zero_when: dynamo_frontend_requests_total
  client_errors_per_second:
    from: dynamo_frontend_requests_total{status="error",error_type=~"validation|not_found|not_implemented"}
    moves: finish
    zero_when: dynamo_frontend_requests_total
  requests_ended:
    from: dynamo_frontend_requests_total
    by: {reason: error_type}
  input_length: dynamo_frontend_input_sequence_tokens
  output_length: dynamo_frontend_output_sequence_tokens
  cached_tokens_per_second:
    from: dynamo_frontend_cached_tokens_sum
    once_moved: *reported
  http_requests_per_second:
    from: dynamo_frontend_requests_total
    moves: finish
    by: &http {path: endpoint, status: status}
  http_responses:
    from: dynamo_frontend_requests_total
    by: *http
  context_length: dynamo_frontend_model_context_length

  router_waiting: dynamo_frontend_router_queue_pending_requests
  router_retries_per_second:
    from: dynamo_frontend_model_migration_total
    moves: finish

hints:
  kv_*: only workers know it; watch them too, on their DYN_SYSTEM_PORT
