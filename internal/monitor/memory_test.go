package monitor

import "testing"

func TestTheMemoryLimitAlwaysLeavesRoomForGarbage(t *testing.T) {
	before := int64(0)
	for inUse := int64(0); inUse < 4<<30; inUse += 1 << 20 {
		limit := memoryLimit(inUse)
		if limit < before || limit < inUse*6/5 {
			t.Fatalf("with %d MiB in use, the limit is %d MiB, after %d", inUse>>20, limit>>20, before>>20)
		}
		before = limit
	}
}
