//go:build unix

package main

import (
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestTheDashboardOpensWithTheRecordersPast(t *testing.T) {
	t.Parallel()
	var isMended atomic.Bool
	healthy := vllm(3, 0)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !isMended.Load() {
			http.Error(w, "", http.StatusBadGateway)
			return
		}
		healthy(w, r)
	})
	folder := t.TempDir() + "/"
	recorder := start(t, llmtop(t, "record", "--no-local", "-d", "100ms", "-o", folder, "old="+server))
	recorder.await("the outage", func() bool { return strings.Contains(recorder.output(), "old: down") })
	isMended.Store(true)
	recorder.await("the recovery", func() bool { return strings.Contains(recorder.output(), "old: up") })
	recorder.signal(syscall.SIGTERM)
	recorder.requireExit(0)

	config := writeFile(t, "config.yaml", "output: "+folder+"\n")
	tm := startOnTerminal(t, llmtop(t, "--no-local", "-d", "100ms", "--config", config, "alpha="+server), terminalOptions{})
	tm.awaitScreen("alpha")
	tm.press("6")
	tm.awaitScreen("502", "up again")

	other := startOnTerminal(t, llmtop(t, "--no-local", "--past", folder, serve(t, healthy)), terminalOptions{})
	other.awaitScreen("no past from")
}
