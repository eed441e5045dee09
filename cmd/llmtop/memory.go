package main

import (
	"os"
	"runtime/debug"
)

// The heap is mostly history, which lives long and has few pointers. Go would let garbage
// double it; collecting sooner costs little, and keeps memory near --history-size.
func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}
