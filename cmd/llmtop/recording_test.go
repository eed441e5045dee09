package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// replayPause is left between the replays that poll a growing recording, since each starts a process.
const replayPause = 200 * time.Millisecond

// pagesFolder saves a page for each hour of two days, with a model and an HTTP status that try to be markup.
func pagesFolder(t *testing.T) string {
	folder := t.TempDir()
	const midnight = 1_799_971_200
	const hostile = `=<script>x</script>|[a](http://b)`
	requests := 0
	for hour := range 49 {
		page := fmt.Sprintf("vllm:num_requests_running{model_name=%q} %d\nvllm:request_success_total{finished_reason=\"stop\"} %d\n"+
			"http_requests_total{handler=\"/\",method=\"GET\",status=%[1]q} %[3]d\n", hostile, hour%30, requests)
		must(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(midnight+3600*hour, ".prom")), []byte(page), 0o600))
		requests += 10 + 10*(hour/24)
	}
	return folder
}

func TestReportByDayAndAgainstTheDayBefore(t *testing.T) {
	t.Parallel()
	folder := pagesFolder(t)
	for args, want := range map[string]map[string]string{
		"": {
			"fleet.requests": "720", "fleet.stopped": "720", "fleet.days.0.requests": "240", "fleet.days.1.date": `"2027-01-16"`,
			"instances.0.running_peak": "29", "instances.0.running_peak_at": `"2027-01-16T05:00:00.000Z"`, "fleet.output_tokens": absent,
		},
		"--from 1d --offset 1d": {"fleet.requests": "480", "against.fleet.requests": "240", "differences.0.requests.change": "1"},
	} {
		p := run(t, 0, append([]string{"report", folder, "--utc", "--format", "json"}, strings.Fields(args)...)...)
		for path, value := range want {
			if got := at(decode[any](p, p.stdout.String()), path); got != value {
				t.Errorf("report %s: %s is %s, want %s", args, path, got, value)
			}
		}
	}
}

func TestLabelsStayTextInEveryFormat(t *testing.T) {
	t.Parallel()
	folder := pagesFolder(t)
	for args, forbidden := range map[string][]string{
		"report --format html":     {"<script"},
		"report --format markdown": {"<script", "](", ">|"},
		"replay --csv -n 1":        {",="},
	} {
		output := run(t, 0, append(strings.Fields(args), folder)...).stdout.String()
		wantWords(t, output, "script")
		for _, text := range forbidden {
			if strings.Contains(output, text) {
				t.Errorf("%s lets %s through", args, text)
			}
		}
	}
}

func TestRecordSurvivesAKillAndCanBeReadMeanwhile(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "flight") + string(filepath.Separator)
	url := strings.Replace(serve(t, vllm(5, 1)), "://", "://me:hunter2@", 1)
	recorder := start(t, llmtop(t, "record", "-d", "0.05", "-o", path, "a="+url))
	replayed := func() *process {
		p := start(t, llmtop(t, "replay", "--json", path))
		p.awaitExit()
		return p
	}
	recorder.await("frames with a rate to replay", func() bool {
		time.Sleep(replayPause)
		frames := replayed().frames()
		return len(frames) > 5 && frames[len(frames)-1].instance("a").OutputRate != nil
	})
	wantWords(t, run(t, 1, "record", "-o", path, url).stderr.String(), "another")
	recorder.kill()

	p := replayed()
	frames := p.frames()
	last := frames[len(frames)-1].instance("a")
	if last.Running != 5 || last.OutputRate == nil || strings.Contains(p.stdout.String(), "hunter2") {
		t.Errorf("the last frame has %+v", last)
	}

	// The lock went with its owner.
	recorded := withEnoughTime(t, func(interval time.Duration) bool {
		p = start(t, llmtop(t, "record", "-d", "0.05", "--duration", interval.String(), "-o", path, url))
		p.awaitExit()
		return p.cmd.ProcessState.Success()
	})
	if !recorded {
		t.Errorf("no other recorder could follow\n%s", p.latestOutput())
	}
}

func TestRecordingRefusals(t *testing.T) {
	t.Parallel()
	url := serve(t, vllm(5, 1))
	existing := writeFile(t, "notes", "mine, and of another kind")
	wantWords(t, run(t, 1, "record", "-o", existing, url).stderr.String(), existing, "exists")
	wantWords(t, run(t, 1, "--once", "--record", existing, url).stderr.String(), existing, "exists")
	wantWords(t, run(t, 1, "record", "-o", filepath.Join(existing, "under"), url).stderr.String(), existing)
	wantWords(t, run(t, 2, "record", "-o", existing+"2", "--keep", "1d", url).stderr.String(), "folder")
	wantWords(t, run(t, 1, "replay", existing).stderr.String(), existing, "recording")
	wantWords(t, run(t, 1, "report").stderr.String(), "llmtop record")
	wantWords(t, run(t, 2, "replay", "--from", "soon", pagesFolder(t)).stderr.String(), "--from", "03:00")
	if text, _ := os.ReadFile(existing); string(text) != "mine, and of another kind" {
		t.Errorf("the file now holds %q", text)
	}
}
