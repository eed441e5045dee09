package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// serve starts a server on loopback and returns its URL.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

const vllmPage = `vllm:num_requests_running{L} %d
vllm:num_requests_waiting{L} %d
vllm:kv_cache_usage_perc{L} 0.25
vllm:generation_tokens_total{L} %d
vllm:time_to_first_token_seconds_bucket{L,le="0.1"} 0
vllm:time_to_first_token_seconds_bucket{L,le="0.5"} %[4]d
vllm:time_to_first_token_seconds_bucket{L,le="+Inf"} %[4]d
vllm:time_to_first_token_seconds_count{L} %[4]d
vllm:time_to_first_token_seconds_sum{L} %[5]g
vllm:e2e_request_latency_seconds_bucket{L,le="1"} 0
vllm:e2e_request_latency_seconds_bucket{L,le="+Inf"} 0
vllm:e2e_request_latency_seconds_count{L} 0
vllm:e2e_request_latency_seconds_sum{L} 0
`

// vllm acts as a vLLM with a steady load. Between two scrapes it generates 100 tokens,
// and 4 requests get their first token after 0.25 s. No request ever ends.
func vllm(running, waiting int) http.HandlerFunc {
	page := strings.ReplaceAll(vllmPage, "{L", `{engine="0",model_name="qwen"`)
	var scrapes atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/metrics" {
			http.NotFound(w, r)
			return
		}
		n := scrapes.Add(1)
		_, _ = fmt.Fprintf(w, page, running, waiting, 100*n, 4*n, float64(n))
	}
}

// fleet starts three servers, and returns them as named targets. No figure sorts as their names do.
func fleet(t *testing.T) []string {
	return []string{"alpha=" + serve(t, vllm(5, 0)), "beta=" + serve(t, vllm(32, 7)), "gamma=" + serve(t, vllm(2, 1))}
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func sendEndlessly(w http.ResponseWriter, _ *http.Request) {
	chunk := []byte(strings.Repeat("# more to come\n", 4096))
	for {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}
