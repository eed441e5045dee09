//go:build real && unix

package main

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestRealKubernetesPodsComeAndGo(t *testing.T) {
	const pods = "/api/v1/namespaces/default/pods"
	cluster := startCluster(t)
	port := strings.TrimPrefix(serve(t, vllm(3, 1)), "http://127.0.0.1:")
	id := "default/chat-0:" + port
	watch := func(token, target string) *process {
		return start(t, llmtop(t, "--json", "--no-local", "--interval", "250ms", "--kubeconfig", cluster.kubeconfig(token), target))
	}
	tops := []*process{watch("admin", "k8s://default?selector=app=chat"), watch("admin", "k8s://")}
	awaitAll := func(what string, met func(frame) bool) {
		t.Helper()
		for _, top := range tops {
			top.awaitFrame(what, met)
		}
	}
	create := func(name, image string) {
		cluster.must(http.MethodPost, pods, fmt.Sprintf(`{"metadata":{"name":"%s-0","labels":{"app":%[1]q}},
			"spec":{"containers":[{"name":"main","image":%q,"args":["--port",%q]}]}}`, name, image, port))
	}
	setStatus := func(status string) {
		cluster.must(http.MethodPatch, pods+"/chat-0/status", `{"status":`+status+`}`)
	}
	isPending := func(reason string) func(frame) bool {
		return func(f frame) bool {
			return len(f.Instances) == 1 && f.instance(id).State == "pending" && strings.Contains(f.instance(id).Error, reason)
		}
	}

	create("cache", "redis:7")
	create("chat", "vllm/vllm-openai:v0.11.0")
	awaitAll("a pending pod", isPending("not running yet"))
	setStatus(`{"conditions":[{"type":"PodScheduled","status":"False",
		"reason":"Unschedulable","message":"Insufficient nvidia.com/gpu"}]}`)
	awaitAll("the scheduler's reason", isPending("Insufficient nvidia.com/gpu"))
	setStatus(`{"phase":"Running","podIP":"127.0.0.1","conditions":[{"type":"Ready","status":"False"}]}`)
	awaitAll("a pod that is not ready", isPending("not ready"))
	setStatus(`{"conditions":[{"type":"Ready","status":"True"}]}`)
	awaitAll("the pod's figures", func(f frame) bool {
		return len(f.Instances) == 1 && f.instance(id).State == "up" && f.Fleet.Running == 3
	})

	for _, refused := range []struct{ token, target, cause string }{
		{token: "nobody", target: "k8s://default", cause: "no permission to list pods in namespace default"},
		{token: "expired", target: "k8s://default", cause: "does not accept the credentials"},
		{token: "admin", target: "k8s://default?selector=app===", cause: "check the selector"},
		{token: "admin", target: "k8s://default?via=proxy", cause: "address not allowed"}, // as it says of any pod on loopback
	} {
		top := watch(refused.token, refused.target)
		top.await(refused.cause, func() bool { return strings.Contains(top.output(), refused.cause) })
		top.kill()
	}

	cluster.must(http.MethodDelete, pods+"/chat-0", "")
	awaitAll("the pod's leaving", func(f frame) bool { return len(f.Instances) == 0 })
}

// realCluster is etcd and kube-apiserver. It has no kubelet, so tests write the status of pods.
type realCluster struct {
	t           *testing.T
	folder, url string
	client      *http.Client
}

func startCluster(t *testing.T) *realCluster {
	folder := t.TempDir()
	port := freePort(t)
	trusting := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}} // its certificate does not exist yet
	c := &realCluster{t: t, folder: folder, url: "https://127.0.0.1:" + port, client: &http.Client{Timeout: patience, Transport: trusting}}
	store, peer := "http://127.0.0.1:"+freePort(t), "http://127.0.0.1:"+freePort(t)
	etcd := &realServer{t: t, url: store, readyPath: "/health", command: func() *exec.Cmd {
		return exec.Command(findProgram(t, "ETCD", "etcd"), "--data-dir", filepath.Join(folder, "etcd"), "--unsafe-no-fsync",
			"--listen-client-urls", store, "--advertise-client-urls", store,
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	}}
	etcd.start()

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	keyText := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	keyFile := c.write("accounts.key", string(keyText))
	server := start(t, exec.Command(findProgram(t, "KUBE_APISERVER", "kube-apiserver"), "--etcd-servers="+store,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--cert-dir="+folder, "--token-auth-file="+c.write("tokens.csv", "admin,admin,1,system:masters\nnobody,nobody,2\n"),
		"--authorization-mode=RBAC", "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile,
		"--service-account-issuer="+c.url, "--service-cluster-ip-range=10.0.0.0/24", "--disable-admission-plugins=ServiceAccount"))
	server.await("a ready API server", func() bool {
		return c.do(http.MethodGet, "/readyz", "") == nil && c.do(http.MethodGet, "/api/v1/namespaces/default", "") == nil
	})
	return c
}

func (c *realCluster) write(name, text string) string {
	path := filepath.Join(c.folder, name)
	must(c.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (c *realCluster) kubeconfig(token string) string {
	file, err := os.CreateTemp(c.folder, "kubeconfig")
	if err != nil {
		c.t.Fatal(err)
	}
	_ = file.Close()
	return c.write(filepath.Base(file.Name()), fmt.Sprintf(`current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: %s}}]
`, c.url, token))
}

func (c *realCluster) do(method, path, body string) error {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer admin"}, "Content-Type": {"application/json"}}
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", method, path, answer)
	}
	return nil
}

func (c *realCluster) must(method, path, body string) {
	c.t.Helper()
	must(c.t, c.do(method, path, body))
}
