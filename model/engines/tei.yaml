name: tei
title: Text Embeddings Inference
recognise: &serving te_queue_size? + te_request_count? + te_request_success?
info: /info
json_labels:
  model_id: model
model: max_concurrent_requests@model
health: /info # its /health waits behind the batch
probe: false # it generates no text

# A series is listed only once it has been used, hence zero_when. A request can hold many inputs, and each is queued by itself.
fields:
  waiting: {from: te_queue_size, zero_when: *serving}
  requests_per_second:
    from: te_request_success? + te_request_failure{err=~"inference|missing_values"}?
    moves: finish
    zero_when: *serving
  errors_per_second:
    from: te_request_failure{err=~"inference|missing_values|overloaded"}
    moves: finish
    zero_when: *serving
  input_tokens_per_second: {from: te_request_input_length_sum, zero_when: *serving}
  input_tokens_total: te_request_input_length_sum

  e2e: te_request_duration
  queue_time: te_request_queue_duration
  inference_time: te_request_inference_duration

  finish_cancelled_per_second:
    from: te_request_failure{err="dropped"}
    moves: finish
    zero_when: *serving
  finish_error_per_second:
    from: te_request_failure{err=~"inference|missing_values"}
    moves: finish
    zero_when: *serving
  rejected_per_second:
    from: te_request_failure{err="overloaded"}
    moves: finish
    zero_when: *serving
  client_errors_per_second:
    from: te_request_failure{err=~"validation|tokenization|batch_size|model_type"}
    moves: finish
    zero_when: *serving
  requests_ended:
    from: te_request_success? + te_request_failure{err=~"inference|missing_values"}?
    by: {reason: err}
  input_length: te_request_input_length
  admission_limit: max_concurrent_requests
  context_length: max_input_length
  batch_size:
    from: te_batch_next_size_sum / te_batch_next_size_count
    estimated: true # a look at an empty queue counts as a batch of none
