name: amd
title: AMD's device-metrics-exporter
subject: gpu
prefixes: [gpu_, amd_gpu_]
recognise: gpu_gfx_activity? + gpu_total_vram? + gpu_average_package_power? + gpu_package_power?
instances: [hostname, serial_number, gpu_id]
partitions: gpu_partition_id
about:
  uuid: [gpu_uuid, serial_number]
  index: gpu_id
  name: [card_series, card_model]
  host: hostname

fields:
  gpu_age_seconds:
    from: gpu_gfx_activity? + gpu_average_package_power?
    tracker: age
  gpu_utilization:
    - from: gpu_gfx_activity{gpu_partition_id=~"|0|NA"}
      scale: 0.01
      of_card: true
    - from: gpu_gfx_busy_instantaneous
      scale: 0.01
      estimated: true # of one instant
    - from: gpu_usage
      scale: 0.01
  gpu_memory_used_bytes:
    from: gpu_used_vram
    scale: 1048576
  gpu_memory_total_bytes:
    - from: gpu_total_vram
      scale: 1048576
    - from: gpu_total_memory
      scale: 1048576
  gpu_memory_copy_utilization:
    from: gpu_umc_activity{gpu_partition_id=~"|0|NA"}
    scale: 0.01
  gpu_dram_activity:
    from: gpu_umc_activity{gpu_partition_id=~"|0|NA"}
    scale: 0.01
    of_card: true
  gpu_graphics_activity:
    from: gpu_gfx_activity{gpu_partition_id=~"|0|NA"}
    scale: 0.01
    of_card: true
  gpu_sm_activity:
    from: gpu_prof_sm_active
    scale: 0.01
  gpu_sm_occupancy:
    from: gpu_prof_occupancy_percent
    scale: 0.01
  gpu_tensor_activity:
    from: gpu_prof_tensor_active_percent
    scale: 0.01
  gpu_sm_clock_hertz:
    from: gpu_clock{clock_type=~"system|GPU_CLOCK_TYPE_SYSTEM"}
    scale: 1e6
    off_at_zero: true
  # A board lists a sensor that it lacks as 0, and only a card's first partition has these.
  gpu_temperature_celsius:
    from: gpu_junction_temperature
    off_at_zero: true
    else: gpu_edge_temperature{gpu_partition_id=~"|0|NA"}
  gpu_memory_temperature_celsius:
    from: gpu_memory_temperature
    off_at_zero: true
  gpu_power_watts:
    - from: gpu_power_usage{gpu_partition_id=~"|0|NA"}
      off_at_zero: true
    - from: gpu_package_power{gpu_partition_id=~"|0|NA"}
      off_at_zero: true
    - from: gpu_average_package_power{gpu_partition_id=~"|0|NA"}
      off_at_zero: true
  gpu_health_check:
    from: gpu_health
    tally: zero # 1 is healthy
    scale: 20
  gpu_ecc_single_volatile:
    from: gpu_ecc_correct_total
    estimated: true # it does not say since when
  gpu_ecc_double_volatile:
    from: gpu_ecc_uncorrect_total
    estimated: true
