package kube

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

func TestPodsComeAndGo(t *testing.T) {
	c := newCluster(t, engine("a"), podJSON("cache", "redis:7", "gpu1", running), engine("b"))
	f := c.find("k8s://")
	a := f.awaitIDs("llm/a:8000 llm/b:8000")[0]
	want := model.Target{
		ID:     "llm/a:8000",
		Name:   "a",
		URL:    "http://127.0.0.1:8000/metrics",
		Host:   "gpu1",
		Port:   8000,
		Labels: model.NewLabels(map[string]string{"app": "chat", "pod": "a", "namespace": "llm", "node": "gpu1"}),
	}
	if a != want {
		t.Errorf("got %+v, want %+v", a, want)
	}
	c.send("ADDED", podJSON("c", "lmsysorg/sglang", "", `{"phase":"Pending"}`))
	c.send("DELETED", engine("a"))
	f.awaitIDs("llm/b:8000 llm/c:30000")
	c.send("MODIFIED", podJSON("b", "vllm", "gpu1", `{"phase":"Succeeded"}`))
	c.send("BOOKMARK", `{"metadata":{"resourceVersion":"42"}}`)
	c.events <- ""
	f.awaitIDs("llm/c:30000")
	f.await("a watch from the bookmark", func() bool { return c.wasAsked("/namespaces/llm/pods?", "resourceVersion=42") })
}

func TestSelectorTakesAnyImage(t *testing.T) {
	c := newCluster(t, podJSON("own", "example/own", "gpu1", running))
	c.find("k8s://*?selector=app=chat&port=9000").awaitIDs("llm/own:9000")
	if !c.wasAsked("/api/v1/pods?", "labelSelector=app%3Dchat") {
		t.Error("the selector was not sent for all namespaces")
	}
}

func TestExpiredWatchListsAgain(t *testing.T) {
	c := newCluster(t)
	f := c.find("k8s://llm")
	f.awaitIDs("")
	c.change(func() { c.pods = []string{engine("b")} })
	c.send("ERROR", `{"kind":"Status","code":410}`)
	f.awaitIDs("llm/b:8000")
}

func TestExpiredTokenIsReadAgain(t *testing.T) {
	c := newCluster(t, engine("a"))
	f := c.find("k8s://llm")
	f.awaitIDs("llm/a:8000")
	c.change(func() {
		c.token = "second"
		c.pods = []string{engine("b")}
	})
	c.events <- ""
	if err := f.awaitError("log in"); !errors.Is(err, scrape.ErrDenied) {
		t.Errorf("%v is no denial", err)
	}
	c.writeConfig("{token: second}")
	f.awaitIDs("llm/b:8000")
}

func TestOutageIsReportedAndOutlived(t *testing.T) {
	c := newCluster(t, engine("a"))
	f := c.find("k8s://llm")
	f.awaitIDs("llm/a:8000")
	c.change(func() { c.refuse = func(*http.Request) int { return http.StatusServiceUnavailable } })
	c.server.CloseClientConnections()
	if err := f.awaitError("HTTP 503"); strings.Contains(err.Error(), "\x1b") || errors.Is(err, scrape.ErrDenied) {
		t.Errorf("got %q", err)
	}
	f.await("three retries with no recovery between them", func() bool { return f.failuresInARow >= 3 })
	c.change(func() {
		c.refuse = nil
		c.pods = []string{engine("b")}
	})
	f.awaitIDs("llm/b:8000")
}

func TestMissingPermissionIsNamed(t *testing.T) {
	for verb, ids := range map[string]string{"list": "", "watch": "llm/a:8000"} {
		c := newCluster(t, engine("a"))
		c.refuse = func(r *http.Request) int {
			if verb == "list" || r.FormValue("watch") != "" {
				return http.StatusForbidden
			}
			return 0
		}
		f := c.find("k8s://llm")
		if err := f.awaitError(verb + " pods in namespace llm"); !errors.Is(err, scrape.ErrDenied) {
			t.Errorf("%v is no denial", err)
		}
		f.await("what could be listed", func() bool { return f.ids() == ids })
	}
}

func TestExportersOnOurNodes(t *testing.T) {
	const image = "nvcr.io/nvidia/k8s/dcgm-exporter:4.2.3"
	for _, allowed := range []string{"/api/v1/pods", "/api/v1/namespaces/gpu-operator/pods"} {
		c := newCluster(t, engine("a"))
		c.exporters = []string{podJSON("dcgm-1", image, "gpu1", running), podJSON("dcgm-2", image, "gpu2", running)}
		c.refuse = func(r *http.Request) int {
			if strings.Contains(r.URL.RawQuery, "dcgm") && r.URL.Path != allowed {
				return http.StatusForbidden
			}
			return 0
		}
		f := c.find("k8s://llm?port=8001")
		e := f.awaitIDs("llm/a:8001 llm/dcgm-1:9400")[1]
		if !e.DevicesOnly || e.Host != "gpu1" || e.Labels.Get("pod") != "" {
			t.Errorf("got %+v", e)
		}
		c.send("DELETED", engine("a"))
		f.awaitIDs("")
	}
}

func TestCredentialPlugin(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the plugin is a shell script")
	}
	c := newCluster(t, engine("a"))
	folder := t.TempDir()
	stderr, err := os.Create(filepath.Join(folder, "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer func(real *os.File) { os.Stderr = real }(os.Stderr)
	os.Stderr = stderr
	const (
		version    = "client.authentication.k8s.io/v1"
		plugin     = `{exec: {apiVersion: %s, interactiveMode: Always, command: sh, args: [-c, 'echo noise >&2; cat "$0"', %q]}}`
		credential = `{"apiVersion":%q,"kind":"ExecCredential","status":{"token":"cluster-token"}}`
	)
	login := filepath.Join(folder, "login")
	c.writeConfig(fmt.Sprintf(plugin, version, login))
	f := c.find("k8s://llm")
	_ = f.awaitError("credential plugin failed", "log in")
	writeWhole(t, login, fmt.Sprintf(credential, version))
	f.awaitIDs("llm/a:8000")
	if printed, _ := os.ReadFile(stderr.Name()); len(printed) > 0 {
		t.Errorf("the terminal got %q", printed)
	}
}

func TestUsageErrors(t *testing.T) {
	c := newCluster(t)
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	good := Options{Kubeconfig: c.kubeconfig}
	for _, test := range []struct {
		text    string
		options Options
		want    string
	}{
		{text: "k8s://a/b", options: good, want: "no namespace"},
		{text: "k8s://a?app=vllm", options: good, want: `no option "app"`},
		{text: "k8s://a?port=70000", options: good, want: "1 to 65535"},
		{text: "k8s://a?via=ssh", options: good, want: "direct or proxy"},
		{text: "k8s://a?%zz", options: good, want: "cannot be read"},
		{text: "k8s://a", options: Options{Kubeconfig: c.kubeconfig, Context: "other"}, want: "other"},
		{text: "k8s://a", options: Options{Kubeconfig: c.kubeconfig + ".absent"}, want: "config.absent"},
		{text: "k8s://a", want: "no Kubernetes cluster"},
	} {
		if _, err := New(test.text, test.options); err == nil || !hasWords(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.text, err, test.want)
		}
	}
}
