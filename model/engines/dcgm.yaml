name: dcgm
title: dcgm-exporter
subject: gpu
recognise:
  - >-
    DCGM_FI_DEV_GPU_TEMP? + DCGM_FI_DEV_GPU_TEMP_CELSIUS? + DCGM_FI_DEV_GPU_UTIL? + DCGM_FI_DEV_GPU_UTIL_RATIO? + DCGM_FI_DEV_FB_USED? +
    DCGM_FI_DEV_FB_USED_BYTES? + DCGM_FI_DEV_POWER_USAGE? + DCGM_FI_DEV_BOARD_POWER_WATTS? + DCGM_FI_DEV_SM_CLOCK? + DCGM_FI_DEV_SM_CLOCK_HERTZ?
instances: UUID
slices: [GPU_I_ID, GPU_I_PROFILE]
about: {uuid: UUID, index: gpu, name: modelName, host: Hostname}

# The names of 4.9 and later come first, and many have other units. Every value is read as a gauge, whatever its TYPE line
# says. The energy counter is not used: it moves only when the exporter refreshes, so a short rate is 0 and then a spike.
fields:
  gpu_age_seconds:
    from: DCGM_FI_DEV_GPU_TEMP? + DCGM_FI_DEV_GPU_TEMP_CELSIUS? + DCGM_FI_DEV_GPU_UTIL? + DCGM_FI_DEV_GPU_UTIL_RATIO?
    tracker: age
  gpu_utilization:
    - from: DCGM_FI_DEV_GPU_UTIL
      scale: 0.01
    - from: DCGM_FI_DEV_GPU_UTIL_RATIO
      if: DCGM_FI_DEV_FB_USED_BYTES # before 4.9 this name is an alias that runs to 100
    - from: DCGM_FI_DEV_GPU_UTIL_RATIO
      scale: 0.01
    - from: DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO
      estimated: true # MIG has no utilisation
    - from: DCGM_FI_PROF_GR_ENGINE_ACTIVE
      estimated: true
  gpu_memory_used_bytes:
    - DCGM_FI_DEV_FB_USED_BYTES
    - from: DCGM_FI_DEV_FB_USED
      scale: 1048576
  gpu_memory_total_bytes:
    - DCGM_FI_DEV_FB_CAPACITY_BYTES
    - DCGM_FI_DEV_FB_USED_BYTES + DCGM_FI_DEV_FB_FREE_BYTES + DCGM_FI_DEV_FB_RESERVED_BYTES?
    - from: DCGM_FI_DEV_FB_TOTAL
      scale: 1048576
    - from: DCGM_FI_DEV_FB_USED + DCGM_FI_DEV_FB_FREE + DCGM_FI_DEV_FB_RESERVED?
      scale: 1048576
  gpu_memory_copy_utilization:
    - DCGM_FI_DEV_MEMORY_UTIL_RATIO
    - from: DCGM_FI_DEV_MEM_COPY_UTIL
      scale: 0.01
  gpu_pcie_transmit_bytes_per_second: DCGM_FI_PROF_PCIE_TX_BYTES
  gpu_pcie_receive_bytes_per_second: DCGM_FI_PROF_PCIE_RX_BYTES
  gpu_sm_activity: [DCGM_FI_PROF_SM_UTIL_RATIO, DCGM_FI_PROF_SM_ACTIVE]
  gpu_sm_occupancy: [DCGM_FI_PROF_SM_OCCUPANCY_RATIO, DCGM_FI_PROF_SM_OCCUPANCY]
  gpu_graphics_activity: [DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO, DCGM_FI_PROF_GR_ENGINE_ACTIVE]
  gpu_fp32_activity: [DCGM_FI_PROF_FP32_UTIL_RATIO, DCGM_FI_PROF_PIPE_FP32_ACTIVE]
  gpu_fp16_activity: [DCGM_FI_PROF_FP16_UTIL_RATIO, DCGM_FI_PROF_PIPE_FP16_ACTIVE]
  gpu_tensor_activity: [DCGM_FI_PROF_TENSOR_UTIL_RATIO, DCGM_FI_PROF_PIPE_TENSOR_ACTIVE]
  gpu_dram_activity: [DCGM_FI_PROF_DRAM_UTIL_RATIO, DCGM_FI_PROF_DRAM_ACTIVE]
  gpu_sm_clock_hertz:
    - DCGM_FI_DEV_SM_CLOCK_HERTZ
    - from: DCGM_FI_DEV_SM_CLOCK
      scale: 1e6
  gpu_temperature_celsius: [DCGM_FI_DEV_GPU_TEMP_CELSIUS, DCGM_FI_DEV_GPU_TEMP]
  gpu_memory_temperature_celsius:
    - from: DCGM_FI_DEV_MEMORY_TEMP_CELSIUS
      off_at_zero: true
    - from: DCGM_FI_DEV_MEMORY_TEMP
      off_at_zero: true
  gpu_slowdown_celsius:
    - from: DCGM_FI_DEV_GPU_TEMP_SLOWDOWN_CELSIUS
      off_at_zero: true
    - from: DCGM_FI_DEV_SLOWDOWN_TEMP
      off_at_zero: true
  gpu_shutdown_celsius:
    - from: DCGM_FI_DEV_GPU_TEMP_SHUTDOWN_CELSIUS
      off_at_zero: true
    - from: DCGM_FI_DEV_SHUTDOWN_TEMP
      off_at_zero: true
  gpu_thermal_margin_celsius: [DCGM_FI_DEV_GPU_TEMP_MARGIN_CELSIUS, DCGM_FI_DEV_GPU_TEMP_LIMIT]
  gpu_power_watts: [DCGM_FI_DEV_BOARD_POWER_WATTS, DCGM_FI_DEV_POWER_USAGE]
  gpu_power_limit_watts:
    - DCGM_FI_DEV_BOARD_POWER_LIMIT_ENFORCED_WATTS
    - DCGM_FI_DEV_BOARD_POWER_LIMIT_REQUESTED_WATTS
    - DCGM_FI_DEV_ENFORCED_POWER_LIMIT
    - DCGM_FI_DEV_POWER_MGMT_LIMIT
  gpu_throttle_mask: [DCGM_FI_DEV_CLOCKS_EVENT_REASONS, DCGM_FI_DEV_CLOCK_THROTTLE_REASONS]

  gpu_health_check: DCGM_EXP_GPU_HEALTH_STATUS
  gpu_ecc_single_volatile: DCGM_FI_DEV_ECC_SBE_VOL_TOTAL
  gpu_ecc_single_aggregate: DCGM_FI_DEV_ECC_SBE_AGG_TOTAL
  gpu_ecc_double_volatile: DCGM_FI_DEV_ECC_DBE_VOL_TOTAL
  gpu_ecc_double_aggregate: DCGM_FI_DEV_ECC_DBE_AGG_TOTAL
  gpu_remapped_correctable: [DCGM_FI_DEV_ROW_REMAP_CORRECTABLE_TOTAL, DCGM_FI_DEV_CORRECTABLE_REMAPPED_ROWS]
  gpu_remapped_uncorrectable: [DCGM_FI_DEV_ROW_REMAP_UNCORRECTABLE_TOTAL, DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS]
  gpu_remap_pending: DCGM_FI_DEV_ROW_REMAP_PENDING
  gpu_remap_failed: [DCGM_FI_DEV_ROW_REMAP_FAILED, DCGM_FI_DEV_ROW_REMAP_FAILURE]
  gpu_xid_last: [DCGM_FI_DEV_XID_ERROR, DCGM_FI_DEV_XID_ERRORS]
  gpu_xids:
    - from: DCGM_EXP_XID_ERRORS_TOTAL
      by: {xid: xid}
    - from: DCGM_EXP_XID_ERRORS_COUNT
      by: {xid: xid}
      estimated: true # of the last 5 minutes
  # Each switch gives the code of its last error, not a count.
  gpu_nvswitch_fatal:
    - from: DCGM_FI_DEV_SXID_FATAL_ERROR
      tally: nonzero
      estimated: true
    - from: DCGM_FI_DEV_NVSWITCH_FATAL_ERRORS
      tally: nonzero
      estimated: true
  gpu_nvswitch_nonfatal:
    - from: DCGM_FI_DEV_SXID_NON_FATAL_ERROR
      tally: nonzero
      estimated: true
    - from: DCGM_FI_DEV_NVSWITCH_NON_FATAL_ERRORS
      tally: nonzero
      estimated: true

hints:
  gpu_*: start dcgm-exporter with llmtop's counters file (deploy/dcgm); activities also need a datacentre GPU
  gpu_kernel_errors: &local only llmtop on that machine can tell
  gpu_driver_h*: *local
  gpu_needs_recovery: *local
