package main

import (
	"os"
	"runtime/debug"

	"github.com/llmtop/llmtop/internal/monitor"
)

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(monitor.GCPercent)
	}
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		monitor.LimitGarbage()
	}
}
