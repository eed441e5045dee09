//go:build unix

package sim

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"
)

func fetch(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return withoutScrapeCounts(string(body)), err
}

func TestListenServesUntilTheContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	fleet := testFleet(1)
	urls, err := Listen(ctx, fleet, func() time.Time { return testStart })
	if err != nil || len(urls) != len(fleet) {
		t.Fatalf("got %v, %v", urls, err)
	}
	for i, url := range urls {
		body, err := fetch(url)
		if err != nil || !strings.HasPrefix(url, "http://127.0.0.1:") || body != bodyAt(fleet[i], "/metrics", 0) {
			t.Errorf("%s is not %s: %v", url, fleet[i].Name(), err)
		}
	}

	conn, err := net.Dial("tcp", strings.TrimSuffix(strings.TrimPrefix(urls[0], "http://"), "/metrics"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	cancel()
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("the connection outlived the context")
	}
}

func TestListenGivesTheRemedyForTooFewFiles(t *testing.T) {
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 256, Max: usual.Max}); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual) }()

	// 100 listeners would fit, but not with their connections.
	fleet := NewFleet(Options{Instances: 100, Start: testStart})
	if _, err := Listen(t.Context(), fleet, time.Now); err == nil || !strings.Contains(err.Error(), "ulimit -n") {
		t.Fatalf("got error %v", err)
	}
	if _, err := Listen(t.Context(), fleet[:50], time.Now); err != nil {
		t.Errorf("the failure left files open: %v", err)
	}
}
