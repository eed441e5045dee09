package sim

import (
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// Places among the exporters of the default fleet.
const (
	qwenGPUs = iota
	qwenHost
	mixedGPUs
	mixedHost
	smallGPUs
)

func podLabel(s *Server) string { return fmt.Sprintf("pod=%q", s.Name()) }

func TestEveryServerHasGPUsOfItsOwn(t *testing.T) {
	fleet := testFleet(1)
	var names []string
	var pages string
	for _, e := range NewExporters(fleet) {
		names = append(names, e.Name())
		pages += bodyAt(e, "/metrics", 0)
		if scrape(t, e, 0).sum(t, "llmtop_simulated") != 1 || get(e, "/props", 0).Code != http.StatusNotFound {
			t.Errorf("%s is not marked as simulated, or has other paths", e.Name())
		}
	}
	if got := strings.Join(names, " "); got != "node-0-dcgm node-0-host node-1-dcgm node-1-host node-2-dcgm node-2-host" {
		t.Errorf("exporters %s", got)
	}
	gpus := map[string]int{} // by pod
	uuids := map[string]bool{}
	for _, match := range regexp.MustCompile(`GPU_UTIL\{.*UUID="(.*?)".*pod="(.*?)"`).FindAllStringSubmatch(pages, -1) {
		uuids[match[1]] = true
		gpus[match[2]]++
	}
	for i, s := range fleet {
		want := 1
		if strings.HasPrefix(s.Name(), "qwen") || i == parallelVLLM {
			want = 2
		}
		if gpus[s.Name()] != want {
			t.Errorf("%s has %d GPUs, want %d", s.Name(), gpus[s.Name()], want)
		}
	}
	if len(uuids) != 24 || gpus[""] != 7 {
		t.Errorf("%d GPUs, %d of them idle", len(uuids), gpus[""])
	}
}

func TestMachinePagesDoNotDependOnEarlierScrapes(t *testing.T) {
	t.Parallel()
	const end = 211 // soon after a restart
	fleet := testFleet(1)
	watched, unwatched := NewExporters(fleet), NewExporters(testFleet(1))
	var wg sync.WaitGroup
	watch := func(e Endpoint, every int) {
		wg.Go(func() {
			for second := 0; second < end; second += every {
				get(e, "/metrics", second)
			}
		})
	}
	for i, e := range watched {
		watch(e, 5+i)
	}
	watch(fleet[restartingVLLM], 3)
	wg.Wait()
	for i, e := range watched {
		if bodyAt(e, "/metrics", end) != bodyAt(unwatched[i], "/metrics", end) {
			t.Errorf("scraping changed %s", e.Name())
		}
	}
}

func TestReadingsHoldBetweenCollections(t *testing.T) {
	exporters := NewExporters(testFleet(1))
	gpus := exporters[qwenGPUs]
	if first := bodyAt(gpus, "/metrics", 10); first != bodyAt(gpus, "/metrics", 11) || first == bodyAt(gpus, "/metrics", 12) {
		t.Error("the GPU page does not change every 2 s")
	}
	stamp := fmt.Sprintf(" %d\n", testStart.UnixMilli()+12_000)
	for line := range strings.Lines(bodyAt(exporters[qwenHost], "/metrics", 13)) {
		reading := strings.HasPrefix(line, "container_") && !strings.HasPrefix(line, "container_spec_")
		if strings.HasSuffix(line, stamp) != reading {
			t.Errorf("wrong timestamp: %s", line)
		}
	}
}

func TestGPUAndPodRestWhileTheirServerRestarts(t *testing.T) {
	fleet := testFleet(1)
	exporters := NewExporters(fleet)
	pod := podLabel(fleet[restartingVLLM])
	var celsius []float64
	for _, second := range []int{178, 182, 194, 240} {
		gpus, host := scrape(t, exporters[mixedGPUs], second), scrape(t, exporters[mixedHost], second)
		up := second < 180 || second > 195
		for name, v := range map[string]float64{
			"utilisation": gpus.sum(t, "DCGM_FI_DEV_GPU_UTIL", pod),
			"GPU memory":  gpus.sum(t, "DCGM_FI_DEV_FB_USED", pod),
			"power":       gpus.sum(t, "DCGM_FI_DEV_POWER_USAGE", pod) - h100.idleWatts,
			"PCIe":        gpus.sum(t, "DCGM_FI_PROF_PCIE_RX_BYTES", pod),
			"RSS":         host.sum(t, "container_memory_rss", pod, `container="server"`),
			"connections": host.sum(t, "container_network_tcp_usage_total", pod),
		} {
			if (v > 0) != up {
				t.Errorf("%s at %d s: %v", name, second, v)
			}
		}
		celsius = append(celsius, gpus.sum(t, "DCGM_FI_DEV_GPU_TEMP", pod))
	}
	if celsius[0] <= celsius[1] || celsius[1] <= celsius[2] || celsius[2] >= celsius[3] {
		t.Errorf("the card does not cool slowly and warm again: %v", celsius)
	}
}

func TestPrefillMovesWorkFromMemoryToTensorPipes(t *testing.T) {
	fleet := testFleet(1)
	gpus := NewExporters(fleet)[qwenGPUs]
	pod := podLabel(fleet[surgingVLLM])
	balance := func(from int) float64 {
		var tensor, dram float64
		for second := from; second < from+40; second += 4 {
			p := scrape(t, gpus, second)
			tensor += p.sum(t, "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", pod)
			dram += p.sum(t, "DCGM_FI_PROF_DRAM_ACTIVE", pod)
		}
		return tensor / dram
	}
	if usual, surging := balance(260), balance(320); surging < 1.3*usual {
		t.Errorf("tensor to DRAM activity went from %v to %v with longer prompts", usual, surging)
	}
}

func TestMachineFiguresStayInRangeAndCountersNeverFall(t *testing.T) {
	t.Parallel()
	for _, e := range NewExporters(testFleet(1)) {
		before := scrape(t, e, 165)
		for second := 172; second < 215; second += 7 { // across a restart
			after := scrape(t, e, second)
			for _, series := range before.counters {
				if after.values[series] < before.values[series] {
					t.Fatalf("%s at %d s: %s fell", e.Name(), second, series)
				}
			}
			for series, v := range after.values {
				isShare := strings.Contains(series, "_ACTIVE{")
				isPercent := strings.Contains(series, "_UTIL{")
				if v < 0 || isShare && v > 1 || isPercent && v > 100 {
					t.Fatalf("%s at %d s: %s is %v", e.Name(), second, series, v)
				}
			}
			before = after
		}
	}
}

func TestHostAgreesWithItsPodsAndServers(t *testing.T) {
	const seconds = 60
	fleet := testFleet(1)
	host := NewExporters(fleet)[qwenHost]
	before, after := scrape(t, host, 0), scrape(t, host, seconds)
	rate := func(name string, labels ...string) float64 {
		return (after.sum(t, name, labels...) - before.sum(t, name, labels...)) / seconds
	}
	cores := rate("node_cpu_seconds_total")
	busy := cores - rate("node_cpu_seconds_total", `mode="idle"`)
	pods := rate("container_cpu_usage_seconds_total", `container="server"`)
	daemons := busy - pods
	if math.Abs(cores-hostCores) > 0.01 || pods < 1 || daemons < 0 || daemons > 1 {
		t.Errorf("%v of %v cores are busy, %v in pods", busy, cores, pods)
	}
	sent, podsSent := rate("node_network_transmit_bytes_total", `device="eth0"`), rate("container_network_transmit_bytes_total")
	if sent < podsSent || sent > 1.1*podsSent {
		t.Errorf("the host sends %v B/s, its pods %v", sent, podsSent)
	}
	s := fleet[busyVLLM]
	p := scrape(t, s, seconds)
	wantEqual(t, "connections", after.sum(t, "container_network_tcp_usage_total", podLabel(s)),
		p.sum(t, "vllm:num_requests_running")+p.sum(t, "vllm:num_requests_waiting"))
}

func TestOneCardOverheatsAndOneCorrectsErrors(t *testing.T) {
	exporters := NewExporters(testFleet(1))
	for _, second := range []int{450, 480, 510} {
		var hot, correcting int
		for _, index := range []int{qwenGPUs, mixedGPUs, smallGPUs} {
			p := scrape(t, exporters[index], second)
			for gpu := range gpusPerMachine {
				v := func(name string) float64 { return p.sum(t, "DCGM_FI_DEV_"+name, fmt.Sprintf(`gpu="%d"`, gpu)) }
				if v("ECC_SBE_VOL_TOTAL") > 0 {
					correcting++
				}
				if v("CLOCKS_EVENT_REASONS") != throttleThermal {
					continue
				}
				hot++
				if v("GPU_TEMP") != v("SLOWDOWN_TEMP") || v("SM_CLOCK") > 0.9*h100.boostMHz {
					t.Errorf("at %d s: throttled at %v °C to %v MHz", second, v("GPU_TEMP"), v("SM_CLOCK"))
				}
			}
		}
		if hot != 1 || correcting != 1 {
			t.Errorf("at %d s: %d hot cards, %d with errors", second, hot, correcting)
		}
	}
}

func TestBigFleetsHaveSomeIdleCards(t *testing.T) {
	var cards, used int
	for _, m := range place(NewFleet(Options{Instances: 1000, Start: testStart})) {
		cards += gpusPerMachine
		used += len(m.owners)
	}
	if used >= cards {
		t.Errorf("of %d cards, %d are used", cards, used)
	}
}
