package discover

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/llmtop/llmtop/model"
)

func inUTF16(text string, order binary.AppendByteOrder) (content []byte) {
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		content = order.AppendUint16(content, unit)
	}
	return content
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	for form, text := range map[string]string{
		"lines":     "# prod\n\n  [::1]:1\t\nw[1-2]=g[1-2]:2 # two\n[::1]:1",
		"JSON":      "[\n\t{\n\t\t\"targets\":[\"[::1]:1\",\"g1:2\"]\n\t},\n\t{\"targets\": [\"g2:2\"], \"labels\": null}\n]\n",
		"one group": `{"targets": ["[::1]:1", "g[1-2]:2"]}`,
		"YAML":      "# prod\n---\n- targets: ['[::1]:1']\n  labels: &l {a: 1}\n- labels: {<<: *l}\n  targets:\n    - g1:2\n---\n- g2:2\n",
	} {
		for saved, content := range map[string][]byte{
			"plain":        []byte(text),
			"BOM and CRLF": []byte("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")),
			"CR":           []byte(strings.ReplaceAll(text, "\n", "\r")),
			"UTF-16LE":     inUTF16(text, binary.LittleEndian),
			"UTF-16BE":     inUTF16(text, binary.BigEndian),
		} {
			t.Run(form+"/"+saved, func(t *testing.T) {
				targets, err := parseList("f", content)
				must(t, err)
				wantURLs(t, targets, "[::1]:1", "g1:2", "g2:2")
			})
		}
	}
}

func TestFileSDLabels(t *testing.T) {
	targets, err := parseList("f", []byte(`
- targets: [a:1, b]
  labels: {pool: x, rack: 07, none: "", __scheme__: https, __metrics_path__: /v1/metrics, __param_model: m/7b}
- targets: [c:1, 8000]`))
	must(t, err)
	wantURLs(t, targets, "https://a:1/v1/metrics?model=m%2F7b", "https://b/v1/metrics?model=m%2F7b", "c:1", "localhost:8000")
	if got := targets[1].About().Labels; got != model.NewLabels(map[string]string{"pool": "x", "rack": "07"}) {
		t.Errorf("labels are %v", got)
	}
	if got := targets[2].About().Labels; got != model.NewLabels(nil) {
		t.Errorf("labels reach the next group: %v", got)
	}
}

func TestFileSDTakesAnyValidJSON(t *testing.T) {
	const escaped = `[{"targets": ["a:1"], "labels": {"team": "ml \ud83d\ude80", "__metrics_path__": "\/p\/a\/metrics"}}]`
	targets, err := parseList("f", []byte("\t"+escaped))
	must(t, err)
	wantURLs(t, targets, "a:1/p/a")
	if got := targets[0].About().Labels.Get("team"); got != "ml 🚀" {
		t.Errorf("the team is %q", got)
	}
	targets, err = parseList("f", []byte("null\n"))
	must(t, err)
	wantURLs(t, targets)
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, words := range map[string]string{
		"a:1\n\nu:hunter2@b:99999":               `f:3: target "b:99999"`,
		"a:1\nb[2-1]:1":                          "f:2: range",
		"n=a:1\nb:1\nn=c:1\nd:1":                 "f:3: two targets are named",
		"a[1-15000]:1\nb[1-15000]:1":             "f:2: it makes more targets than the limit of 20,000",
		"a:1\n-":                                 "f:2: it names a file",
		"- labels: {}\n  target: [a:1]":          "f:2: a group has only",
		"- targets: []\n- labels: hunter2":       "f:2: this is not a group",
		"- targets:\n  - a:1\n  - a: 1":          "f:3: this target is not text",
		"[{\"targets\": [\n\"a:1\",\n\"b:0\"]}]": "f:3: target",
		"[{\"targets\": [\n\"a:1\",\n\"b:":       "f:3: found unexpected end",
	} {
		_, err := parseList("f", []byte(text))
		wantError(t, err, words)
	}
}

func TestUnreadableFilesAreRefused(t *testing.T) {
	folder := t.TempDir()
	huge := filepath.Join(folder, "huge")
	must(t, os.WriteFile(huge, make([]byte, mostFileBytes+1), 0o600))
	for path, words := range map[string]string{"": "names no file", folder: "name a file", huge: "16 MiB", huge + "2": "does not exist"} {
		_, err := File(path)
		wantError(t, err, words)
	}
}

func TestFileIsFollowed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fleet")
	write := func(text string) {
		must(t, os.WriteFile(path+".new", []byte(text), 0o600))
		must(t, os.Rename(path+".new", path))
	}
	write("")
	f, err := openList(path)
	must(t, err)
	expect := func(looks int, words string, urls ...string) {
		t.Helper()
		for range looks - 1 {
			_, _ = f.look(t.Context())
		}
		targets, err := f.look(t.Context())
		wantURLs(t, targets, urls...)
		if words == "" {
			must(t, err)
		} else {
			wantError(t, err, words)
		}
	}
	expect(1, "lists no targets")
	write("a:1\nb:8000")
	expect(2, "", "a:1", "b:8000")
	write("a:1\nb:80") // caught in the middle
	expect(1, "", "a:1", "b:8000")
	write("")
	expect(2, "half-written", "a:1", "b:8000")
	write("a:1\nb")
	expect(3, "fleet:2:", "a:1", "b:8000")
	write("c:1")
	expect(2, "", "c:1")
	must(t, os.Remove(path))
	expect(1, "does not exist", "c:1")
	write("c:1")
	expect(1, "", "c:1")
	write("[]")
	expect(2, "lists no targets")
}
