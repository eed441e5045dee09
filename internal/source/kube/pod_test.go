package kube

import (
	"encoding/json"
	"fmt"
	"testing"
)

func decodePod(t *testing.T, format string, parts ...any) *pod {
	t.Helper()
	p := new(pod)
	if err := json.Unmarshal(fmt.Appendf(nil, format, parts...), p); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestRecognitionAndPort(t *testing.T) {
	for _, test := range []struct {
		annotations, containers string
		given                   string // as port=
		passedOver              bool   // unless a selector names it
		port                    int
	}{
		{port: 8000, containers: `{"image":"registry:5000/vllm/vllm-openai:v1@sha256:ab"}`},
		{port: 8200, containers: `{"image":"envoy","ports":[{"containerPort":15000}]},{"image":"vllm","args":["--port=8200"]}`},
		{port: 81, containers: `{"command":["sh","-c","python -m sglang.launch_server --port $P"],"env":[{"name":"P","value":"81"}]}`},
		{port: 80, containers: `{"image":"ghcr.io/huggingface/text-generation-inference:3"}`},
		{port: 82, containers: `{"image":"ghcr.io/ggml-org/llama.cpp:server","env":[{"name":"LLAMA_ARG_PORT","value":"82"}]}`},
		{port: 8002, containers: `{"image":"nvidia/tritonserver:25.01-vllm-python-py3","ports":[{"name":"http","containerPort":8000}]}`},
		{port: 8000, containers: `{"image":"nvcr.io/nim/meta/llama-3.1-8b-instruct:1"}`},
		{port: 83, containers: `{"image":"ollama/ollama","env":[{"name":"OLLAMA_HOST","value":"0.0.0.0:83"}]}`},
		{port: 84, containers: `{"image":"vllm","ports":[{"name":"zmq","containerPort":5557},{"name":"http","containerPort":84}]}`},
		{port: 85, containers: `{"image":"vllm","ports":[{"containerPort":8000},{"name":"metrics","containerPort":85}]}`},
		{port: 86, containers: `{"image":"vllm","ports":[{"name":"api","containerPort":86}]}`, given: "api"},
		{port: 0, containers: `{"image":"vllm"}`, given: "api"},
		{port: 87, containers: `{"image":"vllm","args":["--port","1"]}`, annotations: `"prometheus.io/port":"87"`},
		{port: 88, containers: `{"image":"vllm"}`, annotations: `"prometheus.io/port":"87"`, given: "88"},
		{port: 89, containers: `{"image":"own","ports":[{"containerPort":89}]}`, annotations: `"prometheus.io/scrape":"true"`},

		// A pod is read as a process with the same command would be.
		{port: 8080, containers: `{"command":["llama","serve"]}`},
		{port: 2242, containers: `{"command":["aphrodite","run"]}`},
		{port: 8001, containers: `{"command":["max","serve"],"ports":[{"name":"http","containerPort":8000}]}`},
		{port: 90, containers: `{"command":["furnace","-p","90"]}`},
		{port: 91, containers: `{"image":"text-generation-inference","args":["-p","91"]}`},
		{port: 92, containers: `{"command":["sh","-c","text-generation-launcher --port 92 & mkdir -p 1"]}`},
		{port: 93, containers: `{"image":"dcgm-exporter","args":["-a",":93"]}`},
		{port: 94, containers: `{"image":"ollama/ollama","env":[{"name":"OLLAMA_HOST","value":"http://0.0.0.0:94/"}]}`},

		{port: 9931, containers: `{"command":["llama-server"],"ports":[{"containerPort":1},{"containerPort":9931}]}`},
		{port: 80, containers: `{"image":"huggingface/text-embeddings-inference:1.8"}`},
		{port: 95, containers: `{"image":"vllm","args":["launch","render"]},{"image":"vllm","command":["vllm","serve","--port=95"]}`},

		// A router's metrics are seldom on the port of its API.
		{port: 8000, containers: `{"image":"lmcache/lmstack-router","args":["--port","8000"]}`},
		{port: 29000, containers: `{"image":"example/vllm-router","args":["--port","8080"],"ports":[{"containerPort":8080}]}`},
		{port: 96, containers: `{"image":"lmsysorg/sglang","command":["python3","-m","sglang_router.launch_router","--prometheus-port=96"]}`},
		{port: 9090, containers: `{"image":"vllm-openai-cpu"},{"image":"llm-d-inference-scheduler","ports":[{"containerPort":9002}]}`},
		{port: 1064, containers: `{"image":"envoy"},{"image":"ai-gateway-extproc"}`, annotations: `"prometheus.io/port":"19001"`},
		{port: 4000, containers: `{"image":"berriai/litellm:main-stable"}`},

		{passedOver: true, port: 8000, containers: `{"image":"vllm"}`, annotations: `"prometheus.io/scrape":"false"`},
		{passedOver: true, port: 8000, containers: `{"image":"example/vllm-operator"}`},
		{passedOver: true, port: 8000, containers: `{"image":"vllm/redis:vllm"}`},
		{passedOver: true, port: 8000},
	} {
		p := decodePod(t, `{"metadata":{"annotations":{%s}},"spec":{"containers":[%s]}}`, test.annotations, test.containers)
		passedOver := !p.isEngine(false)
		port := query{port: test.given}.pages(p)[0].ports[0]
		if passedOver != test.passedOver || port != test.port {
			t.Errorf("%+v: passed over: %t, port %d", test, passedOver, port)
		}
	}
}

func TestAnnotationAloneIsTooLittleAcrossACluster(t *testing.T) {
	const annotated = `{"metadata":{"annotations":{"prometheus.io/scrape":"true"}},"spec":{"containers":[{"resources":{"limits":{%q:"1"}}}]}}`
	for resource, want := range map[string]bool{"cpu": false, "nvidia.com/gpu": true} {
		if decodePod(t, annotated, resource).isEngine(true) != want {
			t.Errorf("with %s: got %t", resource, !want)
		}
	}
}

func TestAClaimIsAnAccelerator(t *testing.T) {
	const claim = `{"resources":{"claims":[{"name":"gpu"}]},"ports":[{"containerPort":81}]}`
	p := decodePod(t, `{"metadata":{"annotations":{"prometheus.io/scrape":"true"}},"spec":{"containers":[{},%s]}}`, claim)
	if port := (query{}).pages(p)[0].ports[0]; !p.isEngine(true) || port != 81 {
		t.Errorf("found across a cluster: %t, on port %d", p.isEngine(true), port)
	}
}

func TestOnlyAnInitContainerThatStaysIsAServer(t *testing.T) {
	const spec = `{"spec":{"initContainers":[{"image":"vllm","restartPolicy":%q}],"containers":[{"image":"python"}]}}`
	for policy, want := range map[string]bool{"Always": true, "": false} {
		if decodePod(t, spec, policy).isEngine(false) != want {
			t.Errorf("with the policy %q: got %t", policy, !want)
		}
	}
}

func TestRolesFromLabels(t *testing.T) {
	const inOME = `"ome.io/inferenceservice":"split","component":`
	roles := newRoles(map[string]*pod{"": decodePod(t, `{"metadata":{"labels":{%s"decoder"}}}`, inOME)})
	for labels, want := range map[string]string{
		`"llm-d.ai/role":"prefill"`:                   "prefill",
		`"llm-d.ai/role":"decode","role":"leader"`:    "decode",
		`"llm-d.ai/role":"encode-prefill"`:            "prefill",
		`"llm-d.ai/role":"prefill-decode"`:            "",
		`"llm-d.ai/role":"both"`:                      "",
		`"nvidia.com/dynamo-component-type":"decode"`: "decode",
		`"nvidia.com/dynamo-component-type":"worker","nvidia.com/dynamo-sub-component-type":"prefill"`: "prefill",
		`"rbg.workloads.x-k8s.io/role-name":"prefill"`:                                                 "prefill",
		`"role-name":"decode"`:    "decode",
		`"model":"llama-prefill"`: "prefill",
		`"model":"decoder-only"`:  "",
		inOME + `"engine"`:        "prefill",
		inOME + `"decoder"`:       "decode",
		`"ome.io/inferenceservice":"whole","component":"engine"`: "",
		`"component":"decoder"`:                                  "",
	} {
		if got := roles.of(decodePod(t, `{"metadata":{"labels":{%s}}}`, labels)); got != want {
			t.Errorf("%s: got %q, want %q", labels, got, want)
		}
	}
}

func TestObstacles(t *testing.T) {
	const (
		up      = `"phase":"Running","podIP":"127.0.0.1",`
		started = up + `"containerStatuses":[{"name":"main","state":{"running":{"startedAt":"2026-01-01T00:00:00Z"}}}],`
	)
	const unschedulable = `"conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable","message":"no\u001b GPU."}]`
	waiting := func(reason string) string {
		return fmt.Sprintf(`"containerStatuses":[{"name":"main","state":{"waiting":{"reason":%q}}}]`, reason)
	}
	sidecar := func(state string) string {
		return fmt.Sprintf(`"initContainerStatuses":[{"name":"main","state":%s},{"name":"warm-up"}]`, state)
	}
	ready := func(status, since string) string {
		return fmt.Sprintf(`"conditions":[{"type":"Ready","status":%q,"lastTransitionTime":%s}]`, status, since)
	}
	for _, test := range []struct{ status, want string }{
		{status: `"phase":"Pending"`, want: "not running yet"},
		{status: `"phase":"Running","podIP":"a/b@c"`, want: "not running yet"},
		{status: unschedulable, want: "Unschedulable (no? GPU); see kubectl describe pod -n llm a"},
		{status: waiting("ImagePullBackOff"), want: "container main: ImagePullBackOff"},
		{status: `"initContainerStatuses":[{"name":"fetch","state":{"running":{}}}]`, want: "init container fetch is running"},
		{status: `"phase":"Pending","podIP":"127.0.0.1",` + sidecar(`{"running":{}}`), want: ""},
		{status: up + sidecar(`{"waiting":{"reason":"CrashLoopBackOff"}}`), want: "container main: CrashLoopBackOff"},
		{status: up + waiting("CrashLoopBackOff"), want: "CrashLoopBackOff"},
		{status: started + ready("False", `"2025-12-31T23:59:00Z"`), want: "not ready"},
		{status: started + ready("False", `"2026-01-01T01:00:00Z"`), want: ""},
		{status: started + ready("True", "null"), want: ""},
	} {
		got := decodePod(t, `{"metadata":{"name":"a","namespace":"llm"},"status":{%s}}`, test.status).obstacle("main")
		if (got == "") != (test.want == "") || !hasWords(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.status, got, test.want)
		}
	}
}

func TestEachContainerHasItsOwnBatchLimit(t *testing.T) {
	p := decodePod(t, `{"spec":{"containers":[%s,%s]}}`,
		`{"name":"a","image":"vllm/vllm-openai","args":["--max-num-seqs","$(SEQS)"],"env":[{"name":"SEQS","value":"48"}]}`,
		`{"name":"b","image":"llama.cpp:server","env":[{"name":"LLAMA_ARG_N_PARALLEL","value":"4"}]}`)
	limits := map[string]int{}
	for _, g := range (query{}).pages(p) {
		limits[g.container] = g.about(g.ports[0]).BatchLimit
	}
	if limits["a"] != 48 || limits["b"] != 4 {
		t.Errorf("got %v", limits)
	}
}
