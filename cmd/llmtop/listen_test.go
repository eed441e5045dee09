package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var servingAt = regexp.MustCompile(`serving (http://127\.0\.0\.1:\d+)/metrics`)

// awaitListening returns the base URL of a run with --listen.
func (p *process) awaitListening() string {
	p.t.Helper()
	p.await("its address", func() bool { return servingAt.MatchString(p.stderr.String()) })
	return servingAt.FindStringSubmatch(p.stderr.String())[1]
}

// awaitMetrics returns the first page that has a text.
func (p *process) awaitMetrics(text string) (page string) {
	p.t.Helper()
	url := p.awaitListening() + "/metrics"
	p.await(text, func() bool {
		response, err := http.Get(url)
		must(p.t, err)
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		must(p.t, err)
		page = string(body)
		return strings.Contains(page, text)
	})
	return page
}

func TestListenServesFindingsAndIsNoServer(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"record -o past.llmtop", "--json"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			target, _ := queueing(t)
			flags := []string{"--no-local", "-d", "100ms", "--alert", queueRule, "--listen", "0", target}
			p := start(t, llmtop(t, append(strings.Fields(mode), flags...)...))
			page := p.awaitMetrics(`severity="warning",instance="gpu1"} 1`)
			wantWords(t, page, `llmtop_finding{id="alert:waiting`, `llmtop_waiting{instance="gpu1",model="qwen"} 9`)
			wantWords(t, run(t, 1, "--no-local", "--once", p.awaitListening()).output(), "1 no-metrics", "llmtop's --listen")
		})
	}
}

func TestListenTellsOfASilence(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	p := start(t, llmtop(t, "record", "--no-local", "-o", folder, "--listen", "0", serve(t, vllm(1, 0))))
	p.awaitMetrics("llmtop_silenced 0")
	run(t, 0, "mark", "-o", folder, "--silence", "10m", "upgrade")
	p.awaitMetrics("llmtop_silenced 1")
}

func TestListenOnABadOrTakenAddress(t *testing.T) {
	t.Parallel()
	target := serve(t, vllm(1, 0))
	taken := strings.TrimPrefix(target, "http://")
	wantWords(t, run(t, 2, "--no-local", "--once", "--listen", "soon", target).output(), "--listen", "a port")

	path := filepath.Join(t.TempDir(), "past.llmtop")
	wantWords(t, run(t, 1, "record", "--no-local", "-o", path, "--listen", taken, target).output(), "cannot serve /metrics", taken)
	if _, err := os.Stat(path); err == nil {
		t.Error("it left a recording")
	}

	config := writeFile(t, "config.yaml", "listen: "+taken+"\n")
	wantWords(t, run(t, 0, "--no-local", "--once", "-d", "100ms", "--config", config, target).output(), "cannot serve /metrics", "1 up")
}
