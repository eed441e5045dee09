name: llm-d-epp
title: llm-d's endpoint picker
# It writes its current names and their earlier twins together, so each field takes the first that it finds.
prefixes: [inference_objective_, inference_model_]
recognise: &router
  - llm_d_epp_info? + llm_d_epp_ready_endpoints? + llm_d_epp_request_total? + llm_d_epp_request_duration_seconds_count? + llm_d_epp_average_queue_size?
  - inference_extension_info? + inference_pool_ready_pods? + inference_objective_request_total? + inference_pool_average_queue_size?
probe: false # requests go to the gateway that asks it
about:
  models: [llm_d_epp_request_duration_seconds_count@target_model_name, inference_objective_request_duration_seconds_count@target_model_name]

signals:
  router: *router
  started: process_start_time_seconds

fields:
  # The pods' queues are as of the picker's last look at them.
  running:
    - {from: 'llm_d_epp_request_running - llm_d_epp_per_endpoint_queue_size?', estimated: true}
    - {from: 'inference_objective_running_requests - inference_pool_per_pod_queue_size?', estimated: true}
  waiting:
    - {from: 'llm_d_epp_per_endpoint_queue_size? + llm_d_epp_flow_control_queue_size?', estimated: true}
    - {from: 'inference_pool_per_pod_queue_size? + inference_extension_flow_control_queue_size?', estimated: true}
    - {from: llm_d_epp_average_queue_size * llm_d_epp_ready_endpoints, estimated: true}
    - {from: inference_pool_average_queue_size * inference_pool_ready_pods, estimated: true}
  kv_usage: [llm_d_epp_average_kv_cache_utilization, inference_pool_average_kv_cache_utilization]
  requests_per_second:
    - {from: llm_d_epp_request_total, moves: finish}
    - {from: inference_objective_request_total, moves: finish}
  # ModelServerError is any answer but 200, so a client's mistake that a pod found is in it.
  errors_per_second:
    - from: llm_d_epp_request_error_total{error_code!~"BadRequest|Unauthorized|Forbidden|NotFound|PreconditionFailed"}
      moves: finish
      estimated: true
      zero_when: &current llm_d_epp_request_total
    - from: inference_objective_request_error_total{error_code!~"BadRequest|Unauthorized|Forbidden|NotFound|PreconditionFailed"}
      moves: finish
      estimated: true
      zero_when: &earlier inference_objective_request_total
  finish_error_per_second:
    - {from: 'llm_d_epp_request_error_total{error_code=~"ModelServerError|Internal|Unknown"}', moves: finish, estimated: true, zero_when: *current}
    - {from: 'inference_objective_request_error_total{error_code=~"ModelServerError|Internal|Unknown"}', moves: finish, estimated: true, zero_when: *earlier}
  rejected_per_second:
    - {from: 'llm_d_epp_request_error_total{error_code=~".*ResourceExhausted|ServiceUnavailable"}', moves: finish, zero_when: *current}
    - {from: 'inference_objective_request_error_total{error_code=~".*ResourceExhausted|ServiceUnavailable"}', moves: finish, zero_when: *earlier}
  client_errors_per_second:
    - from: llm_d_epp_request_error_total{error_code=~"BadRequest|Unauthorized|Forbidden|NotFound|PreconditionFailed"}
      moves: finish
      zero_when: *current
    - from: inference_objective_request_error_total{error_code=~"BadRequest|Unauthorized|Forbidden|NotFound|PreconditionFailed"}
      moves: finish
      zero_when: *earlier

  # It counts the tokens only of answers that carry their usage.
  input_tokens_per_second:
    - {from: llm_d_epp_request_input_tokens_sum, moves: finish, estimated: true}
    - {from: inference_objective_input_tokens_sum, moves: finish, estimated: true}
  output_tokens_per_second:
    - {from: llm_d_epp_request_output_tokens_sum, moves: finish, estimated: true}
    - {from: inference_objective_output_tokens_sum, moves: finish, estimated: true}
  input_tokens_total: [llm_d_epp_request_input_tokens_sum, inference_objective_input_tokens_sum]
  output_tokens_total: [llm_d_epp_request_output_tokens_sum, inference_objective_output_tokens_sum]
  input_length: [llm_d_epp_request_input_tokens, inference_objective_input_tokens]
  output_length: [llm_d_epp_request_output_tokens, inference_objective_output_tokens]
  prefix_hit_ratio:
    - llm_d_epp_request_cached_tokens_sum / llm_d_epp_request_input_tokens_sum
    - inference_objective_prompt_cached_tokens_sum / inference_objective_input_tokens_sum

  ttft:
    from: llm_d_epp_request_ttft_seconds
    prefer: {streaming: "true"} # an answer that is not streamed is first seen at its end
  itl: llm_d_epp_request_streaming_itl_seconds
  tpot: llm_d_epp_request_streaming_tpot_seconds
  e2e: [llm_d_epp_request_duration_seconds, inference_objective_request_duration_seconds]

  router_waiting: [llm_d_epp_flow_control_queue_size, inference_extension_flow_control_queue_size]
  backends_healthy: [llm_d_epp_ready_endpoints, inference_pool_ready_pods]
  backend_waiting:
    - {from: llm_d_epp_per_endpoint_queue_size, by: {backend: model_server_endpoint}}
    - {from: inference_pool_per_pod_queue_size, by: {backend: model_server_pod}}
  open_files: process_open_fds

hints:
  router_waiting: the picker holds requests only with its feature gate flowControl
