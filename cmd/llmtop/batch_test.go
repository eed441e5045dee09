package main

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"
)

// tableRows returns the cells of the lines that are about one of fleet's servers.
func tableRows(p *process) []string {
	var rows []string
	for _, line := range p.stdout.lines() {
		if cells := strings.Fields(line); len(cells) > 0 && slices.Contains([]string{"alpha", "beta", "gamma"}, cells[0]) {
			rows = append(rows, strings.Join(cells, " "))
		}
	}
	return rows
}

func TestOutputToAPipeIsAPlainTable(t *testing.T) {
	t.Parallel()
	p := runFrames(t, 1, append(fleet(t), "--no-local")...)
	rows := tableRows(p)
	if len(rows) != 3 {
		t.Fatalf("want three rows in:\n%s", &p.stdout)
	}
	wantWords(t, p.stdout.String(), "llmtop", "3 up", "RUN", "WAIT")
	wantWords(t, rows[1], "beta", "qwen", " up ", " 32 7 ", "25%")
	if strings.Contains(p.stdout.String(), "\x1b") || p.stderr.String() != "" {
		t.Errorf("want no escape sequence and no error\n%s", p.latestOutput())
	}
}

func TestThePlainTableTellsARouterFromItsServers(t *testing.T) {
	t.Parallel()
	cmd := llmtop(t, "--once", "-")
	cmd.Stdin = strings.NewReader("smg_worker_health{worker=\"http://a:1\"} 0\n")
	p := start(t, cmd)
	p.requireExit(0)
	wantWords(t, strings.Join(strings.Fields(p.stdout.String()), " "), "MODEL ROLE STATE", "router up", "UNHEALTHY")
}

func TestColumnsSortAndFilter(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string][]string{
		"--sort running":                     {"beta 7 32", "alpha 0 5", "gamma 1 2"},
		"--sort +running --filter waiting>0": {"gamma 1 2", "beta 7 32"},
		"--filter alph":                      {"alpha 0 5"},
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			p := runOnce(t, append(fleet(t), strings.Fields("--columns waiting,running "+flags)...)...)
			if got := tableRows(p); !slices.Equal(got, want) {
				t.Errorf("got rows %q, want %q", got, want)
			}
		})
	}
}

func TestCSVHasOneHeaderAndARowPerInstanceAndFrame(t *testing.T) {
	t.Parallel()
	p := runFrames(t, 2, append(fleet(t), "--csv", "--columns", "running,kv_usage,ttft.mean,e2e.p99.9")...)
	records, err := csv.NewReader(strings.NewReader(p.stdout.String())).ReadAll()
	if err != nil || len(records) != 1+2*3 {
		t.Fatalf("want a header and six rows, got error %v and:\n%s", err, &p.stdout)
	}
	if got, want := strings.Join(records[0], ","), "time,id,state,running,kv_usage,ttft.mean,e2e.p99.9"; got != want {
		t.Errorf("got header %s, want %s", got, want)
	}
	rows := []string{"alpha,up,5,0.25,0.25,", "beta,up,32,0.25,0.25,", "gamma,up,2,0.25,0.25,"}
	for i, record := range records[1:] {
		if _, err := time.Parse(time.RFC3339, record[0]); err != nil {
			t.Error(err)
		}
		if got, want := strings.Join(record[1:], ","), rows[i%3]; got != want {
			t.Errorf("got row %s, want %s", got, want)
		}
	}
}

func TestIterationsCountFrames(t *testing.T) {
	t.Parallel()
	frames := runFrames(t, 4, "--json", serve(t, vllm(1, 0))).frames()
	if len(frames) != 4 {
		t.Fatalf("got %d frames, want 4", len(frames))
	}
	for i, f := range frames[1:] {
		if !f.Time.After(frames[i].Time) {
			t.Errorf("a frame of %v follows one of %v", f.Time, frames[i].Time)
		}
	}
}

func TestOnceWatchesForAnExplicitWindow(t *testing.T) {
	t.Parallel()
	const intervals = 6
	covered := withEnoughTime(t, func(interval time.Duration) bool {
		window := intervals * interval
		began := time.Now()
		p := start(t, llmtop(t, "--once", "--json", "-d", interval.String(), "--window", window.String(), serve(t, vllm(1, 0))))
		p.awaitExit()
		frames := p.frames()
		if len(frames) != 1 {
			t.Fatalf("got %d frames, want 1\n%s", len(frames), p.latestOutput())
		}
		if watched := frames[0].Time.Sub(began); watched < window {
			t.Fatalf("the frame came after %v, want %v", watched, window)
		}
		return p.cmd.ProcessState.Success() && frames[0].Window >= window.Seconds()/2
	})
	if !covered {
		t.Error("the frame never covered half of its window")
	}
}
