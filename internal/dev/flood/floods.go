//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
)

// flood is one way for a server to be bad.
type flood struct {
	name   string
	cause  string // part of the refusal; none where llmtop reads what it can, or may time out first
	alone  bool   // its pages are within the limits, and so are kept: memory grows with their number
	server func() http.Handler
}

const llamaPage = "llamacpp:requests_processing 1\n"

var floods = []flood{
	{name: "gzip-bomb", cause: "64 MiB", server: gzipBomb},
	{name: "endless", cause: "64 MiB", server: func() http.Handler { return endless(strings.Repeat("# more\n", 10_000), 0) }},
	{name: "trickle", cause: "timed out", server: func() http.Handler { return endless("#", 100*time.Millisecond) }},
	{name: "series", cause: "200,000 series", server: func() http.Handler {
		return pages{"metrics": numbered(200_001, "vllm:num_requests_running{id=\"%d\"} 1\n")}
	}},
	{name: "short-series", cause: "200,000 series", server: func() http.Handler { return pages{"metrics": strings.Repeat("a 1\n", 200_001)} }},
	{name: "noise", cause: "neither", server: func() http.Handler { return pages{"metrics": strings.Repeat("?\n", 30<<20)} }},
	{name: "deep-json", cause: "64 levels", server: func() http.Handler { return pages{"metrics": strings.Repeat(`{"a":`, 100_000)} }},
	{name: "wide-json", cause: "200,000 series", server: func() http.Handler { return pages{"metrics": `{"a":[` + strings.Repeat("1,", 200_001) + "1]}"} }},
	{name: "unknown-json", cause: "JSON of no engine", server: func() http.Handler { return pages{"metrics": `{"a":[` + strings.Repeat("1,", 100_000) + "1]}"} }},
	{name: "repeated-keys", cause: "JSON of no engine", server: func() http.Handler {
		return pages{"metrics": `{"models":[{` + strings.Repeat(`"name":"a","b":1,`, 50_000) + `"c":1}]}`}
	}},
	{name: "long-names", cause: "64 MiB", server: func() http.Handler {
		return pages{"metrics": `[{"name":"` + strings.Repeat("a", 50_000) + `","type":"GAUGE","metrics":[` + strings.Repeat(`{"value":1},`, 5000) + "{}]}]"}
	}},
	{name: "slots", server: func() http.Handler {
		return pages{"metrics": llamaPage, "props": `{"total_slots":1}`, "slots": "[" + strings.Repeat("{},", 300_000) + "{}]"}
	}},
	{name: "router", server: func() http.Handler {
		models := numbered(900, `{"id":"%d`+strings.Repeat("a", 1000)+`","status":{"value":"loaded"}},`)
		return pages{"metrics": strings.Repeat("a 1\n", 100_000), "props": `{"role":"router"}`, "models": `{"data":[` + models + "{}]}"}
	}},
	{name: "most-models", alone: true, server: func() http.Handler {
		return pages{"metrics": numbered(100_000, "vllm:num_requests_running{model_name=\"%d\"} 1\nvllm:prompt_tokens_total{id=\"%[1]d\"} 1\n")}
	}},
	{name: "most-counters", alone: true, server: func() http.Handler {
		return pages{"metrics": numbered(100_000, "vllm:num_requests_running{id=\"%d\"} 1\nvllm:generation_tokens_total{id=\"%[1]d\"} 1\n")}
	}},
	{name: "most-buckets", alone: true, server: func() http.Handler {
		return pages{"metrics": "vllm:num_requests_running 1\nvllm:time_to_first_token_seconds_count 1\n" + numbered(199_998, "vllm:time_to_first_token_seconds_bucket{le=\"%d\"} %[1]d\n")}
	}},
	{name: "most-gpus", alone: true, server: func() http.Handler {
		return pages{"metrics": numbered(200_000, "DCGM_FI_DEV_GPU_UTIL{gpu=\"%d\",UUID=\"GPU-%[1]d\"} 1\n")}
	}},
	{name: "most-bytes", alone: true, server: func() http.Handler {
		return pages{"metrics": numbered(200_000, "vllm:num_requests_running{id=\"%d"+strings.Repeat("a", 290)+"\"} 1\n")}
	}},
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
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

func endless(chunk string, pause time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for ; ; time.Sleep(pause) {
			if _, err := io.WriteString(w, chunk); err != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
		}
	})
}
