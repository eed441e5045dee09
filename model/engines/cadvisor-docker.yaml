name: cadvisor-docker
title: cAdvisor
subject: container
recognise: container_cpu_usage_seconds_total{name!="",pod=""}
instances: name
about:
  pod: name # so that a target of the container's name is joined to it

fields:
  host_cpu_cores_used:
    from: container_cpu_usage_seconds_total{name!="",pod=""}
    tracker: own-time
    gauge: true
  host_cpu_cores:
    from: container_spec_cpu_quota{name!="",pod=""} / container_spec_cpu_period{name!="",pod=""}
    else: machine_cpu_cores
  host_memory_rss_bytes: container_memory_rss{name!="",pod=""}
  host_memory_cache_bytes: container_memory_cache{name!="",pod=""}
  host_memory_total_bytes:
    from: container_spec_memory_limit_bytes{name!="",pod=""}
    off_at_zero: true # no limit
    else: machine_memory_bytes
  host_receive_bits_per_second:
    from: container_network_receive_bytes_total{name!="",pod="",interface!~"lo"}
    tracker: own-time
    gauge: true
    scale: 8
  host_transmit_bits_per_second:
    from: container_network_transmit_bytes_total{name!="",pod="",interface!~"lo"}
    tracker: own-time
    gauge: true
    scale: 8
  host_tcp_connections: container_network_tcp_usage_total{name!="",pod="",tcp_state="established"} + container_network_tcp6_usage_total{name!="",pod="",tcp_state="established"}?

hints:
  host_tcp_connections: start cAdvisor with tcp among --enable_metrics
