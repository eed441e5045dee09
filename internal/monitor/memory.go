package monitor

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// GCPercent suits a heap that is mostly history, which lives long and has few pointers. Go would let garbage
// double it; collecting sooner costs little, and keeps memory near the history's budget.
const GCPercent = 50

// KeepUnderAGibibyte collects garbage sooner as memory nears 1 GiB. Large pages leave garbage in pieces
// that are seldom reused, and that Go would give back slowly. It sets the limit anew after each collection.
func KeepUnderAGibibyte() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	inUse := samples[0].Value.Uint64() + samples[1].Value.Uint64()
	debug.SetMemoryLimit(memoryLimit(int64(inUse)))
	runtime.AddCleanup(new(*int), func(struct{}) { KeepUnderAGibibyte() }, struct{}{})
}

// memoryLimit gives way to a fleet that needs more, which would otherwise spend half its time collecting.
func memoryLimit(inUse int64) int64 {
	const limit, mostInUse = 850 << 20, 700 << 20
	return limit + 2*max(inUse-mostInUse, 0)
}
