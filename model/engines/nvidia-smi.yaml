name: nvidia-smi
title: nvidia-smi
subject: gpu
# These are nvidia_gpu_exporter's names. llmtop's own reader of nvidia-smi writes them too, and some more.
recognise: nvidia_smi_gpu_info
instances: uuid
slices: gpu_instance_id
about:
  uuid: uuid
  index: index
  name: name
  port: nvidia_smi_used_by@port

fields:
  gpu_utilization:
    - nvidia_smi_utilization_gpu_ratio
    - from: nvidia_smi_mig_graphics_activity_ratio
      estimated: true
  gpu_memory_used_bytes:
    - nvidia_smi_memory_used_bytes
    - from: nvidia_smi_shared_memory_used_bytes
      estimated: true # a board that shares the machine's memory
    - nvidia_smi_mig_memory_used_bytes
  gpu_memory_total_bytes:
    - nvidia_smi_memory_total_bytes
    - from: nvidia_smi_shared_memory_total_bytes
      estimated: true
    - nvidia_smi_mig_memory_total_bytes
  gpu_memory_copy_utilization: nvidia_smi_utilization_memory_ratio
  gpu_pcie_transmit_bytes_per_second: nvidia_smi_pcie_throughput_tx_bytes_per_second
  gpu_pcie_receive_bytes_per_second: nvidia_smi_pcie_throughput_rx_bytes_per_second
  gpu_sm_activity: nvidia_smi_mig_sm_activity_ratio
  gpu_sm_occupancy: nvidia_smi_mig_sm_occupancy_ratio
  gpu_graphics_activity: nvidia_smi_mig_graphics_activity_ratio
  gpu_tensor_activity: nvidia_smi_mig_tensor_activity_ratio
  gpu_sm_clock_hertz: nvidia_smi_clocks_current_sm_clock_hz
  gpu_temperature_celsius: nvidia_smi_temperature_gpu
  gpu_memory_temperature_celsius: nvidia_smi_temperature_memory
  gpu_slowdown_celsius:
    - nvidia_smi_temperature_slowdown
    - from: nvidia_smi_temperature_slowdown_derived
      estimated: true # from margins, whose base drifts
  gpu_shutdown_celsius:
    - nvidia_smi_temperature_shutdown
    - from: nvidia_smi_temperature_shutdown_derived
      estimated: true
  gpu_thermal_margin_celsius: nvidia_smi_temperature_gpu_tlimit
  gpu_power_watts: nvidia_smi_power_draw_watts
  gpu_power_limit_watts: [nvidia_smi_enforced_power_limit_watts, nvidia_smi_power_limit_watts]
  gpu_throttle_mask: [nvidia_smi_clocks_event_reasons_active, nvidia_smi_clocks_throttle_reasons_active]

  gpu_lost: nvidia_smi_lost
  gpu_needs_recovery:
    - nvidia_smi_needs_recovery
    - from: nvidia_smi_gpu_recovery_action
      tally: nonzero
  gpu_ecc_single_volatile: nvidia_smi_ecc_errors_corrected_volatile_total
  gpu_ecc_single_aggregate: nvidia_smi_ecc_errors_corrected_aggregate_total
  gpu_ecc_double_volatile: nvidia_smi_ecc_errors_uncorrected_volatile_total
  gpu_ecc_double_aggregate: nvidia_smi_ecc_errors_uncorrected_aggregate_total
  gpu_remapped_correctable: nvidia_smi_remapped_rows_correctable
  gpu_remapped_uncorrectable: nvidia_smi_remapped_rows_uncorrectable
  gpu_remap_pending: nvidia_smi_remapped_rows_pending
  gpu_remap_failed: nvidia_smi_remapped_rows_failure
  gpu_xids:
    from: nvidia_smi_xid_errors_total
    by: {xid: xid, fatal: fatal}
    zero_when: nvidia_smi_kernel_log_readable
  gpu_nvswitch_fatal: nvidia_smi_sxid_errors_total{fatal="true"}
  gpu_nvswitch_nonfatal: nvidia_smi_sxid_errors_total{fatal="false"}
  gpu_kernel_errors: nvidia_smi_kernel_errors_total
  gpu_driver_hangs: nvidia_smi_hangs_total
  gpu_driver_hung: nvidia_smi_hung

hints:
  gpu_*: this driver or board does not report it
  gpu_*_activity: &dcgm watch this machine's dcgm-exporter too
  gpu_sm_occupancy: *dcgm
  gpu_health_check: *dcgm
  gpu_xid*: &log it takes llmtop on that machine, and the right to read the kernel log (CAP_SYSLOG, or the journal)
  gpu_nvswitch_*: *log
  gpu_kernel_errors: *log
  gpu_age_seconds: its readings are fresh at every scrape
