//go:build real && unix

package main

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/alert"
	"github.com/llmtop/llmtop/model"
)

type activeAlert struct {
	Labels, Annotations map[string]string
	StartsAt, EndsAt    time.Time
}

func startAlertmanager(t *testing.T) *realServer {
	program, address := findProgram(t, "ALERTMANAGER", "prometheus-alertmanager"), "127.0.0.1:"+freePort(t)
	config, data := writeFile(t, "alertmanager.yml", "route: {receiver: nobody}\nreceivers: [{name: nobody}]\n"), t.TempDir()
	server := &realServer{t: t, url: "http://" + address, readyPath: "/-/ready", command: func() *exec.Cmd {
		return withItsTemplates(program, "--config.file="+config, "--storage.path="+data,
			"--web.listen-address="+address, "--web.external-url=http://"+address, "--cluster.listen-address=")
	}}
	server.start()
	return server
}

// Debian's build reads its templates from /usr/share. One that was only unpacked gets its own there, in a private mount namespace.
func withItsTemplates(program string, args ...string) *exec.Cmd {
	share := filepath.Join(filepath.Dir(program), "..", "share")
	if _, err := os.Stat(filepath.Join(share, "prometheus", "alertmanager", "default.tmpl")); err != nil || share == "/usr/share" {
		return exec.Command(program, args...)
	}
	flags := []string{"--user", "--map-root-user", "--mount", "/bin/sh", "-ec", `mount --bind "$0" /usr/share; exec "$@"`, share, program}
	return exec.Command("unshare", append(flags, args...)...)
}

// awaitAlerts waits until Alertmanager's active alerts meet a condition.
func (s *realServer) awaitAlerts(what string, met func([]activeAlert) bool) (alerts []activeAlert) {
	s.t.Helper()
	s.running.await(what, func() bool {
		response, err := http.Get(s.url + "/api/v2/alerts")
		if err != nil {
			s.t.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		alerts = nil
		if err := json.NewDecoder(response.Body).Decode(&alerts); err != nil {
			s.t.Fatal(err)
		}
		return met(alerts)
	})
	return alerts
}

func TestRealAlertmanagerFollowsAChangeOfSeverity(t *testing.T) {
	server := startAlertmanager(t)
	notifier, err := (&notifyFlags{alertmanagers: []string{server.url}}).open(nil, false, false)
	if err != nil {
		t.Fatal(err)
	}
	defer notifier.Close()
	a := alert.Alert{
		Finding: model.Finding{ID: "kv-exhausted", Instance: "gpu1:8000", Since: time.Now().Add(-time.Minute), Title: "KV cache is full"},
		Firing:  true, Labels: model.NewLabels(map[string]string{"app.kubernetes.io/name": "vllm"}),
	}
	for _, a.Severity = range []model.Severity{model.SeverityWarning, model.SeverityCritical, model.SeverityWarning} {
		a.At = time.Now()
		notifier.Send(a)
		got := server.awaitAlerts("only a "+string(a.Severity), func(all []activeAlert) bool {
			return len(all) == 1 && all[0].Labels["severity"] == string(a.Severity)
		})[0]
		if got.Labels["app_kubernetes_io_name"] != "vllm" || got.Annotations["summary"] != a.Title || got.StartsAt.Unix() != a.Since.Unix() || time.Until(got.EndsAt) > 2*time.Minute {
			t.Errorf("got %+v", got)
		}
	}
	a.Firing, a.At = false, time.Now()
	notifier.Send(a)
	server.awaitAlerts("the clearing", func(all []activeAlert) bool { return len(all) == 0 })
}

func TestRealAlertmanagerAcceptsAndClearsAnAlert(t *testing.T) {
	server := startAlertmanager(t)
	target, relieve := queueing(t)
	start(t, llmtop(t, "record", "-o", "past.llmtop", "--no-local", "-d", "100ms", "--alert", queueRule, "--alertmanager", server.url, target))
	ofRule := func(all []activeAlert) bool {
		return slices.ContainsFunc(all, func(a activeAlert) bool {
			return strings.HasPrefix(a.Labels["alertname"], "alert:waiting") && a.Labels["instance"] == "gpu1" && a.Labels["model"] == "qwen"
		})
	}
	server.awaitAlerts("the alert", ofRule)
	relieve()
	server.awaitAlerts("the clearing", func(all []activeAlert) bool { return !ofRule(all) })
}
