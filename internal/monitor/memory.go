package monitor

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// GCPercent suits a heap that is mostly history, which lives long and has few pointers. Go would let garbage
// double it; collecting sooner costs little, and keeps memory near the history's budget.
const GCPercent = 50

// LimitGarbage collects sooner as the process nears 300 MB, where a full history puts it, and again as it nears 1 GiB: large pages
// leave garbage in pieces that are seldom reused, and that Go would give back slowly. It sets the limit anew after each collection.
func LimitGarbage() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	inUse := samples[0].Value.Uint64() + samples[1].Value.Uint64()
	debug.SetMemoryLimit(memoryLimit(int64(inUse)))
	runtime.AddCleanup(new(*int), func(struct{}) { LimitGarbage() }, struct{}{})
}

// memoryLimit gives way to a fleet that needs more, which would otherwise spend half its time collecting.
func memoryLimit(inUse int64) int64 {
	const mebibyte = 1 << 20
	givingWay := func(limit, mostInUse int64) int64 { return limit*mebibyte + 2*max(inUse-mostInUse*mebibyte, 0) }
	return min(givingWay(245, 185), givingWay(850, 700))
}
