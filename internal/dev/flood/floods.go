//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
)

// flood is one way for a server to be bad.
type flood struct {
	name     string
	cause    string  // part of the refusal; none where llmtop reads what it can, or may time out first
	servers  int     // how many there are, if not as many as -targets says
	churnCap float64 // in megabytes; if set, it runs with a small history and a short interval
	server   func() http.Handler
}

var floods = slices.Concat(atTheLimitsOfAPage, pastTheLimitOfAllPages, churning)

var atTheLimitsOfAPage = []flood{
	{name: "gzip-bomb", cause: "64 MiB", server: gzipBomb},
	{name: "endless", cause: "64 MiB", server: endless(strings.Repeat("# more\n", 10_000), 0)},
	{name: "trickle", cause: "timed out", server: endless("#", 100*time.Millisecond)},
	{name: "series", cause: "200,000 series", server: metrics(numbered(200_001, `vllm:num_requests_running{id="%d"} 1`+"\n"))},
	{name: "short-series", cause: "200,000 series", server: metrics(times(200_001, "a 1\n"))},
	{name: "noise", cause: "neither", server: metrics(times(30<<20, "?\n"))},
	{name: "deep-json", cause: "64 levels", server: metrics(times(100_000, `{"a":`))},
	{name: "wide-json", cause: "200,000 series", server: metrics(once(`{"a":[`), times(200_001, "1,"), once("1]}"))},
	{name: "unknown-json", cause: "JSON of no engine", server: metrics(once(`{"a":[`), times(100_000, "1,"), once("1]}"))},
	{name: "repeated-keys", cause: "JSON of no engine", server: metrics(
		once(`{"models":[{`), times(50_000, `"name":"a","b":1,`), once(`"c":1}]}`),
	)},
	{name: "long-names", cause: "64 MiB", server: metrics(
		once(`[{"name":"`), times(50_000, "a"), once(`","type":"GAUGE","metrics":[`), times(5000, `{"value":1},`), once("{}]}]"),
	)},
	{name: "slots", server: manySlots},
	{name: "router", server: bigRouter},
	{name: "most-models", servers: 1, server: metrics(
		numbered(100_000, `vllm:num_requests_running{model_name="%d"} 1`+"\n"+`vllm:prompt_tokens_total{id="%[1]d"} 1`+"\n"),
	)},
	{name: "most-counters", servers: 1, server: metrics(
		numbered(100_000, `vllm:num_requests_running{id="%d"} 1`+"\n"+`vllm:generation_tokens_total{id="%[1]d"} 1`+"\n"),
	)},
	{name: "most-buckets", servers: 1, server: metrics(
		once("vllm:num_requests_running 1\nvllm:time_to_first_token_seconds_count 1\n"),
		numbered(199_998, `vllm:time_to_first_token_seconds_bucket{le="%d"} %[1]d`+"\n"),
	)},
	{name: "most-gpus", servers: 1, server: metrics(numbered(200_000, `DCGM_FI_DEV_GPU_UTIL{gpu="%d",UUID="GPU-%[1]d"} 1`+"\n"))},
	{name: "most-bytes", servers: 1, server: metrics(
		numbered(200_000, `vllm:num_requests_running{id="%d`+strings.Repeat("a", 290)+`"} 1`+"\n"),
	)},
}

// A part of a page is made only when its flood runs, since some take tens of megabytes.
type part func() string

func once(text string) part { return times(1, text) }

func times(count int, text string) part {
	return func() string { return strings.Repeat(text, count) }
}

// numbered repeats a format with each number below count.
func numbered(count int, format string) part {
	return func() string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
}

// metrics is a server with one page.
func metrics(parts ...part) func() http.Handler {
	return func() http.Handler {
		var page string
		for _, text := range parts {
			page += text()
		}
		return pages{"metrics": page}
	}
}

// manySlots is a llama.cpp with 300,000 slots.
func manySlots() http.Handler {
	return pages{
		"metrics": "llamacpp:requests_processing 1\n",
		"props":   `{"total_slots":1}`,
		"slots":   "[" + strings.Repeat("{},", 300_000) + "{}]",
	}
}

// bigRouter is a llama.cpp router with 900 models, each with a long name and a large page.
func bigRouter() http.Handler {
	models := numbered(900, `{"id":"%d`+strings.Repeat("a", 1000)+`","status":{"value":"loaded"}},`)
	return pages{
		"metrics": strings.Repeat("a 1\n", 100_000),
		"props":   `{"role":"router"}`,
		"models":  `{"data":[` + models() + "{}]}",
	}
}

// pages gives the body for the last part of each path.
type pages map[string]string

func (p pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if body, ok := p[path.Base(r.URL.Path)]; ok && !strings.Contains(r.URL.Path, "/prometheus/") {
		_, _ = io.WriteString(w, body) // fails only when the client has left
	} else {
		http.NotFound(w, r)
	}
}

// gzipBomb unpacks to 1 GiB, at every path.
func gzipBomb() http.Handler {
	var member bytes.Buffer
	zipper := gzip.NewWriter(&member)
	rig.Must(zipper.Write(make([]byte, 1<<20)))
	rig.Check(zipper.Close())
	bomb := bytes.Repeat(member.Bytes(), 1<<10)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(bomb) // fails only when the client has left
	})
}

// endless is a server that sends a chunk again and again, until the client leaves.
func endless(chunk string, pause time.Duration) func() http.Handler {
	send := func(w http.ResponseWriter, _ *http.Request) {
		for {
			_, err := io.WriteString(w, chunk)
			if err != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
			time.Sleep(pause)
		}
	}
	return func() http.Handler { return http.HandlerFunc(send) }
}
