package main

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// writeFile puts a file in a new folder, and returns its path.
func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (f frame) ids() (ids []string) {
	for _, in := range f.Instances {
		ids = append(ids, in.ID)
	}
	return slices.Sorted(slices.Values(ids))
}

func TestConfigGivesTargetsFleetsAndDefaults(t *testing.T) {
	t.Parallel()
	servers := fleet(t)
	config := writeFile(t, "config.yaml", "\ufeffinterval: 50ms\r\njson: yes\r\niterations: 2\r\nno-local: true\r\ntargets: ["+servers[0]+"]\r\n"+
		"fleets:\r\n  prod:\r\n    - "+servers[1]+"\r\n    - "+servers[2]+"\r\n")
	for args, want := range map[string]struct {
		frames int
		ids    string
	}{
		"":                   {2, "alpha"},
		"--fleet prod":       {2, "beta gamma"},
		"-n 1 " + servers[2]: {1, "gamma"},
	} {
		frames := run(t, 0, append(strings.Fields(args), "--config", config)...).frames()
		if got := strings.Join(frames[0].ids(), " "); len(frames) != want.frames || got != want.ids {
			t.Errorf("%q: %d frames of %s, want %v", args, len(frames), got, want)
		}
	}
}

func TestConfigMistakesNameTheLineAndTheFix(t *testing.T) {
	t.Parallel()
	for text, words := range map[string][]string{
		"utc: true\nintervall: 2s\n":                     {"config.yaml:2:", `did you mean "interval"`},
		"\n\ninterval: soon\n":                           {"config.yaml:3:", "soon", "such as"},
		"utc: perhaps\n":                                 {"config.yaml:1:", "true or false"},
		"columns: [runnig]\ntargets: [127.0.0.1:1]\n":    {"config.yaml:1:", `did you mean "running"`},
		"targets:\n  - url: 127.0.0.1:1\n    lables: {}": {"config.yaml:3:", `did you mean "labels"`},
		"targets:\n  - 127.0.0.1:1\n  - 127.0.0.1:70000": {"config.yaml:3:", "port"},
		"fleet: prd\nfleets:\n  prod: [127.0.0.1:1]\n":   {"config.yaml:1:", `did you mean "prod"`},
		"utc: true\nutc: false\n":                        {"config.yaml:2:", "line 1"},
		"targets:\n\t- 127.0.0.1:1\n":                    {"config.yaml:2:", "spaces"},
	} {
		wantWords(t, run(t, 2, "--no-local", "--once", "--config", writeFile(t, "config.yaml", text)).stderr.String(), words...)
	}
}

func TestEachTargetSendsItsOwnToken(t *testing.T) {
	t.Parallel()
	guarded := func(token string) string {
		page := vllm(1, 0)
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+token {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			page(w, r)
		})
	}
	own := writeFile(t, "own", "first\n")
	config := writeFile(t, "config.yaml", "token-file: "+writeFile(t, "common", "common\n")+"\ntargets:\n  - a="+guarded("common")+
		"\n  - {name: b, url: '"+guarded("rotated")+"', token-file: '"+own+"'}\n")
	p := start(t, llmtop(t, "--no-local", "--json", "-d", "50ms", "--config", config))
	p.awaitFrame("a up and b denied", func(f frame) bool { return f.instance("a").State == "up" && f.instance("b").State == "denied" })
	if err := os.WriteFile(own, []byte("rotated\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.awaitFrame("both up", func(f frame) bool { return f.Fleet.Up == 2 })
}
