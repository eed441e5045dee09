package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryDurationTakesDays(t *testing.T) {
	t.Parallel()
	server, example := serve(t, vllm(1, 0)), inRepository(t, exampleRecording)
	recorder := start(t, llmtop(t, "record", "--no-local", "--keep", "1d12h", "--alert", "waiting > 5 for 1d", "-o", "past/", server))
	recorder.await("the recording", func() bool { return strings.Contains(recorder.stderr.String(), "recording to") })
	run(t, 0, "report", example, "--from", "-1d12h", "--slo", "e2e=1d", "--filter", "e2e<1d")
}

func TestOnlyItsOwnBrokenFileFailsATheme(t *testing.T) {
	t.Parallel()
	for theme, code := range map[string]int{"nord": 0, "my-nord": 2} {
		cmd := llmtop(t, "replay", inRepository(t, exampleRecording), "--once", "--theme", theme)
		folder := filepath.Join(cmd.Dir, "llmtop", "themes")
		must(t, os.MkdirAll(folder, 0o755))
		must(t, os.WriteFile(filepath.Join(folder, "my-nord.yaml"), []byte("text: [\n"), 0o644))
		p := start(t, cmd)
		p.requireExit(code)
		wantWords(t, p.stderr.String(), "my-nord.yaml")
	}
}
