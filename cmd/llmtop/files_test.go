package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestASavedPageOnStandardInputPrintsOnce(t *testing.T) {
	t.Parallel()
	cmd := llmtop(t, "--json", "-d", "1h", "-")
	cmd.Stdin = strings.NewReader("vllm:num_requests_running 3\nvllm:generation_tokens_total 9\n" +
		"vllm:e2e_request_latency_seconds_sum 8\nvllm:e2e_request_latency_seconds_count 4\n")
	p := start(t, cmd)
	p.requireExit(0)
	document := decode[any](p, p.stdout.String())
	for path, want := range map[string]string{
		"instances.0.running":                  "3",
		"instances.0.output_tokens_total":      "9",
		"instances.0.output_tokens_per_second": "null",
		"instances.0.e2e":                      `{"count":4,"lifetime":true,"mean":2}`,
		"targets.0.series":                     "4",
		"window":                               "null",
	} {
		if got := at(document, path); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestEngineFilesInTheConfigFolder(t *testing.T) {
	t.Parallel()
	url := serve(t, answer(200, "mine_busy 7\nmine_depth 2\n"))
	prepare := func(text string, args ...string) *exec.Cmd {
		cmd := llmtop(t, args...)
		folder := filepath.Join(cmd.Dir, "llmtop", "engines")
		must(t, os.MkdirAll(folder, 0o700))
		must(t, os.WriteFile(filepath.Join(folder, "mine.yaml"), []byte(text), 0o600))
		return cmd
	}
	withFile := func(text string, code int, args ...string) *process {
		p := start(t, prepare(text, args...))
		p.requireExit(code)
		return p
	}
	const good = "name: mine\nrecognise: mine_busy\ndefine: {my_depth: {}}\nfields:\n  running: mine_busy\n  my_depth: mine_depth\n"
	once := finishInTime(t, 1, func(interval string) *exec.Cmd {
		return prepare(good, "--csv", "--once", "-d", interval, "--columns", "engine,running,my_depth", url)
	})
	once.requireExit(0)
	wantWords(t, once.stdout.String(), "up,mine,7,2")
	wantWords(t, withFile(good, 0, "engines").stdout.String(), "mine", "my_depth")
	wantWords(t, withFile(good, 0, "fields", url).stdout.String(), "mine_depth", "missing: mine does not export it")
	wantWords(t, withFile(good+"  wating: x\n", 2, url).stderr.String(), "mine.yaml:7:", `"waiting"`)
	wantWords(t, withFile(good, 0, "raw", url).stdout.String(), `"name":"mine_busy"`)
}
