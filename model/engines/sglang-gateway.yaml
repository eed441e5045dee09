name: sglang-gateway
title: SGLang's gateway
recognise: &router smg_worker_health? + smg_worker_pool_size? + smg_worker_requests_active? + smg_router_requests_total? + smg_http_requests_total?
shares_page: true
probe: false # its metrics have a port of their own
about:
  models: 'smg_router_request_duration_seconds_count@model'

signals:
  router: *router

# A series is listed only once it has been used, hence zero_when. The gauges of a worker that was removed read -1.
fields:
  running:
    from: smg_worker_requests_active
    estimated: true # those that wait at a worker are in it
  requests_per_second:
    from: smg_router_requests_total
    moves: finish
    zero_when: *router
  # Its request_errors_total leaves out what it would retry, which is nearly every 5xx.
  errors_per_second:
    - from: smg_http_responses_total{status_code=~"5..|429",path!~"/(health.*|readiness|liveness)"}
      moves: finish
      estimated: true # without the label path, failed health checks are in it
      zero_when: &answers smg_http_responses_total
    - from: smg_router_request_errors_total{error_type!="validation_error"}
      moves: finish
      estimated: true
      unless: *answers
  rejected_per_second:
    from: smg_http_responses_total{status_code=~"429|503",path!~"/(health.*|readiness|liveness)"}
    moves: finish
    estimated: true
    zero_when: *answers
  finish_error_per_second:
    from: smg_http_responses_total{status_code=~"5..",status_code!="503"}
    moves: finish
    zero_when: *answers
  client_errors_per_second:
    from: smg_http_responses_total{status_code=~"4..",status_code!~"404|429|499"}
    moves: finish
    zero_when: *answers
  input_tokens_per_second: {from: 'smg_router_tokens_total{token_type="input"}', moves: finish}
  output_tokens_per_second: {from: 'smg_router_tokens_total{token_type="output"}', moves: finish}
  input_tokens_total: smg_router_tokens_total{token_type="input"}
  output_tokens_total: smg_router_tokens_total{token_type="output"}

  ttft: smg_router_ttft_seconds
  tpot: smg_router_tpot_seconds
  e2e:
    from: smg_router_request_duration_seconds
    estimated: true # a stream is timed only until its answer begins

  router_retries_per_second:
    from: smg_worker_retries_total
    moves: finish
    zero_when: *router
  backends:
    - {from: smg_worker_health, tally: series}
    - smg_worker_pool_size
  backends_healthy:
    from: smg_worker_health
    tally: nonzero
    by: &backend {backend: worker}
  backends_unhealthy: {from: smg_worker_health, tally: zero}
  backends_circuit_open:
    from: smg_worker_cb_state
    tally: nonzero
    by: *backend
  backend_running:
    from: smg_worker_requests_active
    by: *backend
  backend_requests_per_second:
    from: smg_worker_cb_outcomes_total
    moves: finish
    by: *backend
  backend_errors_per_second:
    from: smg_worker_cb_outcomes_total{outcome="failure"}
    moves: finish
    by: *backend
    zero_when: smg_worker_cb_outcomes_total

hints:
  "*ttft": &grpc the gateway sees tokens only from workers that it reaches by gRPC
  tpot: *grpc
  "*put_tokens_*": *grpc
