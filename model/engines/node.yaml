name: node
title: node exporter
subject: machine
# llmtop's own reader of /proc writes these names too.
recognise: node_cpu_seconds_total? + node_memory_MemTotal_bytes?
about:
  host: node_uname_info@nodename

signals:
  started: node_boot_time_seconds

fields:
  host_cpu_cores_used: node_cpu_seconds_total{mode!~"idle|iowait"}
  host_cpu_cores:
    - node_cpu_count
    - from: node_cpu_seconds_total{mode="idle"}
      tally: series
  host_memory_rss_bytes: node_memory_AnonPages_bytes
  host_memory_cache_bytes: node_memory_Cached_bytes
  host_memory_total_bytes: node_memory_MemTotal_bytes
  # Virtual devices, bonds and VLANs carry what the real devices count too.
  host_receive_bits_per_second:
    from: node_network_receive_bytes_total{device!~"lo|(veth|docker|br-|virbr|cni|flannel|cali|cilium|lxc|tunl|vxlan|kube-|bond).*|br\d+|.*\..*"}
    scale: 8
  host_transmit_bits_per_second:
    from: node_network_transmit_bytes_total{device!~"lo|(veth|docker|br-|virbr|cni|flannel|cali|cilium|lxc|tunl|vxlan|kube-|bond).*|br\d+|.*\..*"}
    scale: 8
  host_tcp_connections: node_netstat_Tcp_CurrEstab
