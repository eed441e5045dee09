name: llamacpp
title: llama.cpp
prefixes: ["llamacpp:", llamacpp_]
# llamacpp:slot_*, llamacpp:props and llamacpp:awake are what llmtop keeps of /slots and /props.
recognise: llamacpp:requests_processing? + llamacpp:tokens_predicted_total? + llamacpp:awake?
model: llamacpp:props@model
health: /health
enable: add --metrics

signals:
  awake: llamacpp:awake

fields:
  running: llamacpp:requests_processing
  waiting: llamacpp:requests_deferred
  input_tokens_per_second:
    - llamacpp:prompt_tokens_total + llamacpp:prompt_tokens_cached_total
    - from: llamacpp:prompt_tokens_total
      estimated: true # cache hits are left out
  # tokens_predicted_total moves only when a request ends, and the *_tokens_seconds gauges are not throughput.
  output_tokens_per_second:
    - from: llamacpp:slot_task + llamacpp:slot_busy + llamacpp:slot_decoded_tokens + llamacpp:tokens_predicted_total + llamacpp:n_decode_total?
      tracker: llamacpp-slots
    - from: llamacpp:n_decode_total + llamacpp:requests_processing
      tracker: llamacpp-steps
      estimated: true
    - from: llamacpp:tokens_predicted_total
      moves: finish
  stream_tokens_per_second: llamacpp:tokens_predicted_total / llamacpp:tokens_predicted_seconds_total
  input_tokens_total:
    - llamacpp:prompt_tokens_total + llamacpp:prompt_tokens_cached_total
    - from: llamacpp:prompt_tokens_total
      estimated: true
  output_tokens_total: llamacpp:tokens_predicted_total
  kv_usage:
    - llamacpp:kv_cache_usage_ratio
    - from: llamacpp:slot_held_tokens / llamacpp:context_tokens
      estimated: true
  prefix_hit_ratio: llamacpp:prompt_tokens_cached_total / (llamacpp:prompt_tokens_cached_total + llamacpp:prompt_tokens_total)

  tpot: llamacpp:tokens_predicted_seconds_total / llamacpp:tokens_predicted_total
