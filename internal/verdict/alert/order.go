package alert

import (
	"cmp"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
)

// causesFirst puts what fires before what clears, then causes before their consequences, then the worst and the oldest.
func causesFirst(a, b Alert) int {
	if a.Firing != b.Firing {
		if a.Firing {
			return -1
		}
		return 1
	}
	return cmp.Or(
		cmp.Compare(stepsFromCause(a.ID), stepsFromCause(b.ID)),
		cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
		a.Since.Compare(b.Since),
	)
}

// stepsFromCause follows trouble as it spreads: a fault stops or slows a server, queues grow, and clients notice.
func stepsFromCause(id string) int {
	switch id {
	case findingid.GPUFault, findingid.GPUThrottled, findingid.OOMKilled, findingid.Evicted, findingid.CrashLoop:
		return 0
	case findingid.Down, findingid.Stalled, findingid.NotReady, findingid.Restarted, findingid.SlowReplica, findingid.PrefixCacheDrop:
		return 1
	case findingid.KVTransferFails:
		return 1
	case findingid.Errors, findingid.ProbeFails, findingid.BackendsOut, findingid.NoSpare:
		return 3
	}
	if findingid.IsEffect(id) {
		return 4
	}
	return 2
}
