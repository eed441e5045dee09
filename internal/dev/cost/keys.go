//go:build linux

package main

import (
	"fmt"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
)

type view struct {
	name, key string
	shows     string // a pattern that no other view matches
}

// views ends with the one that the dashboard starts on.
var views = []view{
	{name: "Latency", key: "2", shows: "Heatmap"},
	{name: "Engine", key: "3", shows: "Cut at the length"},
	{name: "GPU", key: "4", shows: "USED BY.*HEALTH"},
	{name: "Host", key: "5", shows: "CORES"},
	{name: "Events", key: "6", shows: "╭ Events"},
	{name: "Raw", key: "7", shows: "╭ Targets"},
	{name: "Overview", key: "1", shows: "╭ Replicas"},
}

// delays are the times from a key to the screen in one view.
type delays struct {
	within    []time.Duration // until the help opens or closes
	switching []time.Duration // until the view before is gone
	filled    []time.Duration // until the view's own panels show
}

// measureKeys times the dashboard's answers to keys, with 1,000 instances and their exporters.
func measureKeys(w *rig.Workshop) {
	s := startServers(w, 1000, withExporters)
	defer s.Stop()
	t := builds(w)[0].watch("@" + s.list)
	defer t.Stop()
	time.Sleep(*warmUp)
	span := *spell / 6
	cpuBefore := t.CPU()
	time.Sleep(span)
	cores := (t.CPU() - cpuBefore).Seconds() / span.Seconds()
	fmt.Printf("%d targets, with the exporters: %.2f cores and %.0f MB on the Overview\n\n", len(s.urls), cores, t.PeakMemory())

	byView := tourViews(t)
	fmt.Println("| View | A key in it, p50 and p95 | Switching to it | Until its panels show |")
	for i, d := range byView {
		fmt.Printf("| %s |", views[i].name)
		for _, spans := range [][]time.Duration{d.within, d.switching, d.filled} {
			fmt.Printf(" %v, %v |", percentile(spans, 50), percentile(spans, 95))
		}
		fmt.Println()
	}
	fmt.Printf("\n%.0f MB at most\n", t.PeakMemory())
}

// tourViews goes through the views many times, and opens and closes the help in each.
func tourViews(t *rig.Terminal) []delays {
	const rounds = 21
	press := func(key string) time.Time {
		time.Sleep(237 * time.Millisecond) // so that keys fall at every moment of the interval
		pressed := time.Now()
		t.Press(key)
		return pressed
	}
	byView := make([]delays, len(views))
	before := views[len(views)-1]
	for range rounds {
		for i, v := range views {
			d := &byView[i]
			pressed := press(v.key)
			d.switching = append(d.switching, t.AwaitGone(before.shows).Sub(pressed))
			d.filled = append(d.filled, t.Await(v.shows).Sub(pressed))
			for _, shows := range []string{"╭ Help", v.shows} {
				pressed = press("?")
				d.within = append(d.within, t.Await(shows).Sub(pressed))
			}
			before = v
		}
	}
	return byView
}
