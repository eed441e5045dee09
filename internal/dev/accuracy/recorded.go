package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/past/replay"
	"github.com/llmtop/llmtop/model"
)

// The estimator was worked out on the reference recordings, and not on those that are held out.
var (
	reference = []string{"vllm-0.10.2", "vllm-0.10.2-dp2", "vllm-0.10.2-ngram", "healthy-steady"}
	heldOut   = []string{
		"concurrency-limit", "healthy-bursty", "healthy-fleet", "imbalance", "kv-exhausted",
		"prefill-bound", "prefix-cache-drop", "slow-replica", "stalled",
	}
)

// request is a line of a client's log, in Unix milliseconds.
type request struct{ sent, firstToken int64 }

// scoreRecording scores each instance at each scrape that ends a whole window.
func scoreRecording(catalog *model.Catalog, root, name string) (s score, err error) {
	player, err := replay.Open(context.Background(), pagesOf(root, name), catalog, model.DefaultHistorySize)
	if err != nil {
		return s, fmt.Errorf("%w; run this from the repository's root, or name a folder of unpacked captures with -captures", err)
	}
	defer player.Close()
	logs := map[string][]request{}
	for at, _ := player.Span(); !at.IsZero(); at = player.NextSample() {
		for _, in := range player.Snapshot(question(catalog, at, model.Sharp)).Instances {
			if logs[in.ID] == nil {
				logs[in.ID], err = readLog(filepath.Join(root, name, strings.TrimPrefix(in.ID, name), "client.tsv"))
				if err != nil {
					return s, err
				}
			}
			if in.Sampled.Equal(at) {
				s.addWindow(catalog, player, in, logs[in.ID])
			}
		}
	}
	if s.windows == 0 {
		return s, fmt.Errorf("%s has no whole window with a request in it", name)
	}
	return s, nil
}

// addWindow scores the window that ends with the instance's newest sample, if it is whole and not empty.
func (s *score) addWindow(catalog *model.Catalog, player *replay.Player, in model.Instance, requests []request) {
	ask := func(how model.Percentiles) model.Snapshot {
		q := question(catalog, in.Sampled, how)
		q.Scope = []string{in.ID}
		return player.Snapshot(q)
	}
	window := ask(model.Sharp).Window
	if window.Round(time.Second) != model.DefaultWindow || in.Value(catalog.MustColumn("ttft.count")).Number == 0 {
		return
	}
	var latencies []float64
	for _, r := range requests {
		if r.firstToken > in.Sampled.Add(-window).UnixMilli() && r.firstToken <= in.Sampled.UnixMilli() {
			latencies = append(latencies, float64(r.firstToken-r.sent)/1e3)
		}
	}
	s.add(catalog, latencies, func(how model.Percentiles) model.Figures { return ask(how).Fleet.Figures })
}

// pagesOf prefers a recording to the folder of pages that it was made from. The incidents' are kept with the tests of findings.
func pagesOf(root, name string) string {
	for _, folder := range []string{root, filepath.Join(root, "../../../verdict/diagnose/testdata/incidents")} {
		path := filepath.Join(folder, name+".llmtop")
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return filepath.Join(root, name)
}

func readLog(path string) (requests []request, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		var r request
		if _, err := fmt.Sscan(line, &r.sent, &r.firstToken); err != nil || r.firstToken <= r.sent {
			return nil, fmt.Errorf("%s:%d: expected send_ms, then a later first_token_ms", path, i+2)
		}
		requests = append(requests, r)
	}
	return requests, nil
}
