name: tgi
title: TGI
recognise: tgi_queue_size? + tgi_batch_current_size? + tgi_request_count? + tgi_request_success?
info: /info
json_labels:
  model_id: model
model: max_concurrent_requests@model
health: /info # its /health runs the model

# A series is listed only once it has been used, hence zero_when. tgi_request_count counts some requests twice.
fields:
  running: tgi_batch_current_size
  waiting: tgi_queue_size
  requests_per_second:
    from: tgi_request_success? + tgi_request_failure{err!~"validation|overloaded|template"}?
    moves: finish
    zero_when: &serving tgi_request_count? + tgi_queue_size?
  errors_per_second:
    from: tgi_request_failure{err!~"dropped|validation|template"}
    moves: finish
    zero_when: *serving
  input_tokens_per_second:
    from: tgi_request_input_length_sum
    zero_when: *serving
  output_tokens_per_second:
    # One observation for each request and step, whose value is the tokens beyond the first.
    - tgi_request_skipped_tokens_count + tgi_request_skipped_tokens_sum
    - from: tgi_request_generated_tokens_sum
      moves: finish
      zero_when: *serving
  stream_tokens_per_second:
    from: tgi_request_generated_tokens_sum / tgi_request_inference_duration_sum
    estimated: true # the time includes prefill
  steps_per_second: tgi_batch_inference_duration_count{method="decode"}
  input_tokens_total: tgi_request_input_length_sum
  output_tokens_total: tgi_request_generated_tokens_sum

  itl:
    from: tgi_batch_inference_duration{method="decode"}
    estimated: true # one observation a batch, and no pause for a prefill shows
  tpot:
    from: tgi_request_mean_time_per_token_duration
    estimated: true # it includes prefill
  e2e: tgi_request_duration
  queue_time: tgi_request_queue_duration
  inference_time: tgi_request_inference_duration
  decode_step: tgi_batch_inference_duration{method="decode"}

  finish_cancelled_per_second:
    from: tgi_request_failure{err="dropped"}
    moves: finish
    zero_when: *serving
  finish_error_per_second:
    from: tgi_request_failure{err!~"dropped|validation|overloaded|template"}
    moves: finish
    zero_when: *serving
  rejected_per_second:
    from: tgi_request_failure{err="overloaded"}
    moves: finish
    zero_when: *serving
  client_errors_per_second:
    from: tgi_request_failure{err=~"validation|template"}
    moves: finish
    zero_when: *serving
  requests_ended:
    from: tgi_request_success? + tgi_request_failure{err!~"validation|overloaded|template"}?
    by: {reason: err}
  input_length: tgi_request_input_length
  output_length: tgi_request_generated_tokens
  request_max_tokens: tgi_request_max_new_tokens
  admission_limit: max_concurrent_requests
  concurrency_limit:
    from: max_concurrent_requests
    estimated: true # only an upper bound: TGI does not tell its --max-batch-size
  context_length: max_total_tokens
  kv_usage:
    from: tgi_batch_current_max_tokens / tgi_batch_max_total_tokens
    estimated: true # tokens that are reserved, not used
  kv_tokens_capacity: tgi_batch_max_total_tokens
  spec_accepted_tokens_per_second: tgi_request_skipped_tokens_sum

advice:
  kv-exhausted: set --kv-cache-dtype fp8_e5m2, or drop --max-batch-total-tokens and --cuda-memory-fraction, whose defaults take all the memory
  concurrency-limit: raise or drop --max-batch-size
  prefill-bound: lower --max-batch-prefill-tokens for a smoother ITL
