name: litellm
title: LiteLLM
recognise: &router litellm_in_flight_requests? + litellm_proxy_total_requests_metric_total? + litellm_output_tokens_metric_total? + litellm_deployment_state?
gateway: true
probe: false # a request could go to a provider that charges for it
health: /health/liveliness # its /health sends a request to every model
enable: "add prometheus to the callbacks under litellm_settings"
about:
  models: litellm_request_total_latency_metric_count@model # as the back ends know them, and not as clients do

signals:
  router: *router
  started: process_start_time_seconds

# A series is listed only once it has been used, hence zero_when.
fields:
  running:
    from: litellm_in_flight_requests
    less: 1 # the scrape itself
    estimated: true # those that wait at a back end are in it
  requests_per_second:
    from: &answers litellm_proxy_total_requests_metric_total{route!~"/(health|metrics).*"}
    moves: finish
    zero_when: *router
  errors_per_second:
    - from: litellm_proxy_failed_requests_metric_total{exception_status=~"5..|408|429|None|",route!~"/(health|metrics).*"}
      moves: finish
      zero_when: *router
  finish_error_per_second:
    from: litellm_proxy_failed_requests_metric_total{exception_status=~"5..|408|None|",exception_status!="503",exception_class!~"RouterRateLimit.*",route!~"/(health|metrics).*"}
    moves: finish
    zero_when: *router
  rejected_per_second:
    # When every deployment is cooling down, it answers 429 and labels that with no status.
    from: >-
      litellm_proxy_failed_requests_metric_total{exception_status=~"429|503",route!~"/(health|metrics).*"}?
      + litellm_proxy_failed_requests_metric_total{exception_status=~"None|",exception_class=~"RouterRateLimit.*"}?
    moves: finish
    zero_when: *router
  client_errors_per_second:
    from: litellm_proxy_failed_requests_metric_total{exception_status=~"4..",exception_status!~"408|429|499",route!~"/(health|metrics).*"}
    moves: finish
    zero_when: *router
  requests_ended:
    from: *answers
    by: {reason: status_code}
  # Unless a client asks for a stream's usage, LiteLLM counts its tokens itself, and not with the model's tokenizer.
  input_tokens_per_second: {from: litellm_input_tokens_metric_total, moves: finish, estimated: true, zero_when: *router}
  output_tokens_per_second: {from: litellm_output_tokens_metric_total, moves: finish, estimated: true, zero_when: *router}
  input_tokens_total: {from: litellm_input_tokens_metric_total, estimated: true}
  output_tokens_total: {from: litellm_output_tokens_metric_total, estimated: true}
  input_length: {from: litellm_input_tokens_metric_total / litellm_request_total_latency_metric_count, estimated: true}
  output_length: {from: litellm_output_tokens_metric_total / litellm_request_total_latency_metric_count, estimated: true}

  ttft: {from: litellm_llm_api_time_to_first_token_metric, zero_when: *router}
  e2e: {from: litellm_request_total_latency_metric, zero_when: *router}

  # A deployment's state is 0 from a success until any failure, a client's own mistake too.
  # A request for a model that does not exist leaves one with no model_id.
  # A cooldown sets a second series, under the names that the configuration has, and that one never recovers.
  backends:
    from: &state litellm_deployment_state{model_id!~"|None"}
    among: &attempts litellm_deployment_total_requests_total{model_id!~"|None"}
    tally: series
  backends_healthy:
    from: *state
    among: *attempts
    tally: zero
    estimated: true
    by: &backend {backend: api_base, model: litellm_model_name}
  backends_unhealthy: {from: *state, among: *attempts, tally: nonzero, estimated: true}
  backend_requests_per_second:
    from: *attempts
    moves: finish
    by: *backend
  backend_errors_per_second:
    from: litellm_deployment_failure_responses_total{model_id!~"|None",exception_status=~"5..|408|429|None|"}
    moves: finish
    by: *backend
    zero_when: *attempts
  open_files: process_open_fds

hints:
  backends: &listed LiteLLM lists a deployment once it has sent it a request
  backends_*healthy: *listed
  backend_*_per_second: *listed
