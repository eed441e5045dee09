name: genai
title: OpenTelemetry GenAI
# These are the names of OpenTelemetry's conventions, as Envoy's AI gateway writes them. All are histograms of whole requests.
recognise: &router gen_ai_server_request_duration_seconds_count? + gen_ai_server_time_to_first_token_seconds_count? + gen_ai_client_token_usage_count? + gen_ai_client_token_usage_token_count?
gateway: true
probe: false # its metrics have a port of their own
about:
  models: [gen_ai_client_token_usage_count@gen_ai_request_model, gen_ai_client_token_usage_token_count@gen_ai_request_model, gen_ai_server_time_to_first_token_seconds_count@gen_ai_request_model]

signals:
  router: *router

fields:
  requests_per_second:
    from: &requests gen_ai_server_request_duration_seconds_count
    moves: finish
  errors_per_second:
    from: &failures gen_ai_server_request_duration_seconds_count{error_type!=""}
    moves: finish
    estimated: true # a client's own mistakes are in it
    zero_when: *requests
  unfinished_per_second:
    from: *failures
    moves: finish
    zero_when: *requests
  requests_ended:
    from: *requests
    by: {reason: error_type}
  # Some exporters add the unit, token, to the name.
  input_tokens_per_second:
    - {from: &input 'gen_ai_client_token_usage_sum{gen_ai_token_type="input"}', moves: finish}
    - {from: &input_with_unit 'gen_ai_client_token_usage_token_sum{gen_ai_token_type="input"}', moves: finish}
  output_tokens_per_second:
    - {from: &output 'gen_ai_client_token_usage_sum{gen_ai_token_type="output"}', moves: finish}
    - {from: &output_with_unit 'gen_ai_client_token_usage_token_sum{gen_ai_token_type="output"}', moves: finish}
  input_tokens_total: [*input, *input_with_unit]
  output_tokens_total: [*output, *output_with_unit]
  input_length:
    - gen_ai_client_token_usage{gen_ai_token_type="input"}
    - gen_ai_client_token_usage_token{gen_ai_token_type="input"}
  output_length:
    - gen_ai_client_token_usage{gen_ai_token_type="output"}
    - gen_ai_client_token_usage_token{gen_ai_token_type="output"}

  ttft: gen_ai_server_time_to_first_token_seconds
  tpot: gen_ai_server_time_per_output_token_seconds
  e2e: gen_ai_server_request_duration_seconds

  backend_requests_per_second:
    from: *requests
    moves: finish
    by: &backend {backend: gen_ai_provider_name, model: gen_ai_request_model}
  backend_errors_per_second:
    from: *failures
    moves: finish
    estimated: true
    by: *backend
    zero_when: *requests
