package main

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"
)

const absent = "(absent)"

// at returns, as JSON, what a document holds at a path such as instances.0.id.
func at(document any, path string) string {
	for step := range strings.SplitSeq(path, ".") {
		found := false
		switch parent := document.(type) {
		case map[string]any:
			document, found = parent[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i < len(parent) {
				document = parent[i]
				found = true
			}
		}
		if !found {
			return absent
		}
	}
	text, _ := json.Marshal(document) // it came from JSON
	return string(text)
}

func TestJSONShape(t *testing.T) {
	t.Parallel()
	url := serve(t, vllm(32, 7))
	p := runOnce(t, "--json", "alpha="+url, serve(t, vllm(5, 1)))
	if len(p.stdout.lines()) != 1 {
		t.Fatalf("want one line, got:\n%s", &p.stdout)
	}
	document := decode[any](p, p.stdout.String())
	for path, want := range map[string]string{
		"schema": "1", "groups": "[]", "gpus": "[]", "hosts": "[]", "findings": "[]", "simulated": absent,

		"fleet.instances": "2", "fleet.up": "2", "fleet.running": "37", "fleet.waiting": "8",
		"fleet.ttft.mean": "0.25", "fleet.output_tokens_total": absent,

		"targets.0.url": `"` + url + `/metrics"`, "targets.0.kind": `"vllm"`, "targets.0.state": `"up"`, "targets.0.error": "null",

		"instances.0.id": `"alpha"`, "instances.0.name": `"alpha"`, "instances.0.url": `"` + url + `/metrics"`,
		"instances.0.engine": `"vllm"`, "instances.0.model": `"qwen"`, "instances.0.labels": "{}",
		"instances.0.state": `"up"`, "instances.0.error": "null", "instances.0.restarts": "0", "instances.0.estimated": "[]",
		"instances.0.running": "32", "instances.0.waiting": "7", "instances.0.kv_usage": "0.25",
		"instances.0.ttft.mean": "0.25", "instances.0.ttft.ranges.p50": "[0.1,0.5]", "instances.0.ttft.ranges.p99": "[0.1,0.5]",
		"instances.0.e2e": "null", // exported, with no data in the window
		"instances.0.itl": absent, // not exported
	} {
		if got := at(document, path); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}

	number := func(path string) float64 {
		t.Helper()
		value, err := strconv.ParseFloat(at(document, path), 64)
		if err != nil || value <= 0 {
			t.Errorf("%s is %s, want a positive number", path, at(document, path))
		}
		return value
	}
	for _, path := range []string{"window", "rate_window", "step", "instances.0.output_tokens_total", "instances.0.ttft.count"} {
		number(path)
	}
	for _, percentile := range []string{"p50", "p90", "p95", "p99"} {
		if seconds := number("instances.0.ttft." + percentile); seconds < 0.1 || seconds > 0.5 {
			t.Errorf("ttft.%s is %g, outside its bucket", percentile, seconds)
		}
	}
	sum := number("instances.0.output_tokens_per_second") + number("instances.1.output_tokens_per_second")
	if total := number("fleet.output_tokens_per_second"); math.Abs(total-sum) > 1e-6 {
		t.Errorf("the fleet has %g tokens/s, and its instances %g", total, sum)
	}

	f := p.frames()[0]
	if sampled := f.Instances[0].Sampled; sampled.IsZero() || sampled.After(f.Time) {
		t.Errorf("sampled at %v in a frame of %v", sampled, f.Time)
	}
	if id := f.Instances[1].ID; !strings.HasPrefix(id, "127.0.0.1:") {
		t.Errorf("a target with no name has the id %q, want its host and port", id)
	}
}
