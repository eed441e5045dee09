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
		annotations, containers, given string
		isEngine                       bool
		port                           int
	}{
		{``, `{"image":"registry:5000/vllm/vllm-openai:v1@sha256:ab"}`, "", true, 8000},
		{``, `{"image":"envoy","ports":[{"containerPort":15000}]},{"image":"vllm","args":["--port=8200"]}`, "", true, 8200},
		{``, `{"image":"own","command":["sh","-c","python -m sglang.launch_server --port $P"],"env":[{"name":"P","value":"81"}]}`, "", true, 81},
		{``, `{"image":"ghcr.io/huggingface/text-generation-inference:3"}`, "", true, 80},
		{``, `{"image":"ghcr.io/ggml-org/llama.cpp:server","env":[{"name":"LLAMA_ARG_PORT","value":"82"}]}`, "", true, 82},
		{``, `{"image":"nvcr.io/nvidia/tritonserver:25.01-vllm-python-py3","ports":[{"name":"http","containerPort":8000}]}`, "", true, 8002},
		{``, `{"image":"nvcr.io/nim/meta/llama-3.1-8b-instruct:1"}`, "", true, 8000},
		{``, `{"image":"ollama/ollama","env":[{"name":"OLLAMA_HOST","value":"0.0.0.0:83"}]}`, "", true, 83},
		{``, `{"image":"vllm","ports":[{"name":"zmq","containerPort":5557},{"name":"http","containerPort":84}]}`, "", true, 84},
		{``, `{"image":"vllm","ports":[{"containerPort":8000},{"name":"metrics","containerPort":85}]}`, "", true, 85},
		{``, `{"image":"vllm","ports":[{"name":"api","containerPort":86}]}`, "api", true, 86},
		{``, `{"image":"vllm"}`, "api", true, 0},
		{`"prometheus.io/port":"87"`, `{"image":"vllm","args":["--port","1"]}`, "", true, 87},
		{`"prometheus.io/port":"87"`, `{"image":"vllm"}`, "88", true, 88},
		{`"prometheus.io/scrape":"true"`, `{"image":"own","ports":[{"containerPort":89}]}`, "", true, 89},
		{`"prometheus.io/scrape":"false"`, `{"image":"vllm"}`, "", false, 8000},
		{``, `{"image":"example/vllm-router"}`, "", false, 8000},
		{``, `{"image":"vllm/redis:vllm"}`, "", false, 8000},
		{``, ``, "", false, 8000},
	} {
		p := decodePod(t, `{"metadata":{"annotations":{%s}},"spec":{"containers":[%s]}}`, test.annotations, test.containers)
		c, program := p.server()
		if isEngine, port := p.isEngine(false), p.port(test.given, c, program); isEngine != test.isEngine || port != test.port {
			t.Errorf("%+v: got %t, %d", test, isEngine, port)
		}
	}
}

func TestAnnotationAloneIsTooLittleAcrossACluster(t *testing.T) {
	for resource, want := range map[string]bool{"cpu": false, "nvidia.com/gpu": true} {
		p := decodePod(t, `{"metadata":{"annotations":{"prometheus.io/scrape":"true"}},"spec":{"containers":[{"resources":{"limits":{%q:"1"}}}]}}`, resource)
		if p.isEngine(true) != want {
			t.Errorf("with %s: got %t", resource, !want)
		}
	}
}

func TestObstacles(t *testing.T) {
	const (
		up      = `"phase":"Running","podIP":"127.0.0.1",`
		started = up + `"containerStatuses":[{"name":"main","state":{"running":{"startedAt":"2026-01-01T00:00:00Z"}}}],`
	)
	for status, want := range map[string]string{
		`"phase":"Pending"`:                 "not running yet",
		`"phase":"Running","podIP":"a/b@c"`: "not running yet",
		`"conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable","message":"no\u001b GPU."}]`: "Unschedulable (no? GPU); see kubectl describe pod -n llm a",
		`"containerStatuses":[{"name":"main","state":{"waiting":{"reason":"ImagePullBackOff"}}}]`:                    "container main: ImagePullBackOff",
		`"initContainerStatuses":[{"name":"fetch","state":{"running":{}}}]`:                                          "init container fetch is running",
		up + `"containerStatuses":[{"name":"main","state":{"waiting":{"reason":"CrashLoopBackOff"}}}]`:               "CrashLoopBackOff",
		started + `"conditions":[{"type":"Ready","status":"False","lastTransitionTime":"2025-12-31T23:59:00Z"}]`:     "not ready",
		started + `"conditions":[{"type":"Ready","status":"False","lastTransitionTime":"2026-01-01T01:00:00Z"}]`:     "",
		started + `"conditions":[{"type":"Ready","status":"True","lastTransitionTime":null}]`:                        "",
	} {
		got := decodePod(t, `{"metadata":{"name":"a","namespace":"llm"},"status":{%s}}`, status).obstacle("main")
		if !hasWords(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", status, got, want)
		}
	}
}
