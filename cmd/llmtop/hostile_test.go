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

var (
	meaningfulLabels = []string{"le", "quantile", "mode", "gpu", "method", "handler"}
	markdownMarkup   = regexp.MustCompile(`<script|\]\(|[^\\]\|Z`)
	hostileControls  = regexp.MustCompile("\x1b]0;Z|\x1b\\[5i|[\u009b\u202e\u2066\u2028\x7f]")
)

// poisoned puts the hostile text into a server's labels, but for those that give a series its meaning, and adds a series made of it.
func poisoned(endpoint sim.Endpoint) http.HandlerFunc {
	escaped := strings.ReplaceAll(hostile, "\n", `\n`)
	// A replacer tries its pairs in order, so the first ones protect their labels from the last.
	var pairs []string
	for _, name := range meaningfulLabels {
		pairs = append(pairs, "{"+name+`="`, "{"+name+`="`, ","+name+`="`, ","+name+`="`)
	}
	poison := strings.NewReplacer(append(pairs, `="`, `="`+escaped)...)
	handler := endpoint.Handler(time.Now)
	return func(w http.ResponseWriter, r *http.Request) {
		page := httptest.NewRecorder()
		handler.ServeHTTP(page, r)
		w.WriteHeader(page.Code)
		_, _ = fmt.Fprintf(w, "# HELP \"%[1]s\" %[1]s\n# TYPE \"%[1]s\" \"%[1]s\"\n{\"%[1]s\",\"%[1]s\"=\"%[1]s\"} 1\n", escaped)
		_, _ = poison.WriteString(w, page.Body.String())
	}
}

// hostileFleet lists a vLLM with two engines, its machine's exporters and a server that refuses. The list's own labels are hostile too.
func hostileFleet(t *testing.T) (server, list string) {
	fleet := sim.NewFleet(sim.Options{Instances: 7, Start: time.Now()})[6:]
	urls := []string{serve(t, poisoned(fleet[0])), serve(t, answer(http.StatusInternalServerError, hostile))}
	for _, exporter := range sim.NewExporters(fleet) {
		urls = append(urls, serve(t, poisoned(exporter)))
	}
	type group struct {
		Targets []string          `json:"targets"`
		Labels  map[string]string `json:"labels"`
	}
	text, err := json.Marshal([]group{{Targets: urls, Labels: map[string]string{"pool": hostile, hostile: "a"}}})
	must(t, err)
	// YAML, which reads the list, takes these two only as escapes.
	escape := strings.NewReplacer("\x7f", `\u007f`, "\u009b", `\u009b`).Replace
	return urls[0], "@" + writeFile(t, "list", escape(string(text)))
}

func wantInert(t *testing.T, what, text string) {
	t.Helper()
	at := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })
	at = max(at, strings.Index(text, "\nZ"))
	if at >= 0 || !utf8.ValidString(text) {
		t.Errorf("%s lets a terminal's commands through: %q", what, text[max(at-80, 0):min(max(at, 0)+20, len(text))])
	}
}

func TestHostileTextIsInertInEveryExport(t *testing.T) {
	t.Parallel()
	server, list := hostileFleet(t)
	recording := filepath.Join(t.TempDir(), "hostile.llmtop")
	hook, alerts := webhook(t)
	flags := []string{"record", "-o", recording, "-d", "1s", "--no-local", "--alert", "running>=0", "--webhook", hook}
	recorder := start(t, llmtop(t, append(flags, list)...))
	recorder.await("an alert", func() bool { return strings.Contains(alerts.String(), "=Z(1)") })
	recorder.signal(os.Interrupt)
	recorder.requireExit(0)
	wantInert(t, "record", recorder.stderr.String())
	wantInert(t, "the webhook", alerts.String())

	table := runOnce(t, "--no-local", server)
	wantInert(t, "the table", table.output())
	wantWords(t, table.stdout.String(), "=Z")

	fill := strings.NewReplacer("SOURCE", recording, "SERVER", server).Replace
	for _, args := range []string{
		"fields SERVER",
		"raw SERVER",
		"replay -b SOURCE",
		"replay -b --group-by pool SOURCE",
		"replay --json --group-by model SOURCE",
		"replay --csv --columns name,model,pool SOURCE",
		"report SOURCE",
		"report --format json SOURCE",
		"report --format markdown SOURCE",
		"report --format html --against SOURCE SOURCE",
	} {
		p := run(t, 0, strings.Fields(fill(args))...)
		output := p.stdout.String()
		wantInert(t, args, p.output())
		if !strings.HasPrefix(args, "fields") {
			wantWords(t, output, "=Z")
		}
		if hasLiveMarkup(args, output) {
			t.Errorf("%s lets markup or a formula through:\n%s", args, output)
		}
	}
}

// hasLiveMarkup reports whether a browser, a Markdown viewer or a spreadsheet would act on some of the hostile text.
func hasLiveMarkup(args, output string) bool {
	switch {
	case strings.Contains(args, "html"):
		return strings.Contains(output, "<script>")
	case strings.Contains(args, "markdown"):
		return markdownMarkup.MatchString(output)
	case strings.Contains(args, "csv"):
		rows, err := csv.NewReader(strings.NewReader(output)).ReadAll()
		return err != nil || strings.Contains(fmt.Sprintf("%q", rows), `"=`)
	}
	return false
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
		tm.press("\x03")
		tm.requireCleanExit() // or the output could end in the middle of a character
		written := tm.stdout.String()
		if found := hostileControls.FindString(written); found != "" || !utf8.ValidString(written) {
			t.Errorf("the terminal was sent %q", found)
		}
	}
}
