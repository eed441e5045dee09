name: vllm-rust-router
title: vLLM's Rust router
recognise: &router vllm_router_worker_health? + vllm_router_active_workers? + vllm_router_requests_total? + vllm_router_pd_requests_total? + vllm_router_running_requests?
probe: false # its metrics have a port of their own

signals:
  router: *router

# A series is listed only once it has been used, hence zero_when.
fields:
  running:
    from: vllm_router_running_requests
    estimated: true # those that wait at a back end are in it
  # Its requests_total has only the successes.
  requests_per_second:
    from: vllm_router_requests_total{route!~"/health.*|/v1/models|/get_.*"}? + vllm_router_request_errors_total{error_type="non_retryable_error"}? + vllm_router_retries_exhausted_total? + vllm_router_pd_requests_total?
    moves: finish
    zero_when: *router
  errors_per_second:
    from: vllm_router_retries_exhausted_total? + vllm_router_pd_prefill_errors_total? + vllm_router_pd_decode_errors_total?
    moves: finish
    estimated: true # a stream that fails half-way is not in it
    zero_when: *router
  client_errors_per_second:
    from: vllm_router_request_errors_total{error_type="non_retryable_error"}
    moves: finish
    zero_when: vllm_router_requests_total
  # A stream is timed only until its answer begins.
  e2e:
    - {from: vllm_router_generate_duration_seconds, estimated: true}
    - {from: vllm_router_pd_request_duration_seconds, estimated: true}

  router_retries_per_second:
    from: vllm_router_retries_total
    moves: finish
    zero_when: *router
  backends:
    - {from: vllm_router_worker_health, tally: series}
    - vllm_router_active_workers
  backends_healthy:
    from: vllm_router_worker_health
    tally: nonzero
    by: &backend {backend: worker}
  backends_unhealthy: {from: vllm_router_worker_health, tally: zero}
  backends_circuit_open:
    from: vllm_router_cb_state
    tally: nonzero
    by: *backend
  backend_running:
    from: vllm_router_running_requests
    by: *backend
  backend_requests_per_second:
    from: vllm_router_cb_outcomes_total
    moves: finish
    by: *backend
  backend_errors_per_second:
    from: vllm_router_cb_outcomes_total{outcome="failure"}
    moves: finish
    by: *backend
    zero_when: vllm_router_cb_outcomes_total

hints:
  "*running": the router counts them only under a policy that tracks load, such as --policy cache_aware
