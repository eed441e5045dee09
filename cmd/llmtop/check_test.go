package main

import (
	"net/http"
	"strings"
	"testing"
)

func TestCheckExitsAsAMonitoringPluginDoes(t *testing.T) {
	t.Parallel()
	healthy := serve(t, vllm(5, 0))
	for name, c := range map[string]struct {
		args  []string
		code  int
		words string
	}{
		"fine":          {[]string{healthy}, 0, "LLMTOP OK: 1 of 1 instances up"},
		"a rule":        {[]string{healthy, "--alert", "running>=5"}, 1, "LLMTOP WARNING: " + strings.TrimPrefix(healthy, "http://") + ": running>=5: running is 5 | "},
		"a long rule":   {[]string{healthy, "--alert", "running>=5 for 1m"}, 0, "need a --duration of 15s; 'running>=5 for 1m' needs a longer --duration | "},
		"one denied":    {[]string{healthy, serve(t, answer(http.StatusForbidden, ""))}, 1, "Refuses llmtop"},
		"one down":      {[]string{healthy, serve(t, answer(http.StatusBadGateway, ""))}, 2, "LLMTOP CRITICAL"},
		"all denied":    {[]string{serve(t, answer(http.StatusForbidden, ""))}, 3, "LLMTOP UNKNOWN"},
		"a wrong flag":  {[]string{healthy, "--bogus"}, 3, "--bogus"},
		"a wrong limit": {[]string{healthy, "--slo", "ttft=fast"}, 3, "500ms"},
		"a wrong share": {[]string{healthy, "--slo", "ttft=1s@99"}, 3, "@99%"},
		"no such thing": {[]string{healthy, "--slo", "waiting=5"}, 3, "not a distribution"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := run(t, c.code, append([]string{"check", "--no-local", "-d", "200ms", "--duration", "3s"}, c.args...)...)
			wantWords(t, p.stdout.String()+p.stderr.String(), c.words)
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
	p := run(t, 0, "--no-local", "--once", "--json", "-d", "200ms", "--slo", "ttft=500ms@99.9%,ttft=100ms", serve(t, vllm(5, 0)))
	got := decode[struct {
		Fleet struct{ Objectives []objective }
	}](p, p.stdout.lines()[0]).Fleet.Objectives
	if len(got) != 2 || got[0] != (objective{0.5, 0.999, 1, 1, false}) || got[1] != (objective{0.1, 0.95, 0, 0, false}) {
		t.Errorf("got %v", got)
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
	if len(replayed) != 1 || len(reported) != 1 || replayed[0] != reported[0] || replayed[0].ID != "imbalance" || replayed[0].Instance != "r0" {
		t.Errorf("replay finds %v, and the report %v", replayed, reported)
	}
}
