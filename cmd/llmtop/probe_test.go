package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type probeFigures struct{ Count, Mean, P50 float64 }

type probeResult struct {
	Model, Path      string
	Requests, Failed int
	TTFT, ITL, E2E   *probeFigures
	OutputLength     *probeFigures `json:"output_length"`
	Server           struct{ TTFT, TPOT *probeFigures }
}

const threeTokens = `data: {"choices":[{"text":"private"}]}

data: {"choices":[{"text":"private","finish_reason":"length"}],"usage":{"prompt_tokens":9,"completion_tokens":3}}

data: [DONE]

`

// generating answers every POST with a stream, and leaves the rest to another handler.
func generating(posts *atomic.Int64, rest http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			rest(w, r)
			return
		}
		posts.Add(1)
		_, _ = fmt.Fprint(w, threeTokens)
	}
}

func TestProbeShowsTheClientBesideTheServer(t *testing.T) {
	t.Parallel()
	var posts atomic.Int64
	url := serve(t, generating(&posts, vllm(1, 0)))
	text := run(t, 0, "probe", url, "--requests", "6", "--concurrency", "2").stdout.String()
	wantWords(t, text, "qwen", "6 requests", "2 at a time", "in 9, out 3")
	wantWords(t, text, "TTFT  client  6", "TTFT  engine", "250ms", "request sent to first output token")
	if posts.Load() != 6 || strings.Contains(text, "private") {
		t.Errorf("%d requests, and this output:\n%s", posts.Load(), text)
	}
}

func TestProbeFindsTheModelAndTheFormThatAServerTakes(t *testing.T) {
	t.Parallel()
	var prompts sync.Map
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model, Prompt string
			Options       json.RawMessage `json:"stream_options"`
		}
		err := json.NewDecoder(r.Body).Decode(&request)
		switch {
		case r.Header.Get("X-Key") != "k":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/base/v1/models":
			_, _ = fmt.Fprint(w, `{"data":[{"id":"listed"}]}`)
		case r.URL.Path != "/base/v1/completions":
			http.NotFound(w, r)
		case err != nil || request.Options != nil || request.Model != "listed":
			w.WriteHeader(http.StatusBadRequest)
		default:
			if _, seen := prompts.LoadOrStore(request.Prompt[:10], true); seen {
				t.Error("two prompts start alike")
			}
			_, _ = fmt.Fprint(w, threeTokens)
		}
	})
	p := run(t, 0, "probe", url+"/base/v1", "--json", "--header", "X-Key: k")
	r := decode[probeResult](p, p.stdout.String())
	allTimed := r.Failed == 0 && r.TTFT.Count == 10 && r.ITL.Count == 10 && r.E2E.Count == 10
	if r.Path != "/v1/completions" || !allTimed || r.Server.TTFT != nil {
		t.Errorf("got %s", p.stdout.String())
	}
}

func TestProbeExplainsFailuresInItsOwnWords(t *testing.T) {
	t.Parallel()
	var posts atomic.Int64
	everyOther := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && posts.Add(1)%2 == 0 {
			_, _ = fmt.Fprint(w, threeTokens)
			return
		}
		answer(http.StatusInternalServerError, "private")(w, r)
	})
	wantWords(t, run(t, 0, "probe", everyOther).stdout.String(), "5 failed", "5 x HTTP 500")

	hangOnPost := func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.Method == http.MethodPost {
			hang(w, r)
		}
	}
	for _, c := range []struct {
		server        http.HandlerFunc
		timeout, want string
	}{
		{server: answer(http.StatusUnauthorized, "private"), timeout: "1m", want: "--token-file"},
		{server: answer(http.StatusOK, `data: {"error":"private"}`+"\n\n"), timeout: "1m", want: "in mid-stream"},
		{server: hangOnPost, timeout: "100ms", want: "--timeout"},
	} {
		url := strings.Replace(serve(t, c.server), "//", "//user:private@", 1)
		p := run(t, 1, "probe", url, "--requests", "1", "--timeout", c.timeout)
		wantWords(t, p.stderr.String(), c.want)
		if strings.Contains(p.output(), "private") {
			t.Errorf("a secret is shown:\n%s", p.latestOutput())
		}
	}
}

func TestProbeKeepsCredentialsFromAnotherPort(t *testing.T) {
	t.Parallel()
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "" {
			t.Error("the header followed the redirect")
		}
		_, _ = fmt.Fprint(w, threeTokens)
	})
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other, http.StatusTemporaryRedirect)
	})
	run(t, 0, "probe", url, "--requests", "1", "--header", "X-Key: k")
}

func TestProbeRefusesWhatTakesNoRequests(t *testing.T) {
	t.Parallel()
	page := writeFile(t, "page.prom", "vllm:num_requests_running 1\n")
	wantWords(t, run(t, 2, "probe", page).stderr.String(), "saved page")
	wantWords(t, run(t, 2, "probe", page, "--requests", "0").stderr.String(), "--requests")
	wantWords(t, run(t, 2, "demo", "--probe", "1s").stderr.String(), "take no requests")
}

func TestProbesAreSentOnlyIfAskedAndAreReplayed(t *testing.T) {
	t.Parallel()
	var posts atomic.Int64
	url := serve(t, generating(&posts, vllm(1, 0)))
	p := runFrames(t, 3, "--json", "--no-local", url)
	if posts.Load() > 0 || strings.Contains(p.stdout.String(), "probe_") {
		t.Fatal("llmtop probed unasked")
	}
	const shown = `"probe_ttft":{"count":`
	file := filepath.Join(t.TempDir(), "probed.llmtop")
	recorder := start(t, llmtop(t, "record", "-o", file, "-d", "50ms", "--probe", "50ms", "--no-local", url))
	recorder.await("the probes to be on disk", func() bool {
		time.Sleep(replayPause)
		text, _ := llmtop(t, "replay", file, "--json", "-d", "50ms").Output() // it fails until something has been written
		return strings.Contains(string(text), shown)
	})
}
