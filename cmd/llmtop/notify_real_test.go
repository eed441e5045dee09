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
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

type activeAlert struct {
	Labels, Annotations map[string]string
	StartsAt, EndsAt    time.Time
}

func startAlertmanager(t *testing.T) *realServer {
	program := findProgram(t, "ALERTMANAGER", "prometheus-alertmanager")
	address := "127.0.0.1:" + freePort(t)
	config := writeFile(t, "alertmanager.yml", "route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
	data := t.TempDir()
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
	const script = `mount --bind "$0" /usr/share; exec "$@"`
	flags := []string{"--user", "--map-root-user", "--mount", "/bin/sh", "-ec", script, share, program}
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
		must(s.t, json.NewDecoder(response.Body).Decode(&alerts))
		return met(alerts)
	})
	return alerts
}

func TestRealAlertmanagerFollowsAChangeOfSeverity(t *testing.T) {
	server := startAlertmanager(t)
	notifier, err := (&notifyFlags{alertmanagers: []string{server.url}}).open(alertOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer notifier.Close()
	a := alert.Alert{
		Finding: model.Finding{
			ID: findingid.KVExhausted, Instance: "gpu1:8000", Since: time.Now().Add(-time.Minute), Title: "KV cache is full",
		},
		Firing: true, Labels: model.NewLabels(map[string]string{"app.kubernetes.io/name": "vllm"}),
	}
	for _, severity := range []model.Severity{model.SeverityWarning, model.SeverityCritical, model.SeverityWarning} {
		a.Severity = severity
		a.At = time.Now()
		notifier.Send(a)
		got := server.awaitAlerts("only a "+string(a.Severity), func(all []activeAlert) bool {
			return len(all) == 1 && all[0].Labels["severity"] == string(a.Severity)
		})[0]
		described := got.Labels["app_kubernetes_io_name"] == "vllm" && got.Annotations["summary"] == a.Title
		dated := got.StartsAt.Unix() == a.Since.Unix() && time.Until(got.EndsAt) <= 2*time.Minute
		if !described || !dated {
			t.Errorf("got %+v", got)
		}
	}
	a.Firing = false
	a.At = time.Now()
	notifier.Send(a)
	server.awaitAlerts("the clearing", func(all []activeAlert) bool { return len(all) == 0 })
}

func TestRealAlertmanagerAcceptsAndClearsAnAlert(t *testing.T) {
	server := startAlertmanager(t)
	target, relieve := queueing(t)
	alerting := []string{"--alert", queueRule, "--alertmanager", server.url}
	start(t, llmtop(t, append([]string{"record", "-o", "past.llmtop", "--no-local", "-d", "100ms", target}, alerting...)...))
	ofRule := func(all []activeAlert) bool {
		return slices.ContainsFunc(all, func(a activeAlert) bool {
			isRule := strings.HasPrefix(a.Labels["alertname"], "alert:waiting")
			return isRule && a.Labels["instance"] == "gpu1" && a.Labels["model"] == "qwen"
		})
	}
	server.awaitAlerts("the alert", ofRule)
	relieve()
	server.awaitAlerts("the clearing", func(all []activeAlert) bool { return !ofRule(all) })
}
