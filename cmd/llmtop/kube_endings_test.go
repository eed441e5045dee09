//go:build real && unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestRealKubernetesPodsThatDieAreFoundAndRecorded(t *testing.T) {
	const pods = "/api/v1/namespaces/default/pods"
	cluster := startCluster(t)
	port := strings.TrimPrefix(serve(t, vllm(3, 1)), "http://127.0.0.1:")
	now := time.Now().UTC().Format(time.RFC3339)
	crashed := func(state, reason string) string {
		return fmt.Sprintf(`{"conditions":[{"type":"Ready","status":"False","lastTransitionTime":%q}],"containerStatuses":[{"name":"main",
			"restartCount":1,"state":%s,"lastState":{"terminated":{"reason":%q,"exitCode":137,"finishedAt":%[1]q}}}]}`, now, state, reason)
	}
	statuses := map[string]string{ // by the id of the finding, which is also the pod's name
		"crash-loop": crashed(`{"waiting":{"reason":"CrashLoopBackOff"}}`, "Error"),
		"oom-killed": crashed(fmt.Sprintf(`{"running":{"startedAt":%q}}`, now), "OOMKilled"),
		"evicted":    `{"phase":"Failed","reason":"Evicted","message":"The node was low on resource: memory."}`,
	}
	for name := range statuses {
		cluster.must(http.MethodPost, pods, fmt.Sprintf(`{"metadata":{"name":%q},
			"spec":{"containers":[{"name":"main","image":"vllm/vllm-openai","args":["--port",%q]}]}}`, name, port))
		cluster.must(http.MethodPatch, pods+"/"+name+"/status", `{"status":{"phase":"Running","podIP":"127.0.0.1"}}`)
	}
	path := filepath.Join(t.TempDir(), "pods.llmtop")
	top := start(t, llmtop(t, "--json", "--no-local", "--record", path, "--kubeconfig", cluster.kubeconfig("admin"), "k8s://?via=direct"))
	top.awaitFrame("three pods", func(f frame) bool { return f.Fleet.Up == 3 })
	for name, status := range statuses {
		cluster.must(http.MethodPatch, pods+"/"+name+"/status", `{"status":`+status+`}`)
	}
	for id := range statuses {
		top.await(id, func() bool { return strings.Contains(top.output(), fmt.Sprintf(`"id":%q`, id)) })
	}
	top.signal(os.Interrupt)
	top.awaitExit()

	found := reportOf(t, path).Findings
	for _, f := range found {
		if f.Instance != "default/"+f.ID+":"+port {
			t.Errorf("%s has %s", f.Instance, f.ID)
		}
	}
	if len(found) != len(statuses) {
		t.Errorf("the report has %v", found)
	}
}
