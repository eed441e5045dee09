name: cadvisor
title: cAdvisor
subject: pod
# A pod is listed three times over: its total (no container, no image), its pause container (no container), and its containers.
recognise: container_cpu_usage_seconds_total{pod!="",container!~"|POD"}
instances: [namespace, pod]
about:
  host: node_uname_info@nodename

fields:
  host_cpu_cores_used:
    from: container_cpu_usage_seconds_total{pod!="",container!~"|POD"}
    tracker: own-time
    gauge: true
  host_cpu_cores:
    - from: container_spec_cpu_quota{pod!="",container="",image=""} / container_spec_cpu_period{pod!="",container="",image=""}
    - from: container_spec_cpu_quota{pod!="",container!~"|POD"} / container_spec_cpu_period{pod!="",container!~"|POD"}
      unless: container_spec_cpu_period{pod!="",container="",image=""}
      else: machine_cpu_cores
  host_memory_rss_bytes: container_memory_rss{pod!="",container!~"|POD"}
  host_memory_cache_bytes: container_memory_cache{pod!="",container!~"|POD"}
  host_memory_total_bytes:
    - from: container_spec_memory_limit_bytes{pod!="",container="",image=""}
      off_at_zero: true # no limit
      else: machine_memory_bytes
    - from: container_spec_memory_limit_bytes{pod!="",container!~"|POD"}
      off_at_zero: true
      else: machine_memory_bytes
  host_receive_bits_per_second:
    from: container_network_receive_bytes_total{pod!="",container=~"|POD",interface!~"lo"}
    tracker: own-time
    gauge: true
    scale: 8
  host_transmit_bits_per_second:
    from: container_network_transmit_bytes_total{pod!="",container=~"|POD",interface!~"lo"}
    tracker: own-time
    gauge: true
    scale: 8
  host_tcp_connections: container_network_tcp_usage_total{pod!="",container=~"|POD",tcp_state="established"} + container_network_tcp6_usage_total{pod!="",container=~"|POD",tcp_state="established"}?

hints:
  host_tcp_connections: start cAdvisor with tcp among --enable_metrics
