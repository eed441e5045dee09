name: vllm-router
title: vLLM's production-stack router
# Its series have vLLM's prefix, and name a back end in the label server.
recognise: &router
  - vllm:healthy_pods_total{server!=""}? + vllm:current_qps{server!=""}? + vllm:num_incoming_requests_total?
  - router_cpu_usage_percent + router_disk_usage_percent # all that it has before its first back end
about:
  models: [vllm:request_latency_seconds_count@model, vllm:output_tokens_total@model]
health: /health

signals:
  router: *router
  started: process_start_time_seconds

fields:
  running:
    from: vllm:num_requests_running
    estimated: true # those that wait at a back end are in it
    zero_when: vllm:healthy_pods_total
  requests_per_second:
    - from: vllm:request_latency_seconds_count
      moves: finish
    - from: vllm:num_incoming_requests_total
      moves: finish
    - from: vllm:current_qps
      gauge: true
      estimated: true
  errors_per_second: &failures
    from: vllm:request_errors_total
    moves: finish
    estimated: true # a back end's own 5xx answer is not in it
    zero_when: vllm:num_incoming_requests_total
  finish_error_per_second: *failures
  e2e: vllm:request_latency_seconds

  # It counts the tokens only of answers that are not streamed.
  input_tokens_per_second: {from: "vllm:input_tokens_total", moves: finish, estimated: true}
  output_tokens_per_second: {from: "vllm:output_tokens_total", moves: finish, estimated: true}
  input_tokens_total: {from: "vllm:input_tokens_total", estimated: true}
  output_tokens_total: {from: "vllm:output_tokens_total", estimated: true}

  backends: {from: "vllm:healthy_pods_total", tally: series}
  backends_healthy:
    from: vllm:healthy_pods_total
    tally: nonzero
    by: &backend {backend: server}
  backends_unhealthy: {from: "vllm:healthy_pods_total", tally: zero}
  backend_running:
    from: vllm:num_requests_running
    by: *backend
  backend_requests_per_second:
    from: vllm:request_latency_seconds_count
    moves: finish
    by: *backend
  backend_errors_per_second:
    from: vllm:request_latency_seconds_count{status="error"}
    moves: finish
    estimated: true # a client's own mistakes are in it
    by: *backend
    zero_when: vllm:request_latency_seconds_count
  open_files: process_open_fds
