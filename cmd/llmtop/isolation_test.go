package main

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestBadTargetsHoldUpNoOther(t *testing.T) {
	t.Parallel()
	// The timeout outlasts the test, so anything that waited for the hung server would never come.
	p := start(t, llmtop(t, "--json", "-d", "100ms", "--timeout", "1h",
		"hung="+serve(t, hang), "endless="+serve(t, sendEndlessly), "good="+serve(t, vllm(3, 0))))
	f := p.awaitFrame("a state for each target", func(f frame) bool {
		return f.instance("hung").State == "starting" && f.instance("endless").State == "down" && f.instance("good").State == "up"
	})
	wantWords(t, f.instance("endless").Error, "64 MiB")
	for range 5 {
		before := f.instance("good").Sampled
		f = p.awaitFrame("a newer sample of the good target", func(f frame) bool {
			good := f.instance("good")
			return good.State == "up" && good.Sampled.After(before)
		})
		if f.Fleet.Up != 1 || f.Fleet.Running != 3 {
			t.Errorf("the fleet is %+v, want the good target alone in it", f.Fleet)
		}
	}
}

func TestHungTargetTimesOut(t *testing.T) {
	t.Parallel()
	p := start(t, llmtop(t, "--json", "-d", "50ms", "--timeout", "200ms", "hung="+serve(t, hang)))
	p.awaitFrame("the timeout", func(f frame) bool {
		hung := f.instance("hung")
		return hung.State == "down" && strings.Contains(hung.Error, "--timeout")
	})
}

func TestTargetThatStopsAnsweringIsSlowAndKeepsItsValues(t *testing.T) {
	t.Parallel()
	var stuck atomic.Bool
	metrics := vllm(3, 0)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if stuck.Load() {
			hang(w, r)
			return
		}
		metrics(w, r)
	})
	p := start(t, llmtop(t, "--json", "-d", "50ms", "--timeout", "1h", "alpha="+url))
	p.awaitFrame("the state up", func(f frame) bool { return f.instance("alpha").State == "up" })
	stuck.Store(true)
	f := p.awaitFrame("the state slow", func(f frame) bool { return f.instance("alpha").State == "slow" })
	if in := f.instance("alpha"); in.Running != 3 || in.Error == "" {
		t.Errorf("got %+v, want its last values and a cause", in)
	}
}
