package main

import (
	"strings"
	"testing"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
)

func TestDemoIsMarkedAsSimulated(t *testing.T) {
	t.Parallel()
	t.Run("table", func(t *testing.T) {
		t.Parallel()
		wantWords(t, strings.ToLower(run(t, 0, "demo", "--once", "--instances", "2").stdout.String()), "simulated", "2 instances")
	})
	t.Run("JSON", func(t *testing.T) {
		t.Parallel()
		p := run(t, 0, "demo", "--once", "--json", "--instances", "2")
		if f := decode[frame](p, p.stdout.String()); !f.Simulated || len(f.Instances) != 2 {
			t.Errorf("want two simulated instances, got %+v", f)
		}
	})
}

func TestServedDemoIsWatchedLikeAnyFleet(t *testing.T) {
	t.Parallel()
	const instances = 12
	demo := start(t, llmtop(t, "demo", "--serve", "--instances", "12"))
	demo.await("a URL for each instance, and a notice", func() bool {
		return len(demo.stdout.lines()) == instances && strings.Contains(demo.stderr.String(), "simulated")
	})
	watcher := start(t, llmtop(t, append(demo.stdout.lines(), "--json", "-d", "200ms")...))
	f := watcher.awaitFrame("every instance up", func(f frame) bool { return f.Fleet.Up >= instances })
	var engines []string
	for _, in := range f.Instances {
		engines = append(engines, in.Engine)
	}
	wantWords(t, strings.Join(engines, " "), "vllm", "sglang", "furnace", "llamacpp")
}

func TestDemoScenario(t *testing.T) {
	t.Parallel()
	t.Run("is under way at the first frame", func(t *testing.T) {
		t.Parallel()
		p := start(t, llmtop(t, "demo", "--json", "--scenario", findingid.Down))
		p.awaitFrame("two of three instances up", func(f frame) bool { return len(f.Instances) == 3 && f.Fleet.Up == 2 })
		if sick := p.frames()[0].instance("qwen-1"); sick.State != "down" {
			t.Errorf("the first frame has %+v", sick)
		}
	})
	t.Run("a stalled replica is up and not available", func(t *testing.T) {
		t.Parallel()
		frame := run(t, 0, "demo", "--json", "--once", "--scenario", findingid.Stalled).stdout.String()
		wantWords(t, frame, `"instances":3,"up":3,"available":2,`)
	})
	t.Run("unknown", func(t *testing.T) {
		t.Parallel()
		wantWords(t, run(t, 2, "demo", "--scenario", "staled").stderr.String(), `did you mean "stalled"`, findingid.KVExhausted)
	})
	t.Run("completion", func(t *testing.T) {
		t.Parallel()
		wantWords(t, run(t, 0, "__complete", "demo", "--scenario", "").stdout.String(), "healthy", findingid.SlowReplica)
	})
}
