name: ollama
title: Ollama
# Ollama exports no metrics. These names are those of its list of loaded models, flattened.
recognise:
  - models_size_vram
  - models_length + llmtop_document{path=~"|.*/api/ps"}
json_labels:
  models_name: model
model: model
instances: model
path: /api/ps

fields:
  model_memory_bytes:
    from: models_size
    zero_when: models_length
  model_gpu_memory_bytes:
    from: models_size_vram
    zero_when: models_length
  context_length: models_context_length
