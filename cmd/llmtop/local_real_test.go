//go:build real && linux

package main

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/llmtop/llmtop/internal/dev/tinymodel"
)

const (
	// hostWindow is long because ps gives CPU time in whole seconds.
	hostWindow = 15 * time.Second
	// edge is how far the ends of llmtop's window may lie from ours.
	edge = 2 * time.Second
)

func TestRealHostAgreesWithNodeExporterAndPs(t *testing.T) {
	const clients = 3
	server := llamaServer(t, "--model", modelFile(t, tinymodel.Slow), "--parallel", "4", "--ctx-size", "8192")
	server.start()
	exporter := nodeExporter(t)
	exporter.start()
	pid := server.running.cmd.Process.Pid
	defer (&load{t: t, url: server.url}).start(clients, 500)()

	flags := []string{"--json", "-d", realInterval.String(), "--rate-window", hostWindow.String()}
	cmd := llmtop(t, append(flags, server.url)...)
	cmd.Env = append(cmd.Env, "LLMTOP_ROOT="+rootWithOnly(t, pid))
	direct := start(t, cmd)
	scraping := start(t, llmtop(t, append(flags, "--no-local", exporter.url)...))
	latest := func(p *process, kind string) localHost {
		isKind := func(h localHost) bool { return h.Kind == kind }
		hosts := p.awaitLocal("a "+kind, func(f localFrame) bool { return slices.ContainsFunc(f.Hosts, isKind) }).Hosts
		return hosts[slices.IndexFunc(hosts, isKind)]
	}
	latest(direct, "process")
	latest(scraping, "machine")

	earliest := readExporter(t, exporter.url)
	time.Sleep(edge)
	began := time.Now()
	machineBefore := readExporter(t, exporter.url)
	processBefore := readPs(t, pid)
	time.Sleep(edge)
	innerStart := readExporter(t, exporter.url)
	time.Sleep(hostWindow - 2*edge)
	innerEnd := readExporter(t, exporter.url)
	time.Sleep(edge)
	machines := map[string]localHost{"/proc": latest(direct, "machine"), "scraped": latest(scraping, "machine")}
	got := latest(direct, "process")
	span := time.Since(began).Seconds()
	machine := readExporter(t, exporter.url)
	process := readPs(t, pid)

	for name, got := range machines {
		wantNear(t, name+": cores", got.Cores, machine.cores, 0)
		wantNear(t, name+": cores used", got.CoresUsed, (machine.cpuSeconds-machineBefore.cpuSeconds)/span, 0.1*machine.cores)
		wantNear(t, name+": memory", got.Memory, machine.memory, 0)
		// Other programs on the machine move these between the two readings.
		wantNear(t, name+": RSS", got.RSS, machine.rss, 0.05*machine.memory)
		wantNear(t, name+": cache", got.Cache, machine.cache, 0.05*machine.memory)
		wantNear(t, name+": connections", got.Connections, machine.connections, 10+0.5*machine.connections)
		// Traffic comes in bursts, so it is held between that of a shorter span and that of a longer one.
		wantTraffic(t, name+": receive", got.Receive, innerEnd.received-innerStart.received, machine.received-earliest.received)
		wantTraffic(t, name+": transmit", got.Transmit,
			innerEnd.transmitted-innerStart.transmitted, machine.transmitted-earliest.transmitted)
	}
	wantNear(t, "process: cores used", got.CoresUsed, (process.cpuSeconds-processBefore.cpuSeconds)/span, 0.15)
	wantNear(t, "process: RSS and cache", got.RSS+got.Cache, process.rss, 0.05*process.rss)
	// llmtop's own connections count too, and a client may be between requests.
	wantNear(t, "process: connections", got.Connections, clients+1, 2)
	if got.CoresUsed <= 0 {
		t.Error("the server uses no CPU under load")
	}
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	t.Logf("%s: %.6g against %.6g", what, got, want)
	if math.Abs(got-want) > tolerance {
		t.Errorf("%s is off by more than %.6g", what, tolerance)
	}
}

func wantTraffic(t *testing.T, what string, bitsPerSecond, leastBytes, mostBytes float64) {
	t.Helper()
	least, most := 8*leastBytes/hostWindow.Seconds(), 8*mostBytes/hostWindow.Seconds()
	t.Logf("%s: %.0f bit/s against %.0f to %.0f", what, bitsPerSecond, least, most)
	if bitsPerSecond < 0.9*least || bitsPerSecond > 1.1*most {
		t.Errorf("%s is out of bounds", what)
	}
}

func nodeExporter(t *testing.T) *realServer {
	program := findProgram(t, "NODE_EXPORTER", "prometheus-node-exporter")
	address := "127.0.0.1:" + freePort(t)
	args := []string{"--web.listen-address", address, "--collector.disable-defaults"}
	for _, collector := range []string{"cpu", "meminfo", "netdev", "netstat", "stat", "uname"} {
		args = append(args, "--collector."+collector)
	}
	command := func() *exec.Cmd { return exec.Command(program, args...) }
	return &realServer{t: t, url: "http://" + address, readyPath: "/metrics", command: command}
}

// rootWithOnly shows llmtop the machine's totals and one process: no other, and no kernel log.
func rootWithOnly(t *testing.T, pid int) string {
	root := t.TempDir()
	totals := []string{"/proc/stat", "/proc/meminfo", "/proc/net", "/proc/sys/kernel/hostname", "/sys/class/net"}
	for _, name := range append(totals, fmt.Sprint("/proc/", pid)) {
		link := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(link), 0o700))
		must(t, os.Symlink(name, link))
	}
	return root
}

// witness is what another program says of the machine or the server.
type witness struct{ cpuSeconds, cores, memory, rss, cache, connections, received, transmitted float64 }

func readExporter(t *testing.T, url string) witness {
	response, err := (&http.Client{Timeout: patience}).Get(url + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	memory := func(key string) float64 { return families["node_memory_"+key+"_bytes"].Metric[0].GetGauge().GetValue() }
	w := witness{
		memory: memory("MemTotal"), rss: memory("AnonPages"), cache: memory("Cached"),
		connections: families["node_netstat_Tcp_CurrEstab"].Metric[0].GetUntyped().GetValue(),
	}
	traffic := func(direction string) float64 {
		var hardware, virtual float64
		for _, series := range families["node_network_"+direction+"_bytes_total"].Metric {
			device := series.Label[0].GetValue()
			bytes := series.GetCounter().GetValue()
			if _, err := os.Stat("/sys/class/net/" + device + "/device"); err == nil {
				hardware += bytes
			} else if device != "lo" {
				virtual += bytes
			}
		}
		return cmp.Or(hardware, virtual) // a container has no hardware device
	}
	w.received, w.transmitted = traffic("receive"), traffic("transmit")
	for _, series := range families["node_cpu_seconds_total"].Metric {
		switch series.Label[1].GetValue() { // the labels are cpu and mode
		case "idle":
			w.cores++
		case "iowait":
		default:
			w.cpuSeconds += series.GetCounter().GetValue()
		}
	}
	return w
}

func readPs(t *testing.T, pid int) (w witness) {
	output, err := exec.Command(findProgram(t, "PS", "ps"), "-o", "times=", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err == nil {
		_, err = fmt.Sscan(string(output), &w.cpuSeconds, &w.rss)
	}
	if err != nil {
		t.Fatalf("ps: %v", err)
	}
	w.rss *= 1024
	return w
}
