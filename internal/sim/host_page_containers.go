package sim

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// The families of the host page that the kubelet's cAdvisor would write.

// podRows has the labels of a pod's three cgroups. The pause container does
// nothing but own the network.
type podRows struct {
	total, pause, container labels
}

func newPodRows(pod string) podRows {
	cgroup := "/kubepods/pod" + uuid(pod)
	row := func(container, image string) labels {
		id := cgroup
		name := ""
		if image != "" {
			name = strings.ReplaceAll(uuid(pod+"/"+image), "-", "")
			id += "/" + name
		}
		return label("container", container).with("id", id).with("image", image).with("name", name).
			with("namespace", podNamespace).with("pod", pod)
	}
	return podRows{total: row("", ""), pause: row("", "simulated/pause"), container: row(podContainer, "simulated/server")}
}

func (p hostPage) addContainers() {
	var pods []podRows
	for _, s := range p.machine.servers {
		pods = append(pods, newPodRows(s.name))
	}
	p.addContainerUsage(pods)
	p.addContainerNetwork(pods)
	p.addContainerLimits(pods)
}

func (p hostPage) addContainerUsage(pods []podRows) {
	usage := func(name, kind, help string, extra labels, pause float64, value func(*podReading) float64) {
		p.family(name, kind, help)
		for i, rows := range pods {
			p.stamped(name, slices.Concat(rows.total, extra), i, func(r *podReading) float64 { return pause + value(r) })
			p.stamped(name, slices.Concat(rows.pause, extra), i, func(*podReading) float64 { return pause })
			p.stamped(name, slices.Concat(rows.container, extra), i, value)
		}
	}
	usage("container_cpu_usage_seconds_total", "counter", "Seconds of CPU that a cgroup has used.", label("cpu", "total"), 0.03125,
		func(r *podReading) float64 { return thousandths(r.cpuSeconds) })
	usage("container_memory_rss", "gauge", "Bytes of a cgroup's RAM that no file backs.", nil, 40<<10,
		func(r *podReading) float64 { return r.rss })
	usage("container_memory_cache", "gauge", "Bytes of a cgroup's RAM that hold files.", nil, 0,
		func(r *podReading) float64 { return r.cache })
}

func (p hostPage) addContainerNetwork(pods []podRows) {
	network := func(name, kind, help string, extra labels, value func(*podReading) float64) {
		p.family(name, kind, help)
		for i, rows := range pods {
			p.stamped(name, slices.Concat(rows.pause, extra), i, value)
		}
	}
	network("container_network_receive_bytes_total", "counter", "Bytes that came into a pod.", label("interface", "eth0"),
		func(r *podReading) float64 { return r.received })
	network("container_network_transmit_bytes_total", "counter", "Bytes that left a pod.", label("interface", "eth0"),
		func(r *podReading) float64 { return r.sent })
	network("container_network_tcp_usage_total", "gauge", "A pod's TCP connections, by state.", label("tcp_state", "established"),
		func(r *podReading) float64 { return r.connections })
}

// addContainerLimits writes no timestamps: limits are settings, not readings.
func (p hostPage) addContainerLimits(pods []podRows) {
	const quota, period, memory = "container_spec_cpu_quota", "container_spec_cpu_period", "container_spec_memory_limit_bytes"
	const microseconds = 100_000
	gpus := func(pod int) float64 { return float64(len(p.machine.servers[pod].cards)) }

	p.family(quota, "gauge", "Microseconds of CPU that a cgroup may use in a period.")
	for i, rows := range pods {
		p.constant(quota, rows.total, microseconds*coresPerGPU*gpus(i))
		p.constant(quota, rows.container, microseconds*coresPerGPU*gpus(i))
	}
	p.family(period, "gauge", "Microseconds in the period of a cgroup's quota.")
	for _, rows := range pods {
		for _, row := range []labels{rows.total, rows.pause, rows.container} {
			p.constant(period, row, microseconds)
		}
	}
	p.family(memory, "gauge", "Bytes of RAM that a cgroup may use, or 0 for no limit.")
	for i, rows := range pods {
		p.constant(memory, rows.total, bytesPerGPU*gpus(i))
		p.constant(memory, rows.pause, 0)
		p.constant(memory, rows.container, bytesPerGPU*gpus(i))
	}
}

// stamped adds a series that ends with the time of its reading, in Unix milliseconds.
func (p hostPage) stamped(name string, ls labels, pod int, value func(*podReading) float64) {
	prefix := p.linePrefix(name, ls)
	p.parts = append(p.parts, func(dst []byte, m *machine) []byte {
		r := &m.pods[pod]
		dst = append(p.appendNumber(append(dst, prefix...), value(r)), ' ')
		return append(strconv.AppendInt(dst, m.start.UnixMilli()+int64(math.Round(1e3*r.at)), 10), '\n')
	})
}
