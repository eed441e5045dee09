package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const queueRule = "waiting>5 for 0s"

// queueing starts a server whose queue breaks queueRule until it is relieved.
func queueing(t *testing.T) (target string, relieve func()) {
	var relieved atomic.Bool
	page := vllm(4, 9)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if relieved.Load() {
			w = withoutQueue{w}
		}
		page(w, r)
	})
	return "gpu1=" + url, func() { relieved.Store(true) }
}

type withoutQueue struct{ http.ResponseWriter }

func (w withoutQueue) Write(page []byte) (int, error) {
	return io.WriteString(w.ResponseWriter, strings.Replace(string(page), "} 9\n", "} 0\n", 1))
}

// webhook starts a receiver that writes each request as two lines: its headers and its body.
func webhook(t *testing.T) (url string, got *transcript) {
	got = &transcript{}
	return serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(got, describe(r)+"\n"+string(body)+"\n")
	}), got
}

func (p *process) awaitAlert(got *transcript, status string) {
	p.t.Helper()
	type finding struct{ Status, ID, Instance string }
	p.await("an alert that is "+status, func() bool {
		for _, line := range got.lines() {
			if !strings.HasPrefix(line, "{") {
				continue
			}
			for _, f := range decode[struct{ Findings []finding }](p, line).Findings {
				if f.Status == status && f.Instance == "gpu1" && strings.HasPrefix(f.ID, "alert:waiting") {
					return true
				}
			}
		}
		return false
	})
}

func TestWebhookGetsFiringAndClearing(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"record -o past.llmtop", "--json"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			target, relieve := queueing(t)
			url, got := webhook(t)
			flags := []string{"--no-local", "-d", "100ms", "--alert", queueRule, "--webhook", url, "--header", "X-Key: for-scrapes", target}
			cmd := llmtop(t, append(strings.Fields(mode), flags...)...)
			cmd.Env = append(cmd.Env, "LLMTOP_TOKEN=for-scrapes")
			p := start(t, cmd)
			p.awaitAlert(got, "firing")
			relieve()
			p.awaitAlert(got, "cleared")
			wantWords(t, got.String(), `"text":"`, "on gpu1", `"engine":"vllm"`, `"model":"qwen"`)
			wantWords(t, got.String(), "on gpu1, after ", "At its worst it was a warning", `"lasted_seconds":`, `"worst":{`)
			if strings.Contains(got.String(), "for-scrapes") {
				t.Errorf("a credential reached the webhook:\n%s", got)
			}
		})
	}
}

func TestHungWebhookDoesNotStopFrames(t *testing.T) {
	t.Parallel()
	target, _ := queueing(t)
	var hanging atomic.Bool
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a client that leaves
		hanging.Store(true)
		hang(w, r)
		hanging.Store(false)
	})
	p := start(t, llmtop(t, "--no-local", "--json", "-d", "100ms", "--alert", queueRule, "--webhook", url, target))
	p.await("the alert", hanging.Load)
	last := p.awaitFrame("a frame", func(frame) bool { return true })
	p.awaitFrame("a newer sample while the webhook hangs", func(f frame) bool {
		return hanging.Load() && f.instance("gpu1").Sampled.After(last.Time)
	})
}

func TestReplaySendsNoAlerts(t *testing.T) {
	t.Parallel()
	target, _ := queueing(t)
	url, got := webhook(t)
	config := writeFile(t, "config.yaml", "alert: ['"+queueRule+"']\nnotify:\n  - webhook: "+url+"\n")
	path := filepath.Join(t.TempDir(), "past.llmtop")
	recorder := start(t, llmtop(t, "record", "--no-local", "-d", "100ms", "-o", path, "--config", config, target))
	recorder.awaitAlert(got, "firing")
	recorder.signal(os.Interrupt)
	recorder.requireExit(0)
	before := got.String()
	wantWords(t, run(t, 0, "replay", "--json", "--config", config, path).stdout.String(), `"waiting":9`)
	if got.String() != before {
		t.Errorf("replay sent:\n%s", strings.TrimPrefix(got.String(), before))
	}
}

func TestBadSinksAreUsageErrorsThatHideTheURL(t *testing.T) {
	t.Parallel()
	target, _ := queueing(t)
	for config, words := range map[string][]string{
		"notify:\n  - webhook: hooks.invalid/hush\n":                             {"config.yaml:2:", "https://"},
		"\nwebhook: [hooks.invalid/hush]\n":                                      {"config.yaml:2:", "https://"},
		"notify:\n  - {webhook: 'http://127.0.0.1:1/hush', format: slak}\n":      {"config.yaml:2:", `did you mean "slack"`},
		"notify:\n  - {webhook: 'http://127.0.0.1:1/hush', format: pagerduty}\n": {"config.yaml:2:", "routing-key"},
		"notify:\n  - command: [./page.sh]\n":                                    {"config.yaml:2:", "page.sh"},
	} {
		told := run(t, 2, "--no-local", "--once", "--config", writeFile(t, "config.yaml", config), target).stderr.String()
		wantWords(t, told, words...)
		if strings.Contains(told, "hush") {
			t.Errorf("the URL shows in %s", told)
		}
	}
}
