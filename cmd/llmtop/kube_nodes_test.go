//go:build real && unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

// All pods have one address here, so a worker that was taken for a server would repeat its leader's figures.
func TestRealKubernetesServerOnSeveralNodesCountsOnceAndDrains(t *testing.T) {
	const pods = "/api/v1/namespaces/default/pods"
	cluster := startCluster(t)
	leader := httptest.NewServer(vllm(3, 1))
	defer leader.Close()
	leaderPort := strings.TrimPrefix(leader.URL, "http://127.0.0.1:")
	sidecarPort := strings.TrimPrefix(serve(t, vllm(4, 0)), "http://127.0.0.1:")
	create := func(name string, index int, containers string) {
		const pod = `{"metadata":{"name":%q,"labels":{"leaderworkerset.sigs.k8s.io/worker-index":"%d"}},
			"spec":{"nodeName":"gpu1","terminationGracePeriodSeconds":600,%s}}`
		cluster.must(http.MethodPost, pods, fmt.Sprintf(pod, name, index, containers))
		cluster.must(http.MethodPatch, pods+"/"+name+"/status", `{"status":{"phase":"Running","podIP":"127.0.0.1"}}`)
	}
	running := func(script string) string {
		return fmt.Sprintf(`"containers":[{"name":"main","image":"vllm/vllm-openai","command":["sh","-c",%q],"env":[
			{"name":"RANK","valueFrom":{"fieldRef":{"fieldPath":"metadata.labels['leaderworkerset.sigs.k8s.io/worker-index']"}}}]}]`, script)
	}
	create("leader", 0, running("vllm serve m --port "+leaderPort))
	create("headless", 1, running("vllm serve m --headless --port "+leaderPort))
	create("sglang", 1, running("sglang serve --nnodes 2 --node-rank $(RANK) --enable-metrics --port "+leaderPort))
	create("job", 0, `"containers":[{"name":"eval","image":"python"}],
		"initContainers":[{"name":"main","image":"vllm/vllm-openai","restartPolicy":"Always","args":["--port=`+sidecarPort+`"]}]`)
	leaderID, jobID := "default/leader:"+leaderPort, "default/job:"+sidecarPort

	top := start(t, llmtop(t, "--json", "--no-local", "--interval", "250ms", "--kubeconfig", cluster.kubeconfig("admin"), "k8s://"))
	top.awaitFrame("two servers", func(f frame) bool { return slices.Equal(f.ids(), []string{jobID, leaderID}) && f.Fleet.Running == 7 })

	// The watch keeps the order of changes, so the new pod shows that the deletion has been seen.
	cluster.must(http.MethodDelete, pods+"/leader", "")
	cluster.must(http.MethodPost, pods, `{"metadata":{"name":"next"},"spec":{`+running("vllm serve m")+`}}`)
	top.awaitFrame("a terminating pod that serves", func(f frame) bool {
		return len(f.Instances) == 3 && f.instance(leaderID).State == "up"
	})
	leader.Close()
	top.awaitFrame("its leaving", func(f frame) bool { return slices.Equal(f.ids(), []string{jobID, "default/next:8000"}) })
	for _, f := range top.frames() {
		if in := f.instance(leaderID); in.State == "down" {
			t.Errorf("the terminating pod was down: %s", in.Error)
		}
	}
}
