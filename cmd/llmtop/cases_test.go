package main

import (
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// The recordings in testdata/past are of format version 1. All but three-hangs are of synthetic servers.

type pastReport struct {
	Fleet     pastTotals
	Groups    []pastTotals
	Instances []pastTotals
	Gaps      []struct{ From, To time.Time }
	Findings  []pastFinding
}

type pastTotals struct {
	ID, Value string
	Restarts  int
	Tokens    float64 `json:"output_tokens"`
	Rate      float64 `json:"output_tokens_per_second"`
}

type pastFinding struct {
	ID, Instance, Summary string
	Since, Until          time.Time
}

func pastCase(t *testing.T, name string) string {
	return inRepository(t, "cmd/llmtop/testdata/past/"+name+".llmtop")
}

func reportOf(t *testing.T, args ...string) pastReport {
	t.Helper()
	p := run(t, 0, append([]string{"report", "--json", "--utc"}, args...)...)
	return decode[pastReport](p, p.stdout.lines()[0])
}

// findingsShown returns the last reading of each finding in a replay's frames.
func findingsShown(t *testing.T, args ...string) map[string]pastFinding {
	t.Helper()
	p := run(t, 0, append([]string{"replay", "--json", "--utc", "-d", "2s"}, args...)...)
	shown := map[string]pastFinding{}
	for _, line := range p.stdout.lines() {
		for _, f := range decode[struct{ Findings []pastFinding }](p, line).Findings {
			shown[f.name()] = f
		}
	}
	return shown
}

func (f pastFinding) name() string {
	return f.Since.Format(time.TimeOnly) + " " + f.ID + " " + f.Instance
}

func TestTotalsComeFromCounters(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]float64{"churn": 6_726_496, "one-nan": 240_000, "llama-bursts-thinned": 90_000} {
		if got := reportOf(t, pastCase(t, name)).Fleet.Tokens; got != want {
			t.Errorf("%s has %.0f tokens, want %.0f", name, got, want)
		}
	}
}

func TestAnInstancesRateIsOverItsOwnTime(t *testing.T) {
	t.Parallel()
	instances := reportOf(t, pastCase(t, "rolling")).Instances
	for _, in := range instances {
		if isRight := math.Abs(in.Rate-1000) < 10; !isRight && in.Tokens > 0 {
			t.Errorf("%s made %.0f tokens/s, want 1,000", in.ID, in.Rate)
		}
	}
	if len(instances) < 20 {
		t.Errorf("only %d instances", len(instances))
	}
}

func TestUsageStaysWithItsModel(t *testing.T) {
	t.Parallel()
	groups := reportOf(t, pastCase(t, "model-swap"), "--group-by", "model").Groups
	want := []pastTotals{{Value: "new", Restarts: 1, Tokens: 455_000, Rate: 1000}, {Value: "old", Restarts: 1, Tokens: 445_000, Rate: 1000}}
	if !slices.Equal(groups, want) {
		t.Errorf("got %+v, want %+v", groups, want)
	}
}

func TestAClipThatStartsInsideAnOutageTellsAllOfIt(t *testing.T) {
	t.Parallel()
	source, clip := pastCase(t, "outage"), filepath.Join(t.TempDir(), "clip")
	run(t, 0, "replay", source, "--utc", "--from", "04:32:50", "-o", clip)
	got, want := reportOf(t, clip), reportOf(t, source, "--from", "04:32:50")
	if got.Fleet.Tokens != 1_060_000 || got.Fleet.Restarts != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("the clip has\n%+v, and its source\n%+v", got, want)
	}
}

func TestJumpingFindsWhatPlayingDoes(t *testing.T) {
	t.Parallel()
	args := []string{pastCase(t, "jump"), "--alert", "kv_usage>95% for 10m"}
	jumped := findingsShown(t, append(args, "--from", "04:50", "--to", "+0s")...)
	played := findingsShown(t, append(args, "--to", "04:50")...)
	if len(jumped) != 2 || !maps.Equal(jumped, played) {
		t.Errorf("jumping finds\n%+v, and playing\n%+v", jumped, played)
	}
}

func TestAReportHasTheFindingsOfItsReplayAtTheirWorst(t *testing.T) {
	t.Parallel()
	source := pastCase(t, "three-hangs")
	for _, flags := range [][]string{nil, {"--slo", "itl=1ms", "--alert", "running>1"}, {"--from", "12:06:30", "--to", "+2m"}} {
		var reported []string
		for _, f := range reportOf(t, append(flags, source)...).Findings {
			reported = append(reported, f.name())
		}
		slices.Sort(reported)
		if shown := slices.Sorted(maps.Keys(findingsShown(t, append(flags, source)...))); !slices.Equal(reported, shown) {
			t.Errorf("with %v the report has\n%q, and replay\n%q", flags, reported, shown)
		}
	}
	// It was recorded with --slo ttft=1s. The range ends 13 s into the first hang.
	stall := reportOf(t, source, "--to", "12:06:20").Findings[0]
	if !strings.Contains(stall.Summary, "no token for 38s") || stall.Until.Sub(stall.Since).Round(time.Second) != 46*time.Second {
		t.Errorf("the first hang is %+v", stall)
	}
	wantWords(t, run(t, 0, "report", source).stdout.String(), "Down: timed out", "Objective missed: TTFT <= 1s")
}

func TestServersThatDoNotComeBackAreFindings(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][]string{
		"loading-for-an-hour": {"04:28:00 not-ready a"},
		"crash-loop": {
			"12:11:27 crash-loop default/crashloop:38787",
			"12:11:27 not-ready default/oomreload:36313", // the first release did not record why it restarted
			"12:11:27 not-ready default/unready:39959",
			"12:12:04 unreadable k8s://default?selector=app=chat&via=direct",
		},
	} {
		var got []string
		for _, f := range reportOf(t, pastCase(t, name)).Findings {
			got = append(got, f.name())
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
}

func TestAnAPIServersOutageIsOneEvent(t *testing.T) {
	t.Parallel()
	text := run(t, 0, "report", pastCase(t, "crash-loop")).stdout.String()
	if strings.Contains(text, "up again") || strings.Count(text, "down: cannot reach the Kubernetes API server") != 1 {
		t.Error(text)
	}
}
