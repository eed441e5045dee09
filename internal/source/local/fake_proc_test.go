//go:build linux

package local

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func newMachine(t *testing.T) fakeRoot {
	return newRoot(t, files{
		"proc/stat":                "cpu  100 200 300 400 500 600 700 800 50 0\n" + strings.Repeat("cpu0 1 2 3 4\n", 8) + "btime 1700000000\n",
		"proc/meminfo":             "MemTotal: 16384 kB\nSwapCached: 7 kB\nCached: 2048 kB\nAnonPages: 1024 kB\n",
		"proc/sys/kernel/hostname": "box\n",
		"proc/net/snmp":            "Ip: A\nIp: 1\nTcp: MaxConn CurrEstab InSegs\nTcp: -1 42 9\n",
		"proc/net/dev":             netDev("lo", "eth0", "docker0", "veth1"),
	})
}

// netDev gives each device 1000 bytes in and 2000 out.
func netDev(names ...string) string {
	text := "Inter-|   Receive |  Transmit\n face |bytes    packets|bytes\n"
	for _, name := range names {
		text += "  " + name + ":1000 1 0 0 0 0 0 0 2000 2 0 0 0 0 0 0\n"
	}
	return text
}

// netTCP has, for each port, a listener whose inode is the port, two clients, and a connection that is closing.
func netTCP(ports ...int) string {
	text := "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n"
	for _, port := range ports {
		for _, state := range []string{"0A", "01", "01", "06"} {
			text += fmt.Sprintf("   0: 0100007F:%04X 00000000:0000 %s 0:0 00:0 0 1000 0 %[1]d 1\n", port, state)
		}
	}
	return text
}

func (r fakeRoot) listen(ports ...int) { r.write(files{"proc/net/tcp6": netTCP(ports...)}) }

// fakeProcess started pid seconds after boot. It has 100 KiB of its own, 30 of files and shared memory, and four cores.
type fakeProcess struct {
	pid, parent, port, cpuSeconds int
	name, cgroup                  string
}

func (r fakeRoot) spawn(p fakeProcess) {
	const stat = "%d (%s) S %d 0 0 0 0 0 0 0 0 0 %d %[4]d 9000 9000 20 0 1 0 %d 0\n"
	folder := fakeRoot{tree: r.process(p.pid), t: r.t}
	folder.write(files{
		"stat":   fmt.Sprintf(stat, p.pid, p.name, p.parent, 50*p.cpuSeconds, 100*p.pid),
		"status": "RssAnon:\t100 kB\nRssFile:\t20 kB\nRssShmem:\t10 kB\nCpus_allowed_list:\t0-2,5\n",
		"cgroup": cmp.Or(p.cgroup, "0::/user.slice/session-1.scope") + "\n",
		"fd/0":   "",
	})
	if p.port != 0 && folder.link("fd/3") == "" {
		must(r.t, os.Symlink(fmt.Sprintf("socket:[%d]", p.port), folder.path("fd/3")))
	}
}

func (r fakeRoot) exit(pid int) { must(r.t, os.RemoveAll(string(r.process(pid)))) }

// watch returns the proc source, and its clock.
func (r fakeRoot) watch(ports ...int) (proc, *time.Time) {
	now := time.Unix(1700001000, 0)
	watched := newServers(r.tree, func() []int { return ports }, time.Second)
	watched.now = func() time.Time { return now }
	return proc{root: r.tree, servers: watched}, &now
}
