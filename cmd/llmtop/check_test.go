package main

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
)

func TestCheckExitsAsAMonitoringPluginDoes(t *testing.T) {
	t.Parallel()
	healthy := serve(t, vllm(5, 0))
	denied := serve(t, answer(http.StatusForbidden, ""))
	down := serve(t, answer(http.StatusBadGateway, ""))
	for name, c := range map[string]struct {
		args  []string
		code  int
		words string
	}{
		"fine": {args: []string{healthy}, code: 0, words: "LLMTOP OK: 1 of 1 instances up"},
		"a rule": {
			args:  []string{healthy, "--alert", "running>=5"},
			code:  1,
			words: "LLMTOP WARNING: " + strings.TrimPrefix(healthy, "http://") + ": running>=5: running is 5 | ",
		},
		"a long rule": {
			args:  []string{healthy, "--alert", "running>=5 for 1m"},
			code:  0,
			words: "need a --duration of 15s; 'running>=5 for 1m' needs a longer --duration | ",
		},
		"one denied":    {args: []string{healthy, denied}, code: 1, words: "Refuses llmtop"},
		"one down":      {args: []string{healthy, down}, code: 2, words: "LLMTOP CRITICAL"},
		"all denied":    {args: []string{denied}, code: 3, words: "LLMTOP UNKNOWN"},
		"a wrong flag":  {args: []string{healthy, "--bogus"}, code: 3, words: "--bogus"},
		"a wrong limit": {args: []string{healthy, "--slo", "ttft=fast"}, code: 3, words: "500ms"},
		"a wrong share": {args: []string{healthy, "--slo", "ttft=1s@99"}, code: 3, words: "@99%"},
		"no such thing": {args: []string{healthy, "--slo", "waiting=5"}, code: 3, words: "not a distribution"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var p *process
			right := withEnoughTime(t, func(interval time.Duration) bool {
				duration := 2750*time.Millisecond + interval // findings are worked out every 2 s, and "a long rule" needs less than 15 s
				flags := []string{"check", "--no-local", "-d", interval.String(), "--duration", duration.String()}
				p = start(t, llmtop(t, append(flags, c.args...)...))
				p.awaitExit()
				return p.cmd.ProcessState.ExitCode() == c.code && strings.Contains(p.output(), c.words)
			})
			if !right {
				t.Errorf("ended with %v, want exit status %d and %q\n%s", p.cmd.ProcessState, c.code, c.words, p.latestOutput())
			}
		})
	}
}

func TestObjectivesCountTheObservationsWithinTheirLimits(t *testing.T) {
	t.Parallel()
	type objective struct {
		Limit, Goal, Share float64
		RangeShare         float64 `json:"range_share"`
		Estimated          bool
	}
	p := runOnce(t, "--no-local", "--json", "--slo", "ttft=500ms@99.9%,ttft=100ms", serve(t, vllm(5, 0)))
	got := decode[struct {
		Fleet struct{ Objectives []objective }
	}](p, p.stdout.lines()[0]).Fleet.Objectives
	want := []objective{
		{Limit: 0.5, Goal: 0.999, Share: 1, RangeShare: 1},
		{Limit: 0.1, Goal: 0.95, Share: 0, RangeShare: 0},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnIncidentShowsInReplayAndInItsReport(t *testing.T) {
	t.Parallel()
	type finding struct{ ID, Instance, Since, Advice string }
	incident := inRepository(t, "internal/verdict/diagnose/testdata/incidents/imbalance.llmtop")
	findings := func(args ...string) []finding {
		p := run(t, 0, append(args, incident, "--json")...)
		return decode[struct{ Findings []finding }](p, p.stdout.lines()[0]).Findings
	}
	replayed, reported := findings("replay", "--from", "-60s", "-n", "1"), findings("report")
	isRight := len(replayed) == 1 && replayed[0].ID == findingid.Imbalance && replayed[0].Instance == "r0"
	if !isRight || !slices.Equal(replayed, reported) {
		t.Errorf("replay finds %v, and the report %v", replayed, reported)
	}
}
