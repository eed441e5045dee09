package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestConfigGivesTargetsFleetsAndDefaults(t *testing.T) {
	t.Parallel()
	servers := fleet(t)
	const text = `interval: %s
json: yes
iterations: 2
no-local: true
targets: [%s]
fleets:
  prod:
    - %s
    - %s
`
	fromWindows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	for name, c := range map[string]struct {
		args   []string
		frames int
		ids    string
	}{
		"targets":          {frames: 2, ids: "alpha"},
		"a fleet":          {args: []string{"--fleet", "prod"}, frames: 2, ids: "beta gamma"},
		"the command line": {args: []string{"-n", "1", servers[2]}, frames: 1, ids: "gamma"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := finishInTime(t, c.frames, func(interval string) *exec.Cmd {
				config := writeFile(t, "config.yaml", fmt.Sprintf(fromWindows, interval, servers[0], servers[1], servers[2]))
				return llmtop(t, append(c.args, "--config", config)...)
			})
			p.requireExit(0)
			frames := p.frames()
			if got := strings.Join(frames[0].ids(), " "); len(frames) != c.frames || got != c.ids {
				t.Errorf("%d frames of %s, want %d of %s", len(frames), got, c.frames, c.ids)
			}
		})
	}
}

func TestConfigMistakesNameTheLineAndTheFix(t *testing.T) {
	t.Parallel()
	url := serve(t, vllm(1, 0))
	for text, words := range map[string][]string{
		"utc: true\nintervall: 2s\n":             {"config.yaml:2:", `did you mean "interval"`},
		"\n\ninterval: soon\n":                   {"config.yaml:3:", "soon", "such as"},
		"utc: perhaps\n":                         {"config.yaml:1:", "true or false"},
		"columns: [runnig]\ntargets: [URL]\n":    {"config.yaml:1:", `did you mean "running"`},
		"targets:\n  - url: URL\n    lables: {}": {"config.yaml:3:", `did you mean "labels"`},
		"targets:\n  - URL\n  - 127.0.0.1:70000": {"config.yaml:3:", "port"},
		"fleet: prd\nfleets:\n  prod: [URL]\n":   {"config.yaml:1:", `did you mean "prod"`},
		"utc: true\nutc: false\n":                {"config.yaml:2:", "line 1"},
		"targets:\n\t- URL\n":                    {"config.yaml:2:", "spaces"},
	} {
		config := writeFile(t, "config.yaml", strings.ReplaceAll(text, "URL", url))
		wantWords(t, run(t, 2, "--no-local", "--once", "--config", config).stderr.String(), words...)
	}
}

func TestEachTargetSendsItsOwnToken(t *testing.T) {
	t.Parallel()
	own := writeFile(t, "own", "first\n")
	config := writeFile(t, "config.yaml", fmt.Sprintf(`token-file: %s
targets:
  - a=%s
  - {name: b, url: '%s', token-file: '%s'}
`, writeFile(t, "common", "common\n"), serve(t, guarded("[Bearer common]")), serve(t, guarded("[Bearer rotated]")), own))
	p := start(t, llmtop(t, "--no-local", "--json", "-d", "50ms", "--config", config))
	p.awaitFrame("a up and b denied", func(f frame) bool { return f.instance("a").State == "up" && f.instance("b").State == "denied" })
	must(t, os.WriteFile(own, []byte("rotated\n"), 0o600))
	p.awaitFrame("both up", func(f frame) bool { return f.Fleet.Up == 2 })
}
