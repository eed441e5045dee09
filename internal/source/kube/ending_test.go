package kube

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/text/podcause"
	"github.com/llmtop/llmtop/model"
)

func ago(d time.Duration) string { return time.Now().Add(-d).UTC().Format(time.RFC3339) }

// restarted is the status of a pod whose container's last run ended a minute ago.
func restarted(restarts int, state, reason string, ran time.Duration, isReady bool) string {
	return fmt.Sprintf(`{"phase":"Running","podIP":"127.0.0.1","conditions":[{"type":"Ready","status":%q,"lastTransitionTime":%q}],
		"containerStatuses":[{"name":"main","ready":%t,"restartCount":%d,"state":%s,
		"lastState":{"terminated":{"reason":%q,"exitCode":137,"startedAt":%q,"finishedAt":%[2]q}}}]}`,
		map[bool]string{true: "True", false: "False"}[isReady], ago(time.Minute), isReady, restarts, state, reason, ago(time.Minute+ran))
}

func runningAgain() string { return fmt.Sprintf(`{"running":{"startedAt":%q}}`, ago(50*time.Second)) }

func TestWhyAContainerEnded(t *testing.T) {
	const (
		backOff = `{"waiting":{"reason":"CrashLoopBackOff","message":"back-off 10s"}}`
		killed  = `{"terminated":{"reason":"OOMKilled","exitCode":137}}`
	)
	for name, c := range map[string]struct {
		status         string
		isLoop, isKill bool
	}{
		"it backs off":                   {status: restarted(3, backOff, "Error", time.Minute, false), isLoop: true},
		"it backs off after kills":       {status: restarted(3, backOff, "OOMKilled", time.Minute, false), isLoop: true, isKill: true},
		"it loads between two crashes":   {status: restarted(3, runningAgain(), "Error", time.Minute, false), isLoop: true},
		"it loads after one crash":       {status: restarted(1, runningAgain(), "Error", time.Minute, false)},
		"it is killed once a day":        {status: restarted(9, runningAgain(), "OOMKilled", 24*time.Hour, false), isKill: true},
		"it has just been killed":        {status: restarted(1, killed, "Error", time.Hour, false), isKill: true},
		"it serves again after its kill": {status: restarted(1, runningAgain(), "OOMKilled", time.Hour, true)},
	} {
		text := decodePod(t, "%s", podJSON("a", "vllm", "gpu1", c.status)).obstacle("main")
		if cause := podcause.Read(text); cause.IsCrashLoop() != c.isLoop || cause.IsOOMKill() != c.isKill {
			t.Errorf("%s: got %q", name, text)
		}
	}
}

func TestAPodSaysSinceWhenItLoads(t *testing.T) {
	const loading = `{"phase":"Running","podIP":"127.0.0.1","conditions":[{"type":"Ready","status":"False"}],
		"containerStatuses":[{"name":"main","state":{"running":{"startedAt":"2026-01-01T00:00:00Z"}}}]}`
	text := decodePod(t, "%s", podJSON("a", "vllm", "gpu1", loading)).obstacle("main")
	if !podcause.Read(text).Since.Equal(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("got %q", text)
	}
}

func TestAKillExplainsRefusalsOnlyUntilThePodAnswers(t *testing.T) {
	c := newCluster(t, podJSON("a", "vllm", "gpu1", restarted(1, runningAgain(), "OOMKilled", time.Hour, true)))
	refuse := func() {
		c.change(func() {
			c.proxy = func(w http.ResponseWriter, _ *http.Request) {
				http.Error(w, `{"kind":"Status","code":503,"message":"connect: connection refused"}`, http.StatusServiceUnavailable)
			}
		})
	}
	f := c.find("k8s://llm?via=proxy")
	f.awaitIDs("llm/a:8000")
	refuse()
	if s := f.scrape(0); s.State != model.Down || !podcause.Read(s.Cause).IsOOMKill() {
		t.Errorf("after its restart it is %s: %s", s.State, s.Cause)
	}
	c.serve(map[string]string{"a:8000": vllmPage})
	f.scrape(0)
	refuse()
	if s := f.scrape(0); s.State != model.Down || strings.Contains(s.Cause, "OOMKilled") {
		t.Errorf("after it has answered it is %s: %s", s.State, s.Cause)
	}
}

func TestAFailedPodSaysWhyWhileThatIsNews(t *testing.T) {
	evicted := func(name string, age time.Duration) string {
		const status = `{"phase":"Failed","reason":"Evicted","message":"The node was low on resource: memory. ",
			"conditions":[{"type":"DisruptionTarget","status":"True","lastTransitionTime":%q}]}`
		return podJSON(name, "vllm", "gpu1", fmt.Sprintf(status, ago(age)))
	}
	c := newCluster(t, evicted("old", time.Hour), evicted("recent", time.Minute), engine("stopped"))
	f := c.find("k8s://llm")
	f.awaitIDs("llm/recent:8000 llm/stopped:8000")
	if s := f.scrape(0); s.State != model.Removed || !podcause.Read(s.Cause).IsEviction() || !strings.Contains(s.Cause, "low on resource") {
		t.Errorf("it is %s: %s", s.State, s.Cause)
	}
	c.send("MODIFIED", evicted("recent", failureIsNews-time.Second))
	c.send("MODIFIED", scripted("stopped", `"deletionTimestamp":"2030-01-01T00:00:00Z",`, "vllm serve m", `{"phase":"Failed"}`))
	f.awaitIDs("")
}
