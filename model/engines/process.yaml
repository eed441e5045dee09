name: process
title: /proc
subject: process
# llmtop's own reader writes these, for the process tree or the cgroup of the server on each port.
recognise: server_info{port!="",scope!=""}
instances: port
about:
  port: port
  host: node_uname_info@nodename

signals:
  started: server_start_time_seconds

fields:
  host_cpu_cores_used: server_cpu_seconds_total
  host_cpu_cores: server_cpu_limit_cores
  host_memory_rss_bytes: server_memory_rss_bytes
  host_memory_cache_bytes: server_memory_cache_bytes
  host_memory_total_bytes: server_memory_limit_bytes
  host_receive_bits_per_second: {from: server_network_receive_bytes_total, scale: 8}
  host_transmit_bits_per_second: {from: server_network_transmit_bytes_total, scale: 8}
  host_tcp_connections: server_tcp_connections

hints:
  host_*_bits_per_second: traffic belongs to a network namespace, and this server shares the machine's
