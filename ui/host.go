package ui

import (
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

var hostKind = deviceKind{
	subject: model.OfHost, title: "Hosts", noun: "host", facts: 1, sign: "host_cpu_cores",
	lacking: "No host is joined to this instance. Add its machine's node exporter as a target (HOST:9100), or run llmtop there.",
	summary: []summaryLine{
		{title: "CPU", meter: true, stats: []stat{
			{"host_cpu_usage", "used"}, {"host_cpu_usage.worst", "worst"}, {"host_cpu_cores_used", "cores"}, {"host_cpu_cores", "total"},
		}},
		{title: "Memory", meter: true, stats: []stat{
			{"host_memory_usage", "used"}, {"host_memory_usage.worst", "worst"}, {"host_memory_rss_bytes", "RSS"}, {"host_memory_total_bytes", "total"},
		}},
		{title: "Network", stats: []stat{
			{"host_receive_bits_per_second", "in"}, {"host_transmit_bits_per_second", "out"}, {"host_tcp_connections", "TCP"},
		}},
	},
	columns: []automaticColumn{
		{sortColumn, 7}, {usersColumn, 8}, {"host_cpu_usage", 0}, {"host_cpu_cores_used", 2}, {"host_cpu_cores", 9},
		{"host_memory_usage", 1}, {"host_memory_rss_bytes", 3}, {"host_memory_cache_bytes", 10}, {"host_memory_total_bytes", 11},
		{"host_receive_bits_per_second", 4}, {"host_transmit_bits_per_second", 5}, {"host_tcp_connections", 6},
	},
	sortHeading: "KIND",
	panels: []panel{
		{title: "CPU cores", role: themes.Chart1, stats: []stat{{"host_cpu_cores_used", ""}}},
		{title: "Memory", role: themes.Chart2, stats: []stat{{"host_memory_rss_bytes", "RSS"}, {"host_memory_cache_bytes", "cache"}}},
		{title: "Traffic", role: themes.Chart3, stats: []stat{{"host_receive_bits_per_second", "in"}, {"host_transmit_bits_per_second", "out"}}},
		{title: "TCP connections", role: themes.Chart1, stats: []stat{{"host_tcp_connections", ""}}},
	},
	sections: []section{
		{"CPU", withWorst, stats("host_cpu_usage", "host_cpu_cores_used", "host_cpu_cores")},
		{"Memory", withWorst, stats("host_memory_usage", "host_memory_rss_bytes", "host_memory_cache_bytes", "host_memory_total_bytes")},
		{"Network", withWorst, stats("host_receive_bits_per_second", "host_transmit_bits_per_second", "host_tcp_connections")},
	},
}
