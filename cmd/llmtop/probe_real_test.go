//go:build real && unix

package main

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/dev/tinymodel"
)

// The two clients take turns, and the median of their ratios is judged, so that a busy machine slows both alike.
func TestRealProbeAgreesWithAnIndependentClient(t *testing.T) {
	const rounds, tokens, mostError = 9, 16, 0.25
	server := llamaServer(t, "--model", modelFile(t, tinymodel.Slow), "--alias", "tiny", "--parallel", "1", "--ctx-size", "2048")
	server.start()
	timeChat(t, server.url, tokens) // the first request pages the model in

	names := []string{"TTFT", "ITL", "end to end"}
	ratios := make([][]float64, len(names))
	for range rounds {
		ttft, e2e := timeChat(t, server.url, tokens)
		p := run(t, 0, "probe", server.url, "--json", "--requests", "1", "--max-tokens", fmt.Sprint(tokens))
		r := decode[probeResult](p, p.stdout.String())
		if r.Model != "tiny" || r.Path != "/v1/chat/completions" || r.OutputLength.Mean != tokens || r.Server.TPOT == nil {
			t.Fatalf("got %s", p.stdout.String())
		}
		for i, ratio := range []float64{r.TTFT.Mean / ttft, r.ITL.Mean / ((e2e - ttft) / (tokens - 1)), r.E2E.Mean / e2e} {
			ratios[i] = append(ratios[i], ratio)
		}
	}
	for i, name := range names {
		slices.Sort(ratios[i])
		median := ratios[i][rounds/2]
		t.Logf("%s: the probe's is %.3f of the other client's (median of %d)", name, median, rounds)
		if math.Abs(median-1) > mostError {
			t.Errorf("%s: want it within %g%%", name, 100*mostError)
		}
	}

	top := start(t, llmtop(t, "--json", "--probe", "1s", server.url))
	top.await("a TTFT for llama.cpp", func() bool { return strings.Contains(top.stdout.String(), `"probe_ttft":{"count":`) })
}

// timeChat times a request like the probe's, in seconds, with none of its code.
func timeChat(t *testing.T, url string, tokens int) (ttft, e2e float64) {
	t.Helper()
	prompt := rand.Text()[:12] + " is the name of a ship. Tell the long story of its first voyage, day by day."
	body := fmt.Sprintf(`{"stream":true,"max_tokens":%d,"messages":[{"role":"user","content":%q}]}`, tokens, prompt)
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	sent := time.Now()
	response, err := client.Post(url+"/v1/chat/completions", "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	var arrivals []float64
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		var chunk struct {
			Choices []struct{ Delta struct{ Content string } }
		}
		err := json.Unmarshal([]byte(strings.TrimPrefix(lines.Text(), "data: ")), &chunk)
		if err == nil && len(chunk.Choices) > 0 && chunk.Choices[0].Delta.Content != "" {
			arrivals = append(arrivals, time.Since(sent).Seconds())
		}
	}
	if len(arrivals) != tokens {
		t.Fatalf("%s, and %d tokens of %d", response.Status, len(arrivals), tokens)
	}
	return arrivals[0], arrivals[tokens-1]
}
