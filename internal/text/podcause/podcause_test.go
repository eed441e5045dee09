package podcause

import (
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func TestACauseReadsAsItWasWritten(t *testing.T) {
	for _, c := range []Cause{
		{Words: "container main: CrashLoopBackOff"},
		{Words: "Unschedulable (no GPU; none, since all are taken)"},
		{Words: "Unschedulable (none, since all are taken)", Since: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)},
	} {
		if got := Read(c.Of("llm", "a")); got != c {
			t.Errorf("got %+v, want %+v", got, c)
		}
	}
	long := Cause{Words: "the pod has failed: Evicted " + strings.Repeat("é", 300)}
	if got := Read(model.Printable(long.Of("llm", "a"))); !got.IsEviction() {
		t.Errorf("a long cause, as a store keeps it, reads %q", got.Words)
	}
	if Read("HTTP 500 OOMKilled; see the server's log").IsOOMKill() {
		t.Error("a cause that is not a pod's was read as one")
	}
}
