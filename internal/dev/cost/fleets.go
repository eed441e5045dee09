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

// measureFleets compares llmtop with the bare clients, or with the build that -against names.
func measureFleets(w *rig.Workshop) {
	measure := compareBuilds
	if *against == "" {
		measure = compareWithBareClients
		fmt.Println(bareClientsHeader)
	}
	for size := range strings.SplitSeq(*sizes, ",") {
		s := startServers(w, rig.Must(strconv.Atoi(size)), withoutExporters)
		measure(w, s)
		s.Stop()
	}
}

func compareBuilds(w *rig.Workshop, s *servers) {
	all := builds(w)
	clients := map[string]rig.Process{}
	for _, b := range all {
		clients[b.agent] = b.watch("@" + s.list).Process
	}
	used := measureUsage(s, clients)
	var byBuild [][]figure
	for _, b := range all {
		u := used[b.agent]
		byBuild = append(byBuild, []figure{
			{name: "Scrapes/s", format: "%.0f", value: u.scrapesPerSecond()},
			{name: "Cores", format: "%.3f", value: u.cores()},
			{name: "CPU a scrape", format: "%.0f µs", value: u.microsecondsPerScrape()},
			{name: "Memory at most", format: "%.0f MB", value: clients[b.agent].PeakMemory()},
		})
		clients[b.agent].Stop()
	}
	fmt.Printf("%d instances\n\n", len(s.urls))
	printFigures(all, byBuild)
	fmt.Println()
}

const bareClientsHeader = "| Instances | Scrapes/s | Cores | Memory at most | The header says | CPU a scrape |" +
	" Fetching evenly | Fetching in groups |"

var intervalInHeader = regexp.MustCompile(`every \S+( for \S+)?`)

func compareWithBareClients(w *rig.Workshop, s *servers) {
	// Beyond this, the bare clients and their share of the servers would starve llmtop on a small machine.
	const mostCompared = 1000
	var bareAgents []string
	if len(s.urls) <= mostCompared {
		bareAgents = []string{evenAgent, groupedAgent}
	}
	t := builds(w)[0].watch("@" + s.list)
	clients := map[string]rig.Process{thisAgent: t.Process}
	for _, agent := range bareAgents {
		clients[agent] = rig.Start(inRole("fetch", s.list, agent))
	}
	used := measureUsage(s, clients)
	ours := used[thisAgent]
	screen, _ := t.Screen()
	interval := intervalInHeader.FindString(screen)
	fmt.Printf("| %d | %.0f | %.2f | %.0f MB | %s | %.0f µs |",
		len(s.urls), ours.scrapesPerSecond(), ours.cores(), t.PeakMemory(), interval, ours.microsecondsPerScrape())
	for _, agent := range bareAgents {
		theirs := used[agent].microsecondsPerScrape()
		fmt.Printf(" %.0f µs: %s |", theirs, ratio(ours.microsecondsPerScrape(), theirs))
	}
	fmt.Println()
	for _, client := range clients {
		client.Stop()
	}
}

// usage is what a client took and got during one measurement.
type usage struct {
	cpu   time.Duration
	pages int
}

func (u usage) cores() float64            { return u.cpu.Seconds() / spell.Seconds() }
func (u usage) scrapesPerSecond() float64 { return float64(u.pages) / spell.Seconds() }
func (u usage) microsecondsPerScrape() float64 {
	return float64(u.cpu.Microseconds()) / float64(u.pages)
}

// measureUsage lets the clients warm up, and measures them all over the same span. Both maps are by user agent.
func measureUsage(s *servers, clients map[string]rig.Process) map[string]usage {
	totals := func() map[string]usage {
		pages := s.pages()
		all := map[string]usage{}
		for agent, client := range clients {
			all[agent] = usage{cpu: client.CPU(), pages: pages[agent]}
		}
		return all
	}
	time.Sleep(*warmUp)
	before := totals()
	time.Sleep(*spell)
	used := map[string]usage{}
	for agent, after := range totals() {
		used[agent] = usage{cpu: after.cpu - before[agent].cpu, pages: after.pages - before[agent].pages}
	}
	return used
}
