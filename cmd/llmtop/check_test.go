package main

import (
	"fmt"
	"math"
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
	mute := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	frozen := serve(t, answer(http.StatusOK, "vllm:num_requests_running 3\nvllm:generation_tokens_total 500\n"))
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
			args:  []string{healthy, "--alert", "running>5 for 1m"},
			code:  0,
			words: "need a --duration of 15s; 'running>5 for 1m' needs a longer --duration | ",
		},
		"a long rule that holds":  {args: []string{healthy, "--alert", "running>=5 for 1m"}, code: 3, words: "it holds now"},
		"a rule for others":       {args: []string{healthy, "--alert", "engine=tgi swapped>0"}, code: 0, words: "no instance has engine=tgi"},
		"a rule on nothing":       {args: []string{healthy, "--alert", "swapped>0"}, code: 3, words: "no instance exports swapped"},
		"an objective on nothing": {args: []string{healthy, "--slo", "decode_step=1s"}, code: 3, words: "could not judge objective STEP <= 1s"},
		"a missed objective":      {args: []string{healthy, "--slo", "ttft=100ms"}, code: 1, words: "Objective missed"},
		"a mute peer":             {args: []string{healthy, "mute=" + mute}, code: 3, words: "not judged: mute: it never answered"},
		"a frozen peer":           {args: []string{healthy, frozen}, code: 3, words: "makes no token"},
		"one sample":              {args: []string{healthy, "-d", "1h", "--json"}, code: 3, words: `"why":"too few samples;`},
		"wrong, in JSON":          {args: []string{"--json", "--alert", "state=dwon", healthy}, code: 3, words: `"check":{"verdict":"unknown"`},
		"one denied":              {args: []string{healthy, denied}, code: 1, words: "Refuses llmtop"},
		"one down":                {args: []string{healthy, down}, code: 2, words: "LLMTOP CRITICAL"},
		"all denied":              {args: []string{denied}, code: 3, words: "LLMTOP UNKNOWN"},
		"a wrong flag":            {args: []string{healthy, "--bogus"}, code: 3, words: "--bogus"},
		"a wrong limit":           {args: []string{healthy, "--slo", "ttft=fast"}, code: 3, words: "500ms"},
		"a wrong share":           {args: []string{healthy, "--slo", "ttft=1s@99"}, code: 3, words: "@99%"},
		"no such thing":           {args: []string{healthy, "--slo", "waiting=5"}, code: 3, words: "not a distribution"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var p *process
			right := withEnoughTime(t, func(interval time.Duration) bool {
				duration := 2750*time.Millisecond + interval // findings are worked out every 2 s, and "a long rule" needs less than 15 s
				flags := []string{"check", "--no-local", "-d", interval.String(), "--duration", duration.String()}
				p = start(t, llmtop(t, append(flags, c.args...)...))
				p.awaitExit()
				return p.cmd.ProcessState.ExitCode() == c.code && strings.Contains(p.stdout.String(), c.words) && p.stderr.String() == ""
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

func TestAHungReplicaMissesItsObjectiveInReplayAndInReports(t *testing.T) {
	t.Parallel()
	type fleet struct {
		Objectives []struct {
			Met       *bool
			Share     float64
			Estimated bool
		}
		LeftOut []struct{ Instance, Why string } `json:"latency_leaves_out"`
	}
	// The client sent half of its requests to b, which hung from 17:22:23 to 17:23:28.
	source := pastCase(t, "overload-then-hang")
	for _, args := range [][]string{{"replay", "--from", "17:23:25", "-n", "1"}, {"report", "--from", "17:22:55", "--to", "17:23:25"}} {
		p := run(t, 0, append(args, source, "--utc", "--json", "--slo", "ttft=1s,decode_step=1s")...)
		got := decode[struct{ Fleet fleet }](p, p.stdout.lines()[0]).Fleet
		ttft := got.Objectives[0]
		isMissed := ttft.Met != nil && !*ttft.Met && ttft.Estimated && math.Abs(ttft.Share-0.5) < 0.05
		if !isMissed || got.Objectives[1].Met != nil || fmt.Sprint(got.LeftOut) != "[{b stalled}]" {
			t.Errorf("%s gives %+v", args[0], got)
		}
	}
}

func TestReplayAndReportHoldTheSameRequestsOfAnIdleHang(t *testing.T) {
	t.Parallel()
	type summary struct {
		Fleet struct {
			Objectives []struct {
				Held float64 `json:"range_held"`
			}
		}
	}
	// From 12:11:12, b was sent 121 requests. It answered 101 of them after 12:13:20, and the client gave up on 20.
	source := pastCase(t, "three-hangs")
	for _, args := range [][]string{{"replay", "--from", "12:13:50", "-n", "1"}, {"report", "--from", "12:10:00"}} {
		p := run(t, 0, append(args, source, "--utc", "--json", "--slo", "ttft=1s")...)
		if held := decode[summary](p, p.stdout.lines()[0]).Fleet.Objectives[0].Held; held < 15 || held > 35 {
			t.Errorf("%s takes %v requests as unanswered", args[0], held)
		}
	}
}

func TestOneFrameSaysThatItIsTooBriefToDiagnose(t *testing.T) {
	t.Parallel()
	server := serve(t, vllm(5, 0))
	wantWords(t, runOnce(t, "--no-local", server).stdout.String(), "too brief to diagnose")
	wantWords(t, runOnce(t, "--no-local", "--json", server).stdout.String(), `"too_brief_to_diagnose":true`)
	if past := run(t, 0, "demo", "--once").stdout.String(); strings.Contains(past, "too brief") {
		t.Errorf("the demo has minutes of history, and says:\n%s", past)
	}
}
