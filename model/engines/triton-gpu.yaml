name: triton-gpu
title: Triton
subject: gpu
recognise: nv_gpu_utilization? + nv_gpu_memory_total_bytes?
instances: gpu_uuid
about: {uuid: gpu_uuid}

fields:
  gpu_utilization: nv_gpu_utilization
  gpu_memory_used_bytes: nv_gpu_memory_used_bytes
  gpu_memory_total_bytes: nv_gpu_memory_total_bytes
  gpu_power_watts: nv_gpu_power_usage
  gpu_power_limit_watts: nv_gpu_power_limit
