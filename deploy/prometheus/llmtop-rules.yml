# Alert rules for llmtop's --listen. A finding has already lasted when it fires, so the first two need no `for`.
# `llmtop mark --silence` stops the first three for its whole job, so give each llmtop a job of its own.
groups:
  - name: llmtop
    rules:
      - alert: LlmtopCritical
        expr: llmtop_finding{severity="critical"} unless on (job) llmtop_silenced == 1
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }}"
          description: Run llmtop replay on the recording for the figures and what to do.

      - alert: LlmtopWarning
        expr: llmtop_finding{severity="warning"} unless on (job) llmtop_silenced == 1
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }}"
          description: Run llmtop replay on the recording for the figures and what to do.

      - alert: LlmtopModelOverCapacity
        expr: llmtop_model_load > 1 unless on (job) llmtop_silenced == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} is asked for {{ $value | humanizePercentage }} of its estimated capacity"
          description: Add replicas, or send it less.

      # Without these two, no findings would look like no trouble.
      - alert: LlmtopUnreachable
        expr: up{job="llmtop"} == 0 or absent(up{job="llmtop"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot scrape llmtop, so none of its findings can fire

      - alert: LlmtopWatchesNothing
        expr: llmtop_fleet_instances == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "llmtop at {{ $labels.instance }} finds no server"
