//go:build linux

package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
)

func measureOne(w *rig.Workshop) {
	s := startServers(w, 1, false)
	defer s.Stop()
	var firstScreens, firstRates []time.Duration
	for range 11 {
		t := rig.OnTerminal(w.Llmtop(s.urls[0]))
		firstScreens = append(firstScreens, t.Await("llmtop").Sub(t.Started))
		firstRates = append(firstRates, t.Await(`Tokens/s +[\d.]+k? out`).Sub(t.Started))
		t.Stop()
	}
	fmt.Printf("first screen %v, first rates %v (medians of 11)\n", percentile(firstScreens, 50), percentile(firstRates, 50))

	t := rig.OnTerminal(w.Llmtop(s.urls[0]))
	defer t.Stop()
	time.Sleep(*warmUp * 5 / 2) // until the charts are full
	cpu, bytes := t.CPU(), t.Bytes()
	time.Sleep(*spell)
	_, peak := t.Memory()
	fmt.Printf("%.2f%% of a core, %.1f MB at most (now %.1f MB of its own, and the rest the binary's pages), %.0f B/s to the terminal\n",
		100*(t.CPU()-cpu).Seconds()/spell.Seconds(), peak, t.OwnMemory(), float64(t.Bytes()-bytes)/spell.Seconds())
	t.Press(" ")
	t.Await("PAUSED")
	time.Sleep(time.Second)
	bytes = t.Bytes()
	time.Sleep(*spell / 6)
	fmt.Printf("%d B while paused for %v\n", t.Bytes()-bytes, *spell/6)
}

func measureFleets(w *rig.Workshop) {
	fmt.Println("| Instances | Scrapes/s | Cores | Memory at most | The header says | CPU a scrape | Fetching evenly | Fetching in groups |")
	for size := range strings.SplitSeq(*sizes, ",") {
		measureFleet(w, rig.Must(strconv.Atoi(size)))
	}
}

func measureFleet(w *rig.Workshop, count int) {
	// Beyond this, the bare clients and their share of the servers would starve llmtop on a small machine.
	const mostCompared = 1000
	s := startServers(w, count, false)
	defer s.Stop()
	t := rig.OnTerminal(w.Llmtop("@" + s.list))
	running := []rig.Process{t.Process}
	for _, agent := range clients[1:] {
		if count <= mostCompared {
			running = append(running, rig.Start(inRole("fetch", s.list, agent)))
		}
	}
	cpu := func() (used []time.Duration) {
		for _, p := range running {
			used = append(used, p.CPU())
		}
		return used
	}
	time.Sleep(*warmUp)
	cpuBefore, pagesBefore := cpu(), s.pages()
	time.Sleep(*spell)
	cpuAfter, pagesAfter := cpu(), s.pages()
	each := func(i int) time.Duration {
		return (cpuAfter[i] - cpuBefore[i]) / time.Duration(pagesAfter[i]-pagesBefore[i])
	}
	_, peak := t.Memory()
	screen, _ := t.Screen()
	fmt.Printf("| %d | %.0f | %.2f | %.0f MB | %s | %d µs |", count, float64(pagesAfter[0]-pagesBefore[0])/spell.Seconds(),
		(cpuAfter[0]-cpuBefore[0]).Seconds()/spell.Seconds(), peak, regexp.MustCompile(`every \S+( for \S+)?`).FindString(screen), each(0).Microseconds())
	for i, p := range running {
		if p.Stop(); i > 0 {
			fmt.Printf(" %d µs: %.2f× |", each(i).Microseconds(), each(0).Seconds()/each(i).Seconds())
		}
	}
	fmt.Println()
}

// views gives each view's key, and text that only it shows.
var views = []struct{ name, key, shows string }{
	{"Latency", "2", "Heatmap"}, {"Engine", "3", "Cut at the length"}, {"GPU", "4", "USED BY.*HEALTH"}, {"Host", "5", "CORES"},
	{"Events", "6", "╭ Events"}, {"Raw", "7", "╭ Targets"}, {"Overview", "1", "╭ Replicas"},
}

func measureKeys(w *rig.Workshop) {
	const rounds = 21
	s := startServers(w, 1000, true)
	defer s.Stop()
	t := rig.OnTerminal(w.Llmtop("@" + s.list))
	defer t.Stop()
	time.Sleep(*warmUp)
	cpu := t.CPU()
	time.Sleep(*spell / 6)
	_, peak := t.Memory()
	fmt.Printf("%d targets, with the exporters: %.2f cores and %.0f MB on the Overview\n\n", len(s.urls), (t.CPU()-cpu).Seconds()/(*spell/6).Seconds(), peak)
	press := func(key string) time.Time {
		time.Sleep(237 * time.Millisecond) // so that keys fall at every moment of the interval
		defer t.Press(key)
		return time.Now()
	}
	within, switching, filled := map[string][]time.Duration{}, map[string][]time.Duration{}, map[string][]time.Duration{}
	before := views[len(views)-1]
	for range rounds {
		for _, v := range views {
			pressed := press(v.key)
			switching[v.name] = append(switching[v.name], t.AwaitGone(before.shows).Sub(pressed))
			filled[v.name] = append(filled[v.name], t.Await(v.shows).Sub(pressed))
			for _, shows := range []string{"╭ Help", v.shows} {
				pressed = press("?")
				within[v.name] = append(within[v.name], t.Await(shows).Sub(pressed))
			}
			before = v
		}
	}
	fmt.Println("| View | A key in it, p50 and p95 | Switching to it | Until its panels show |")
	for _, v := range views {
		fmt.Printf("| %s |", v.name)
		for _, spans := range [][]time.Duration{within[v.name], switching[v.name], filled[v.name]} {
			fmt.Printf(" %v, %v |", percentile(spans, 50), percentile(spans, 95))
		}
		fmt.Println()
	}
	_, peak = t.Memory()
	fmt.Printf("\n%.0f MB at most\n", peak)
}
