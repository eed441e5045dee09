//go:build linux

package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/llmtop/llmtop/internal/demo"
	"github.com/llmtop/llmtop/internal/diagnose"
	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/internal/tools/rig"
	"github.com/llmtop/llmtop/model"
)

// measureHour feeds a store in simulated time, and reports the heap that is then in use, the simulator's included.
func measureHour(*rig.Workshop) {
	catalog, start := rig.Must(model.NewCatalog()), time.Now()
	feed := rig.Must(demo.NewFeed(sim.Options{Instances: 1000, Seed: 1, Start: start, Scenario: "healthy"}, catalog, time.Second))
	store := diagnose.New(model.NewStore(catalog, model.DefaultHistorySize), catalog, diagnose.Options{})
	fmt.Println("| Simulated time | Live heap |")
	for _, minutes := range []time.Duration{3, 10, 30, 45, 60} {
		feed.Until(context.Background(), start.Add(minutes*time.Minute), store.Add)
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		fmt.Printf("| %d min | %.0f MB |\n", minutes, float64(stats.HeapAlloc)/1e6)
	}
	runtime.KeepAlive(store)
	runtime.KeepAlive(feed)
}
