name: cadvisor-machine
title: cAdvisor
subject: machine
recognise: container_cpu_usage_seconds_total{id="/"}

fields:
  host_cpu_cores_used:
    from: container_cpu_usage_seconds_total{id="/"}
    tracker: own-time
    gauge: true
  host_cpu_cores:
    from: container_spec_cpu_quota{id="/"} / container_spec_cpu_period{id="/"}
    else: machine_cpu_cores
  host_memory_rss_bytes: container_memory_rss{id="/"}
  host_memory_cache_bytes: container_memory_cache{id="/"}
  host_memory_total_bytes:
    from: container_spec_memory_limit_bytes{id="/"}
    off_at_zero: true # no limit
    else: machine_memory_bytes
  host_receive_bits_per_second:
    from: container_network_receive_bytes_total{id="/",interface!~"lo|(veth|docker|br-|virbr|cni|flannel|cali|cilium|lxc|tunl|vxlan|kube-|bond).*|br\d+|.*\..*"}
    tracker: own-time
    gauge: true
    scale: 8
  host_transmit_bits_per_second:
    from: container_network_transmit_bytes_total{id="/",interface!~"lo|(veth|docker|br-|virbr|cni|flannel|cali|cilium|lxc|tunl|vxlan|kube-|bond).*|br\d+|.*\..*"}
    tracker: own-time
    gauge: true
    scale: 8
  host_tcp_connections: container_network_tcp_usage_total{id="/",tcp_state="established"} + container_network_tcp6_usage_total{id="/",tcp_state="established"}?

hints:
  host_tcp_connections: start cAdvisor with tcp among --enable_metrics
