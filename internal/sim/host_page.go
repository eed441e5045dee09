package sim

import (
	"math"
	"strconv"
)

const (
	hostCores = 32
	hostBytes = 512 * gib
	bootedAgo = 9 * 24 * 3600 // before Start
)

// hostPage builds one page with the series of a node exporter and of cAdvisor.
type hostPage struct {
	*layout[*machine]
	machine *machine
}

func newHostPage(m *machine) *layout[*machine] {
	page := hostPage{layout: newLayout[*machine](goDialect), machine: m}
	page.addContainers()
	page.addSystem()
	page.addCPU()
	page.addMemory()
	page.addNetwork()
	return page.layout
}

func (m *machine) uptime() float64 { return bootedAgo + m.now }

// busyPerCore is the seconds of work that each core has done, daemons' included.
func (m *machine) busyPerCore() float64 {
	const daemonCores = 0.4
	return (daemonCores*m.uptime() + m.total.cpuSeconds) / hostCores
}

func (p hostPage) addSystem() {
	p.family("node_uname_info", "gauge", "The host's name and system, as labels.")
	p.constant("node_uname_info", label("nodename", p.machine.name).with("sysname", "Linux").with("machine", "x86_64"), 1)
	p.family("node_boot_time_seconds", "gauge", "Unix time at which the host started.")
	p.constant("node_boot_time_seconds", nil, float64(p.machine.start.Unix()-bootedAgo))
}

func (p hostPage) addCPU() {
	const name, systemShare = "node_cpu_seconds_total", 0.15
	modes := []struct {
		name    string
		seconds func(*machine) float64
	}{
		{name: "idle", seconds: func(m *machine) float64 { return thousandths(m.uptime() - m.busyPerCore()) }},
		{name: "system", seconds: func(m *machine) float64 { return thousandths(systemShare * m.busyPerCore()) }},
		{name: "user", seconds: func(m *machine) float64 { return thousandths((1 - systemShare) * m.busyPerCore()) }},
	}
	p.family(name, "counter", "Seconds that each core has spent in each mode.")
	for core := range hostCores {
		for _, mode := range modes {
			p.sample(name, label("cpu", strconv.Itoa(core)).with("mode", mode.name), mode.seconds)
		}
	}
}

func (p hostPage) addMemory() {
	const daemonRSS, systemCache = 3 * gib, 11 * gib
	p.gauge("node_memory_MemTotal_bytes", "Bytes of RAM.", nil,
		func(*machine) float64 { return hostBytes })
	p.gauge("node_memory_AnonPages_bytes", "Bytes of RAM that no file backs.", nil,
		func(m *machine) float64 { return daemonRSS + m.total.rss })
	p.gauge("node_memory_Cached_bytes", "Bytes of RAM that hold files.", nil,
		func(m *machine) float64 { return systemCache + m.total.cache })
}

func (p hostPage) addNetwork() {
	const daemonRate, loopbackRate, daemonConnections = 4e3, 90e3, 14
	traffic := func(name, help string, pods func(*machine) float64) {
		p.family(name, "counter", help)
		p.sample(name, label("device", "eth0"), func(m *machine) float64 { return math.Floor(daemonRate*m.uptime() + pods(m)) })
		p.sample(name, label("device", "lo"), func(m *machine) float64 { return math.Floor(loopbackRate * m.uptime()) })
	}
	traffic("node_network_receive_bytes_total", "Bytes that came in, by interface.",
		func(m *machine) float64 { return m.total.received })
	traffic("node_network_transmit_bytes_total", "Bytes that went out, by interface.",
		func(m *machine) float64 { return m.total.sent })

	p.family("node_netstat_Tcp_CurrEstab", "untyped", "TCP connections that are open.")
	p.sample("node_netstat_Tcp_CurrEstab", nil, func(m *machine) float64 { return daemonConnections + m.total.connections })
}
