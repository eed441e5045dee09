package main

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
)

func TestABatchLimitAppliesToARecording(t *testing.T) {
	t.Parallel()
	path, err := filepath.Abs("../../internal/verdict/diagnose/testdata/incidents/healthy-steady.llmtop")
	must(t, err)
	p := run(t, 0, "capacity", "--json", "--batch-limit", "40", "--batch-limit", "other:1=5", path)
	if got := at(decode[any](p, p.stdout.String()), "instances.0.batch_limit"); got != "40" {
		t.Errorf("the limit is %s in %s", got, p.stdout.String())
	}
	wantWords(t, p.stderr.String(), "no target matches the one before =5")
	run(t, 0, "report", "--batch-limit", "40", path)
	run(t, 0, "replay", "--once", "--batch-limit", "40", path)
}

func TestTheNarrowestBatchLimitCounts(t *testing.T) {
	t.Parallel()
	page := answer(200, "vllm:num_requests_running 3\nvllm:generation_tokens_total 9\n")
	config := writeFile(t, "config.yaml", strings.Join([]string{
		"targets:",
		"- {name: a, batch-limit: 8, url: " + serve(t, page) + "}",
		"- {name: b, batch-limit: 8, url: " + serve(t, page) + "}",
		"- {name: c, url: " + serve(t, page) + "}",
	}, "\n"))
	path := filepath.Join(t.TempDir(), "limits.llmtop")
	run(t, 0, "--config", config, "--no-local", "--once", "--record", path, "--batch-limit", "64", "--batch-limit", "a=16")

	catalog, err := model.NewCatalog()
	must(t, err)
	source, err := record.Open(path, catalog)
	must(t, err)
	defer func() { must(t, source.Close()) }()
	limits := map[string]int{}
	from, to := source.Span()
	for sample := range source.Samples(from, to, false) {
		limits[sample.Target.ID] = sample.Target.BatchLimit
	}
	if want := map[string]int{"a": 16, "b": 8, "c": 64}; !maps.Equal(limits, want) {
		t.Errorf("got %v, want %v", limits, want)
	}
}

func TestWrongBatchLimitsAreRefused(t *testing.T) {
	t.Parallel()
	url := serve(t, answer(200, "vllm:num_requests_running 3\n"))
	for value, words := range map[string]string{"0": "as in 64", "many": "as in 64", "=4": "as in 64", "x=4": "no target matches"} {
		wantWords(t, run(t, 2, "--no-local", "--once", "--batch-limit", value, url).stderr.String(), words)
	}
	config := writeFile(t, "config.yaml", "targets: [{batch-limit: -1, url: "+url+"}]")
	wantWords(t, run(t, 2, "--no-local", "--once", "--config", config).stderr.String(), "config.yaml:1", "as in 64")
}
