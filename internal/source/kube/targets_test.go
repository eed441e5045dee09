package kube

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const (
	vllmPage  = "vllm:num_requests_running{model_name=\"m\"} 10\n"
	llamaPage = "llamacpp:requests_processing 1\n"
	otherPage = "process_cpu_seconds_total 1\nray_node_cpu_count 8\n"
	follower  = `"labels":{"leaderworkerset.sigs.k8s.io/worker-index":"1"},`
)

// scripted is a pod on a node of its own name, which runs a script in vLLM's image.
func scripted(name, metadata, script, status string) string {
	return fmt.Sprintf(`{"metadata":{%s"name":%q,"namespace":"llm"},"status":%s,
		"spec":{"nodeName":%[2]q,"containers":[{"name":"main","image":"vllm","command":["sh","-c",%[4]q]}]}}`, metadata, name, status, script)
}

var proxied = regexp.MustCompile(`/pods/([^/]+)/proxy(.*)`)

// serve sets the pods' pages, by POD:PORT. No other port can be reached.
func (c *cluster) serve(pages map[string]string) {
	c.change(func() {
		c.proxy = func(w http.ResponseWriter, r *http.Request) {
			parts := proxied.FindStringSubmatch(r.URL.Path)
			page, listens := pages[parts[1]]
			switch {
			case !listens:
				writeStatus(w, http.StatusServiceUnavailable)
			case parts[2] != "/metrics":
				http.NotFound(w, r)
			default:
				_, _ = io.WriteString(w, page)
			}
		}
	})
}

// scrape takes a sample of the finder's i-th target.
func (f *found) scrape(i int) (sample model.Sample) {
	f.mu.Lock()
	target := f.targets[i]
	f.mu.Unlock()
	scrape.NewPool([]scrape.Target{target}, scrapeOptions(f.t)).ScrapeEach(f.t.Context(), func(s model.Sample) { sample = s })
	return sample
}

func TestAWorkerHasARowOnlyIfItServes(t *testing.T) {
	c := newCluster(t,
		scripted("a", "", "vllm serve m --nnodes 2 --node-rank 0", running),
		scripted("headless", follower, "vllm serve m --nnodes 2 --node-rank 1 --headless", running),
		scripted("hybrid", follower, "vllm serve m --data-parallel-hybrid-lb", running),
		scripted("own", follower, "./start.sh", running),
		scripted("ray", "", "ray start --address=a:6379 --block", running),
		scripted("sglang", "", "sglang serve --nnodes 2 --node-rank 1 --enable-metrics", running),
	)
	pages := map[string]string{"a:8000": vllmPage, "ray:8000": otherPage, "headless:8000": vllmPage, "sglang:30000": vllmPage}
	c.serve(pages)
	f := c.find("k8s://llm?via=proxy")
	f.awaitIDs("llm/a:8000 llm/hybrid:8000")
	c.serve(map[string]string{"own:8000": vllmPage, "ray:8000": otherPage})
	f.awaitIDs("llm/a:8000 llm/hybrid:8000 llm/own:8000")

	c.serve(nil)
	if state := f.scrape(2).State; state != model.Down {
		t.Errorf("a worker that has served, and has stopped, is %s", state)
	}
	if c.wasAsked("/pods/headless:") || c.wasAsked("/pods/sglang:") {
		t.Error("a worker with no page of its own was asked for one")
	}
}

func TestAWorkerIsListedWhileItCannotRun(t *testing.T) {
	const (
		headless = "vllm serve m --headless"
		stuck    = `{"conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable"}]}`
		notReady = `{"phase":"Running","podIP":"127.0.0.1","conditions":[{"type":"Ready","status":"False"}]}`
	)
	c := newCluster(t, scripted("w", follower, headless, stuck))
	c.exporters = []string{podJSON("dcgm", "dcgm-exporter", "w", running)}
	f := c.find("k8s://llm")
	f.awaitIDs("llm/w:8000")
	if s := f.scrape(0); s.State != model.Pending || !strings.Contains(s.Cause, "Unschedulable") {
		t.Errorf("it is %s: %s", s.State, s.Cause)
	}
	c.send("MODIFIED", scripted("w", follower, headless, notReady))
	f.awaitIDs("llm/dcgm:9400")
}

