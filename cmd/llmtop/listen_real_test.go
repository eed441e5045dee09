//go:build real && unix

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

func TestRealPrometheusFiresAShippedRuleOnAStall(t *testing.T) {
	var isStalled atomic.Bool
	var steps atomic.Int64
	page := strings.ReplaceAll(vllmPage, "{L", `{engine="0",model_name="qwen"`)
	stalling := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if !isStalled.Load() {
			steps.Add(1)
		}
		n := steps.Load()
		_, _ = fmt.Fprintf(w, page, 8, 0, 100*n, 4*n, float64(n))
	})
	recorder := start(t, llmtop(t, "record", "-o", "past.llmtop", "--no-local", "--slo", "ttft=500ms", "--listen", "0",
		"hangs="+stalling, "works="+serve(t, vllm(8, 0))))

	rules, err := filepath.Abs("../../deploy/prometheus/llmtop-rules.yml")
	must(t, err)
	address := strings.TrimPrefix(recorder.awaitListening(), "http://")
	hastened := strings.NewReplacer("15s", "1s", "llmtop-rules.yml", rules, "127.0.0.1:9877", address)
	prometheus := prometheusWith(t, hastened.Replace(shipped(t, "prometheus/prometheus.yml")))
	prometheus.start()
	has := func(query string) func() bool {
		return func() bool { return len(prometheus.query(query, time.Now())) > 0 }
	}
	prometheus.running.await("a rate", has(`llmtop_output_tokens_per_second{instance="hangs"} > 0`))
	if has(`ALERTS{alertstate="firing"}`)() {
		t.Error("a rule fires before the stall")
	}
	isStalled.Store(true)

	// These run while the stall lasts long enough to be found.
	t.Run("promtool", func(t *testing.T) {
		demo := start(t, llmtop(t, "demo", "--json", "--listen", "0", "--slo", "ttft=1s", "--instance-price", "2"))
		check := exec.Command(filepath.Join(filepath.Dir(findProgram(t, "PROMETHEUS", "prometheus")), "promtool"), "check", "metrics")
		check.Stdin = strings.NewReader(demo.awaitMetrics("llmtop_finding{"))
		if output, err := check.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
	})
	for _, query := range shippedQueries(t) {
		prometheus.query(strings.NewReplacer("$model", ".*", "$__interval", "30s").Replace(query), time.Now()) // it fails on a bad one
	}

	const onTheStall = `ALERTS{alertname="LlmtopCritical",alertstate="firing",id="stalled",severity="critical",instance="hangs"}`
	prometheus.running.await("the alert", has(onTheStall))
	if has(`ALERTS{instance="works"}`)() {
		t.Error("a rule fires on the replica that works")
	}
}

func shipped(t *testing.T, file string) string {
	text, err := os.ReadFile("../../deploy/" + file)
	must(t, err)
	return string(text)
}

// shippedQueries are those of the Grafana dashboard and of KEDA.
func shippedQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(shipped(t, "grafana/llmtop.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	var scaler struct {
		Spec struct {
			Triggers []struct{ Metadata struct{ Query string } }
		}
	}
	must(t, yaml.Unmarshal([]byte(shipped(t, "keda/scaledobject.yaml")), &scaler))
	for _, trigger := range scaler.Spec.Triggers {
		queries = append(queries, trigger.Metadata.Query)
	}
	return queries
}
