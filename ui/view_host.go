package ui

import (
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

var hostKind = deviceKind{
	subject:        model.OfHost,
	title:          "Hosts",
	noun:           "host",
	sign:           "host_cpu_cores",
	lacking:        "No host is joined to this instance. Add its machine's node exporter as a target (HOST:9100), or run llmtop there.",
	usualFacts:     1,
	variantHeading: "KIND",
	summary: []summaryLine{
		{title: "CPU", meter: true, stats: []stat{
			{column: "host_cpu_usage", label: "used"},
			{column: "host_cpu_usage.worst", label: "worst"},
			{column: "host_cpu_cores_used", label: "cores"},
			{column: "host_cpu_cores", label: "total"},
		}},
		{title: "Memory", meter: true, stats: []stat{
			{column: "host_memory_usage", label: "used"},
			{column: "host_memory_usage.worst", label: "worst"},
			{column: "host_memory_rss_bytes", label: "RSS"},
			{column: "host_memory_total_bytes", label: "total"},
		}},
		{title: "Network", stats: []stat{
			{column: "host_receive_bits_per_second", label: "in"},
			{column: "host_transmit_bits_per_second", label: "out"},
			{column: "host_tcp_connections", label: "TCP"},
		}},
	},
	columns: []automaticColumn{
		{name: variantColumn, rank: 7},
		{name: usersColumn, rank: 8},
		{name: "host_cpu_usage", rank: 0},
		{name: "host_cpu_cores_used", rank: 2},
		{name: "host_cpu_cores", rank: 9},
		{name: "host_memory_usage", rank: 1},
		{name: "host_memory_rss_bytes", rank: 3},
		{name: "host_memory_cache_bytes", rank: 10},
		{name: "host_memory_total_bytes", rank: 11},
		{name: "host_receive_bits_per_second", rank: 4},
		{name: "host_transmit_bits_per_second", rank: 5},
		{name: "host_tcp_connections", rank: 6},
	},
	panels: []panel{
		{title: "CPU cores", role: themes.Chart1, stats: stats("host_cpu_cores_used")},
		{title: "Memory", role: themes.Chart2, stats: []stat{
			{column: "host_memory_rss_bytes", label: "RSS"},
			{column: "host_memory_cache_bytes", label: "cache"},
		}},
		{title: "Traffic", role: themes.Chart3, stats: []stat{
			{column: "host_receive_bits_per_second", label: "in"},
			{column: "host_transmit_bits_per_second", label: "out"},
		}},
		{title: "TCP connections", role: themes.Chart1, stats: stats("host_tcp_connections")},
	},
	sections: []section{
		{title: "CPU", form: withWorst, stats: stats("host_cpu_usage", "host_cpu_cores_used", "host_cpu_cores")},
		{title: "Memory", form: withWorst, stats: stats(
			"host_memory_usage", "host_memory_rss_bytes", "host_memory_cache_bytes", "host_memory_total_bytes",
		)},
		{title: "Network", form: withWorst, stats: stats(
			"host_receive_bits_per_second", "host_transmit_bits_per_second", "host_tcp_connections",
		)},
	},
}
