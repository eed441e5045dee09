package main

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
)

func TestPricesGoIntoARecordingAndCanBeReplaced(t *testing.T) {
	t.Parallel()
	a, b := servePricedPage(t), servePricedPage(t)
	config := writeFile(t, "config.yaml", "gpu-price: 9\ntargets:\n  - "+a+"\n  - url: "+b+"\n    instance-price: 2,50/h\n")
	path := filepath.Join(t.TempDir(), "priced.llmtop")
	run(t, 0, "record", "--no-local", "--config", config, "--instance-price", "$1", "-d", "100ms", "--duration", "2s", "-o", path)

	corrected := writeFile(t, "corrected.yaml", "fleets:\n  prod:\n    - {url: '"+b+"', instance-price: 5}\n")
	for want, args := range map[float64][]string{3.5: nil, 6.5: {"--instance-price", "4"}, 6: {"--config", corrected}} {
		p := run(t, 0, append([]string{"report", "--json", path}, args...)...)
		report := decode[struct {
			Instances []struct {
				Hourly float64 `json:"cost_per_hour"`
			}
		}](p, p.stdout.String())
		if got := report.Instances[0].Hourly + report.Instances[1].Hourly; math.Abs(got-want) > 0.01 {
			t.Errorf("with %q an hour costs %g, want %g", args, got, want)
		}
	}
	wantWords(t, run(t, 0, "report", "--gpu-price", "2", path).output(), "Cost not known", "its GPUs are not known")
	wantWords(t, run(t, 0, "capacity", path).output(), "Cost", "an hour")
	wantWords(t, run(t, 2, "report", "--gpu-price", "2", "--instance-price", "3", path).output(), "twice")
	wantWords(t, run(t, 2, "report", "--gpu-price", "$2", "--kwh-price", "0,3€", path).output(), "one currency")
}

func servePricedPage(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, "vllm:num_requests_running{model_name=\"m\"} 0\nvllm:generation_tokens_total{model_name=\"m\"} 5\n")
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestIdleCostIsWhatTheLoadLeaves(t *testing.T) {
	t.Parallel()
	p := run(t, 0, "demo", "--no-local", "--instances", "2", "--once", "--json", "--gpu-price", "2")
	frame := decode[struct {
		Instances []struct {
			Load      float64
			GPUs      float64 `json:"gpu_count"`
			Hourly    float64 `json:"cost_per_hour"`
			Idle      float64 `json:"idle_cost_share"`
			LimitedBy string  `json:"limited_by"`
		}
	}](p, p.stdout.String())
	if len(frame.Instances) != 2 {
		t.Fatal(p.output())
	}
	for _, in := range frame.Instances {
		isRight := math.Abs(in.Idle-max(1-in.Load, 0)) < 0.001 && math.Abs(in.Hourly-2*in.GPUs) < 0.001
		if !isRight || in.GPUs == 0 || in.LimitedBy == "" {
			t.Errorf("an instance has %+v", in)
		}
	}
}
