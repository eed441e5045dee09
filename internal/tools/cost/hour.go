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

	"github.com/llmtop/llmtop/internal/demo"
	"github.com/llmtop/llmtop/internal/diagnose"
	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/internal/tools/rig"
	"github.com/llmtop/llmtop/model"
)

// measureHour feeds a store in simulated time, and reports this program's memory, which includes the simulator's.
func measureHour(*rig.Workshop) {
	catalog, start := rig.Must(model.NewCatalog()), time.Now()
	feed := rig.Must(demo.NewFeed(sim.Options{Instances: 1000, Seed: 1, Start: start, Scenario: "healthy"}, catalog, time.Second))
	store := diagnose.New(model.NewStore(catalog, model.DefaultHistorySize), catalog, diagnose.Options{})
	debug.SetGCPercent(50) // as llmtop does
	self := rig.Process{Cmd: &exec.Cmd{Process: rig.Must(os.FindProcess(os.Getpid()))}}
	fmt.Println("| Simulated time | Live heap | Resident at most |")
	for _, minutes := range []time.Duration{3, 10, 30, 45, 60, 75} {
		feed.Until(context.Background(), start.Add(minutes*time.Minute), store.Add)
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		_, peak := self.Memory()
		fmt.Printf("| %d min | %.0f MB | %.0f MB |\n", minutes, float64(stats.HeapAlloc)/1e6, peak)
	}
	runtime.KeepAlive(store)
	runtime.KeepAlive(feed)
}
