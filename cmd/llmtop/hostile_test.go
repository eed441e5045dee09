//go:build unix

package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/llmtop/llmtop/internal/sim"
)

// hostile is a formula, terminal escapes in both forms, direction overrides, line ends, HTML and Markdown. Each Z marks a piece.
const hostile = "=Z(1)\x1b]0;Z\a\x1b[5iZ\u009b5iZ\u202eZ\u2066Z\u2028Z\rZ\nZ\bZ\x7fZ\xffZ<script>Z</script>[Z](Z)|Z"

var labelValue = regexp.MustCompile(`(\w+)="([^"]*)"`)

// poisoned puts the hostile text into a server's labels, but for those that give a series its meaning, and adds a series made of it.
func poisoned(endpoint sim.Endpoint) http.HandlerFunc {
	escaped, handler := strings.ReplaceAll(hostile, "\n", `\n`), endpoint.Handler(time.Now)
	return func(w http.ResponseWriter, r *http.Request) {
		page := httptest.NewRecorder()
		handler.ServeHTTP(page, r)
		w.WriteHeader(page.Code)
		_, _ = fmt.Fprintf(w, "# HELP \"%[1]s\" %[1]s\n# TYPE \"%[1]s\" \"%[1]s\"\n{\"%[1]s\",\"%[1]s\"=\"%[1]s\"} 1\n", escaped)
		_, _ = fmt.Fprint(w, labelValue.ReplaceAllStringFunc(page.Body.String(), func(pair string) string {
			name, _, _ := strings.Cut(pair, "=")
			if strings.Contains(" le quantile mode gpu method handler ", " "+name+" ") {
				return pair
			}
			return strings.Replace(pair, `"`, `"`+escaped, 1)
		}))
	}
}

// hostileFleet lists a vLLM with two engines, its machine's exporters and a server that refuses. The list's own labels are hostile too.
func hostileFleet(t *testing.T) (server, list string) {
	fleet := sim.NewFleet(sim.Options{Instances: 7, Start: time.Now()})[6:]
	urls := []string{serve(t, poisoned(fleet[0])), serve(t, answer(http.StatusInternalServerError, hostile))}
	for _, exporter := range sim.NewExporters(fleet) {
		urls = append(urls, serve(t, poisoned(exporter)))
	}
	text, err := json.Marshal([]struct {
		Targets []string          `json:"targets"`
		Labels  map[string]string `json:"labels"`
	}{{urls, map[string]string{"pool": hostile, hostile: "a"}}})
	path := filepath.Join(t.TempDir(), "list")
	if err == nil { // YAML, which reads the list, takes these two only as escapes
		err = os.WriteFile(path, []byte(strings.NewReplacer("\x7f", `\u007f`, "\u009b", `\u009b`).Replace(string(text))), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return urls[0], "@" + path
}

func wantInert(t *testing.T, what, text string) {
	t.Helper()
	at := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })
	if at = max(at, strings.Index(text, "\nZ")); at >= 0 || !utf8.ValidString(text) {
		t.Errorf("%s lets a terminal's commands through: %q", what, text[max(at-80, 0):min(max(at, 0)+20, len(text))])
	}
}

func TestHostileTextIsInertInEveryExport(t *testing.T) {
	t.Parallel()
	server, list := hostileFleet(t)
	recording := filepath.Join(t.TempDir(), "hostile.llmtop")
	hook, alerts := webhook(t)
	recorder := start(t, llmtop(t, "record", "-o", recording, "-d", "200ms", "--no-local", "--alert", "running>=0", "--webhook", hook, list))
	recorder.await("an alert", func() bool { return strings.Contains(alerts.String(), "=Z(1)") })
	if err := recorder.cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	recorder.requireExit(0)
	wantInert(t, "record", recorder.stderr.String())
	wantInert(t, "the webhook", alerts.String())

	for _, args := range []string{
		"--once --no-local " + server, "fields " + server, "raw " + server,
		"replay -b SOURCE", "replay -b --group-by pool SOURCE", "replay --json --group-by model SOURCE", "replay --csv --columns name,model,pool SOURCE",
		"report SOURCE", "report --format json SOURCE", "report --format markdown SOURCE", "report --format html --against SOURCE SOURCE",
	} {
		p := run(t, 0, strings.Fields(strings.ReplaceAll(args, "SOURCE", recording))...)
		output := p.stdout.String()
		wantInert(t, args, output+p.stderr.String())
		if !strings.HasPrefix(args, "fields") {
			wantWords(t, output, "=Z")
		}
		switch {
		case strings.Contains(args, "html") && strings.Contains(output, "<script>"), strings.Contains(args, "markdown") && regexp.MustCompile(`<script|\]\(|[^\\]\|Z`).MatchString(output):
			t.Errorf("%s lets markup through:\n%s", args, output)
		case strings.Contains(args, "csv"):
			rows, err := csv.NewReader(strings.NewReader(output)).ReadAll()
			if err != nil || strings.Contains(fmt.Sprintf("%q", rows), `"=`) {
				t.Errorf("%s lets a formula through (%v):\n%s", args, err, output)
			}
		}
	}
}

func TestHostileTextIsInertOnEveryScreen(t *testing.T) {
	t.Parallel()
	server, list := hostileFleet(t)
	for _, target := range []string{server, list} {
		tm := startOnTerminal(t, llmtop(t, "-d", "200ms", "--no-local", "--alert", "running>=0", target), terminalOptions{})
		tm.resize(200, 55)
		tm.awaitScreen("=Z(1)")
		// Help opens and closes after each key, which shows that the view behind it has been drawn.
		for _, key := range []string{"2", "3", "4", "\r", "5", "6", "7", "G", "1", "b", "b", "b", "b"} {
			tm.press(key + "?")
			tm.awaitScreen("╭ Help")
			tm.press("?")
			tm.await("the view", func() bool { return !strings.Contains(tm.screen(), "╭ Help") })
		}
		written := tm.stdout.String()
		if found := regexp.MustCompile("\x1b]0;Z|\x1b\\[5i|[\u009b\u202e\u2066\u2028\x7f]").FindString(written); found != "" || !utf8.ValidString(written) {
			t.Errorf("the terminal was sent %q", found)
		}
	}
}
