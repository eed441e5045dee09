package kube

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

const (
	podAddress  = "127.0.0.1:8000"
	proxyPrefix = "/api/v1/namespaces/llm/pods/a:8000/proxy"
)

func echo(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "%s %s [%s] [%s]", name, r.URL.RequestURI(), r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"))
	}
}

func (c *cluster) route(dial dialer) *route {
	server, _, err := openAPI(Options{Kubeconfig: c.kubeconfig})
	if err != nil {
		c.t.Fatal(err)
	}
	direct := directTransport(nil, dial)
	direct.DisableKeepAlives = true
	to := endpoint{namespace: "llm", pod: "a", scheme: "http", address: podAddress}
	return &route{endpoint: to, api: server, direct: direct}
}

func wantAnswer(t *testing.T, r *route, path string, words ...string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+r.address+path, nil)
	request.Header = http.Header{"Authorization": {"Bearer user-token"}, "X-Api-Key": {"key"}}
	response, err := (&http.Client{Transport: r}).Do(request)
	got := fmt.Sprint(err)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		got = fmt.Sprint(response.StatusCode, " ", string(body))
	}
	if !hasWords(got, words...) {
		t.Errorf("%s: got %q, want %q", path, got, words)
	}
}

func TestRouteFollowsTheNetworkAndKeepsCredentialsApart(t *testing.T) {
	const (
		direct  = "pod /metrics?a=b [Bearer user-token] [key]"
		proxied = "api " + proxyPrefix + "/metrics?a=b [Bearer cluster-token] []"
	)
	pod := httptest.NewServer(echo("pod"))
	defer pod.Close()
	c := newCluster(t)
	c.proxy = echo("api")
	var reachable atomic.Bool
	r := c.route(func(ctx context.Context, network, _ string) (net.Conn, error) {
		if reachable.Load() {
			return net.Dial(network, pod.Listener.Addr().String())
		}
		<-ctx.Done()
		return nil, &net.OpError{Op: "dial", Err: ctx.Err()}
	})
	wantAnswer(t, r, "/metrics?a=b", proxied)
	reachable.Store(true)
	r.proxiedSince.Store(new(time.Now().Add(-2 * proxySpan)))
	wantAnswer(t, r, "/metrics?a=b", direct)
	reachable.Store(false)
	wantAnswer(t, r, "/metrics?a=b", proxied)
	reachable.Store(true)
	c.change(func() { c.refuse = func(*http.Request) int { return http.StatusForbidden } })
	wantAnswer(t, r, "/metrics?a=b", direct)
	r.via = viaProxy
	wantAnswer(t, r, "/metrics", "no permission to get pods/proxy in namespace llm")
}

func TestThePodsRefusalCountsBeforeTheProxysFailure(t *testing.T) {
	stopped := httptest.NewServer(echo("pod"))
	stopped.Close()
	c := newCluster(t)
	c.refuse = func(*http.Request) int { return http.StatusForbidden }
	r := c.route(func(_ context.Context, network, _ string) (net.Conn, error) {
		return net.Dial(network, stopped.Listener.Addr().String())
	})
	wantAnswer(t, r, "/metrics", "refused")
}

func TestProxy(t *testing.T) {
	c := newCluster(t)
	c.proxy = func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case proxyPrefix + "/moved":
			http.Redirect(w, r, proxyPrefix+"/metrics/", http.StatusTemporaryRedirect)
		case proxyPrefix + "/away":
			http.Redirect(w, r, c.server.URL+"/api/v1/secrets", http.StatusTemporaryRedirect)
		case proxyPrefix + "/loading":
			http.Error(w, "Loading model", http.StatusServiceUnavailable)
		case proxyPrefix + "/dead":
			writeStatus(w, http.StatusServiceUnavailable)
		default:
			echo("api")(w, r)
		}
	}
	r := c.route(noDial)
	wantAnswer(t, r, "/moved", "200 api "+proxyPrefix+"/metrics/ ")
	wantAnswer(t, r, "/away", "redirects to another address")
	wantAnswer(t, r, "/loading", "503 Loading model")
	wantAnswer(t, r, "/dead", "cannot reach the pod")
	wantAnswer(t, r, "/%2e%2e/../../secrets", "200 api "+proxyPrefix+"/secrets ")
	if c.wasAsked("/api/v1/secrets") {
		t.Error("a redirect left the proxy")
	}
}

func TestLinkLocalAddressIsNotDialled(t *testing.T) {
	r := newCluster(t).route(func(ctx context.Context, network, address string) (net.Conn, error) {
		t.Errorf("%s was dialled", address)
		return noDial(ctx, network, address)
	})
	r.address = "169.254.1.1:80"
	r.via = viaDirect
	wantAnswer(t, r, "/metrics", "not a pod's address")
}
