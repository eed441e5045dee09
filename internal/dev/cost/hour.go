//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
	"github.com/llmtop/llmtop/internal/monitor"
	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/internal/sim/demo"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// measureHour feeds a store in simulated time, and reports this program's memory. Each simulated server stands for a hundred.
func measureHour(*rig.Workshop) {
	const simulated, copies = 10, 100
	catalog := rig.Must(model.NewCatalog())
	start := time.Now()
	options := sim.Options{Instances: simulated, Seed: 1, Start: start, Scenario: "healthy"}
	feed := rig.Must(demo.NewFeed(options, catalog, time.Second))
	store := diagnose.New(model.NewStore(catalog, model.DefaultHistorySize), catalog, diagnose.Options{})
	servers := map[string]bool{}
	add := func(sample model.Sample) {
		id := sample.Target.ID
		if len(servers) < simulated { // they come before their exporters
			servers[id] = true
		}
		if !servers[id] {
			return
		}
		for i := range copies {
			sample.Target.ID = fmt.Sprint(id, "-", i)
			store.Add(sample)
		}
	}
	debug.SetGCPercent(monitor.GCPercent)
	self := rig.Process{Cmd: &exec.Cmd{Process: rig.Must(os.FindProcess(os.Getpid()))}}
	fmt.Println("| Simulated time | Live heap | Resident at most |")
	for _, minutes := range []time.Duration{3, 10, 30, 45, 60, 75} {
		feed.Until(context.Background(), start.Add(minutes*time.Minute), add)
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		fmt.Printf("| %d min | %.0f MB | %.0f MB |\n", minutes, float64(stats.HeapAlloc)/1e6, self.PeakMemory())
	}
	runtime.KeepAlive(store)
	runtime.KeepAlive(feed)
}
