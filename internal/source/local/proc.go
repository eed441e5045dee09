package local

import (
	"context"
	"fmt"
	"strings"
)

// ticksPerSecond is the unit of times in /proc on every architecture that Go builds for.
const ticksPerSecond = 100

// cpuModes are the first columns of a cpu line. The guest columns that follow are already part of user and nice.
var cpuModes = []string{"user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"}

// proc is the source that reads the machine and the watched servers from /proc.
type proc struct {
	root    tree
	servers *servers
}

func (s proc) read(context.Context) ([]byte, error) {
	stat := s.root.text("proc/stat")
	memory := s.root.text("proc/meminfo")
	ticks := strings.Fields(after(stat, "cpu "))
	if len(ticks) == 0 {
		return nil, fmt.Errorf("%s has no CPU times; check that /proc is mounted, or use --no-local", s.root.path("proc/stat"))
	}
	m := machine{
		boot:   number(after(stat, "btime ")),
		cores:  within(float64(strings.Count(stat, "\ncpu")), 1, 1<<20),
		memory: kibibytes(memory, "MemTotal"),
	}
	p := newPage("")
	p.add("node_uname_info", 1, "nodename", s.root.text("proc/sys/kernel/hostname"))
	p.add("node_boot_time_seconds", m.boot)
	for i, mode := range cpuModes[:min(len(cpuModes), len(ticks))] {
		p.add("node_cpu_seconds_total", number(ticks[i])/ticksPerSecond, "mode", mode)
	}
	p.add("node_cpu_count", m.cores)
	for _, key := range []string{"MemTotal", "AnonPages", "Cached"} {
		p.add("node_memory_"+key+"_bytes", kibibytes(memory, key))
	}
	for _, d := range outwardDevices(s.root) {
		p.add("node_network_receive_bytes_total", d.received, "device", d.name)
		p.add("node_network_transmit_bytes_total", d.transmitted, "device", d.name)
	}
	p.add("node_netstat_Tcp_CurrEstab", establishedCount(s.root))
	s.servers.write(p, m)
	return p.bytes(), nil
}

// machine is what a server's figures are measured against.
type machine struct{ boot, cores, memory float64 }