func TestEachRankHasItsPort(t *testing.T) {
	const annotated = `"annotations":{"prometheus.io/port":"8200"},"labels":{"llm-d.ai/role":"decode"},`
	const script = "vllm serve m --port 8200 --data-parallel-size-local 3 --data-parallel-multi-port-external-lb"
	c := newCluster(t, scripted("a", annotated, script, running))
	last := c.find("k8s://llm").awaitIDs("llm/a:8200 llm/a:8201 llm/a:8202")[2]
	if last.Name != "a:8202" || last.Labels.Get("pod") != "a" || last.Labels.Get("serving_role") != "decode" {
		t.Errorf("got %+v", last)
	}
	c.find("k8s://llm?port=8201").awaitIDs("llm/a:8201")
}

func TestLlamaIsFoundOnEitherDefaultPort(t *testing.T) {
	c := newCluster(t,
		scripted("late", "", "llama-server -m m", running),
		scripted("new", "", "llama serve -m m", running),
		scripted("old", "", "llama-server -m m", running),
	)
	c.serve(map[string]string{"new:8080": otherPage, "new:9931": llamaPage, "old:8080": llamaPage})
	f := c.find("k8s://llm?via=proxy")
	f.awaitIDs("llm/late:8080 llm/new:9931 llm/old:8080")
	if state := f.scrape(0).State; state != model.Down {
		t.Errorf("a server that has neither port is %s", state)
	}
	c.serve(map[string]string{"late:9931": llamaPage})
	f.awaitIDs("llm/late:9931 llm/new:9931 llm/old:8080")
}

func TestEveryServerOfAPodIsFound(t *testing.T) {
	c := newCluster(t, `{"metadata":{"name":"a","namespace":"llm"},"status":`+running+`,"spec":{
		"initContainers":[{"image":"vllm","restartPolicy":"Always","command":["vllm","serve","--port=8001"]}],
		"containers":[{"image":"vllm","command":["vllm","bench"]},{"image":"ggml-org/llama.cpp","args":["--port","8002"]}]}}`)
	c.serve(map[string]string{"a:8002": llamaPage})
	c.find("k8s://llm?via=proxy").awaitIDs("llm/a:8001 llm/a:8002")
}

func TestARouterWithItsMetricsOffIsListedOnlyOnRequest(t *testing.T) {
	c := newCluster(t, engine("a"), podJSON("gateway", "berriai/litellm", "cpu1", running))
	c.serve(nil)
	c.find("k8s://llm?via=proxy").awaitIDs("llm/a:8000")
	c.find("k8s://llm?via=proxy&selector=app=chat").awaitIDs("llm/a:8000 llm/gateway:4000")
}

func TestATerminatingPodIsWatchedUntilItStopsServing(t *testing.T) {
	const (
		deleted = `"deletionTimestamp":"2030-01-01T00:00:00Z",`
		exited  = `{"phase":"Running","podIP":"127.0.0.1","containerStatuses":[{"name":"main","state":{"terminated":{}}}]}`
	)
	c := newCluster(t, scripted("a", deleted, "vllm serve m", running))
	c.serve(map[string]string{"a:8000": vllmPage})
	f := c.find("k8s://llm?via=proxy")
	f.awaitIDs("llm/a:8000")
	if state := f.scrape(0).State; state != model.Up {
		t.Errorf("while it serves it is %s", state)
	}
	c.serve(nil)
	if state := f.scrape(0).State; state != model.Removed {
		t.Errorf("once it has stopped it is %s", state)
	}
	c.send("MODIFIED", scripted("a", deleted, "vllm serve m", exited))
	f.awaitIDs("")
}
