package main

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

func wantAbout(t *testing.T, document any, path string, want, share float64) {
	t.Helper()
	if got, err := strconv.ParseFloat(at(document, path), 64); err != nil || math.Abs(got-want) > share*want {
		t.Errorf("%s is %s, want about %v", path, at(document, path), want)
	}
}

// Real vLLM got the same rising traffic with a limit of 8 sequences and of 32. The first recorder then idled for four minutes.
func TestAComparisonLeavesIdleTimeOutAndGoesByLoad(t *testing.T) {
	t.Parallel()
	args := []string{pastCase(t, "sweep-32-sequences"), "--against", pastCase(t, "sweep-8-sequences"), "--slo", "ttft=1s"}
	got := reportJSON(t, args...)
	// The clients' logs have 49,344 tokens in 183 s, and 50,112 in 222 s.
	wantAbout(t, got, "fleet.busy_output_tokens_per_second", 49344.0/183, 0.03)
	wantAbout(t, got, "against.fleet.busy_output_tokens_per_second", 50112.0/222, 0.03)
	for path, want := range map[string]string{
		"verdict.load_differs": "false", "verdict.lengths_differ": "false",
		"verdict.like_load.0.ttft.outcome": `"within_noise"`, "verdict.like_load.2.ttft.outcome": `"better"`,
		"verdict.like_load.2.output_tokens_per_second.outcome": `"better"`,
	} {
		if at(got, path) != want {
			t.Errorf("%s is %s, want %s", path, at(got, path), want)
		}
	}
	for _, format := range []string{"text", "markdown", "html"} {
		text := run(t, 0, append([]string{"report", "--format", format}, args...)...).stdout.String()
		wantWords(t, text, "Verdict", "against missed", "Findings: none; against ", "concurrency-limit", "Against: findings", "Against: objectives")
		if strings.Contains(text, "144.1%") {
			t.Errorf("idle time counts in\n%s", text)
		}
	}
}

func TestSplitSetsWhatCameAfterAgainstWhatCameBefore(t *testing.T) {
	t.Parallel()
	folder := markedExample(t, map[string]string{"+40s": "deploy"})
	whole, halves := reportJSON(t, folder), reportJSON(t, folder, "--split", "mark:deploy")
	for path, want := range map[string]string{"against.from": "from", "against.to": "marks.0.time", "from": "marks.0.time", "to": "to"} {
		if at(halves, path) != at(whole, want) {
			t.Errorf("%s is %s, want %s", path, at(halves, path), at(whole, want))
		}
	}
	all, _ := strconv.ParseFloat(at(whole, "fleet.output_tokens"), 64)
	after, _ := strconv.ParseFloat(at(halves, "fleet.output_tokens"), 64)
	wantAbout(t, halves, "against.fleet.output_tokens", all-after, 1e-9)
	wantWords(t, run(t, 2, "report", folder, "--split", "+1d").output(), "--split", "must lie inside")
	wantWords(t, run(t, 2, "report", folder, "--split", "mark:x").output(), "--split", `"deploy" at`)
	wantWords(t, run(t, 2, "report", folder, "--split", "+9s", "--offset", "1m").output(), "--split", "--offset")
}
