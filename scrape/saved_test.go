package scrape

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/llmtop/llmtop/model"
)

func saved(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "page")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func zipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestSavedPagesAsPeopleSaveThem(t *testing.T) {
	const page = "vllm:num_requests_running{model_name=\"模型🙂\"} 3\nvllm:generation_tokens_total 123456\n"
	const header = "HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\ncontent-length: 99\r\n\r\n"
	crlf := strings.ReplaceAll(page, "\n", "\r\n")
	for name, content := range map[string]string{
		"plain":              page,
		"no last newline":    strings.TrimSpace(page),
		"CRLF":               crlf,
		"CR":                 strings.ReplaceAll(page, "\n", "\r"),
		"BOM":                "\ufeff" + page,
		"PowerShell":         inUTF16("\ufeff"+crlf, binary.LittleEndian),
		"UTF-16BE":           inUTF16("\ufeff"+page, binary.BigEndian),
		"gzip":               zipped(page),
		"a JSON string":      strconv.Quote(page),
		"curl -i":            header + page,
		"curl -iL, HTTP/2":   "HTTP/2 307 \nlocation: /metrics/\n\nHTTP/2 200 \nserver: x\n\n" + page,
		"curl -i of gzip":    header + zipped(page),
		"all of them in one": zipped(inUTF16("\ufeff"+header+crlf, binary.LittleEndian)),
	} {
		sample := scrapeOnce(t, testPool(t, Options{}, saved(t, content)))
		isWhole := sample.Skipped == 0 && slices.Equal(sample.Values, []float64{3, 123456})
		if !sample.Saved || !isWhole || sample.Layout.Series()[0].Labels[0].Value != "模型🙂" {
			t.Errorf("%s: %+v", name, sample)
		}
	}
}

func TestSavedPagesThatAreOfNoUse(t *testing.T) {
	whole := zipped(goodPage)
	for content, want := range map[string]string{
		"HTTP/1.1 401 Unauthorized\r\n\r\n{}":        "the file holds the answer HTTP 401",
		whole[:len(whole)-9]:                         "damaged or cut short",
		zipped(strings.Repeat("#", mostPageBytes+1)): "64 MiB",
		`<?xml version="1.0"?><a/>`:                  "the file is XML",
		"<html></html>":                              "HTML",
		inUTF16(goodPage, binary.LittleEndian):       "save the page as UTF-8",
	} {
		sample := scrapeOnce(t, testPool(t, Options{}, saved(t, content)))
		if sample.State == model.Up || !strings.Contains(sample.Cause, want) {
			t.Errorf("%s: %s; want %s", sample.State, sample.Cause, want)
		}
	}
}

func TestAFileThatLooksLikeAHostIsAHostUnlessWrittenAsAPath(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"8000", "notes"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for text, want := range map[string]bool{"8000": false, "./8000": true, "notes": true, "old=notes": true, "-": true} {
		if targets, err := ParseTargets([]string{text}); err != nil || targets[0].Saved() != want {
			t.Errorf("%s gives %+v, %v", text, targets, err)
		}
	}
	if _, err := ParseTargets([]string{"missing.prom"}); err == nil || !strings.Contains(err.Error(), "no such file") {
		t.Errorf("a missing file gives %v", err)
	}
}

func writeRaw(t *testing.T, target string) string {
	t.Helper()
	var out bytes.Buffer
	if _, err := testPool(t, Options{}, target).WriteRaw(t.Context(), &out); err != nil || !json.Valid(out.Bytes()) {
		t.Fatalf("%v: %s", err, out.Bytes())
	}
	return strings.TrimSpace(out.String())
}

func TestRawIsProm2JSONsFormOfAnyPage(t *testing.T) {
	const want = `[{"name":"a_total","help":"Some \"a\".","type":"COUNTER","metrics":[{"labels":{"x":"\u009b"},"value":"2"}]},` +
		`{"name":"h","help":"","type":"HISTOGRAM","metrics":[{"buckets":{"+Inf":"3","0.5":"1"},"count":"3","sum":"4.5"}]}]`
	const histogram = "# TYPE h histogram\nh_bucket{le=\"0.5\"} 1\nh_bucket{le=\"+Inf\"} 3\nh_sum 4.5\nh_count 3\n"
	const series = "a_total{x=\"\u009b\"} 2"
	for name, page := range map[string]string{
		"clean":       "# HELP a_total Some \"a\".\n# TYPE a_total counter\n" + series + "\n" + histogram,
		"OpenMetrics": histogram + "# TYPE a counter\n# UNIT a things\n# HELP a Some \\\"a\\\".\n" + series + " 1.5 # {id=\"1\"} 1\n# EOF\n",
		"untidy": "# HELP a_total Some \"a\".\r\n# TYPE a_total counter\r\nbad{\n# TYPE a_total counter\n" +
			series + "\r\n" + histogram + "h_sum 4.5",
		"its own": want,
	} {
		if got := writeRaw(t, saved(t, page)); got != want {
			t.Errorf("%s:\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestRawAddsNothingToAPage(t *testing.T) {
	url := serve(t, routes{
		"/props": text(`{"model_alias": "x"}`), "/slots": text(`[{"id": 0}]`), "/metrics": text("llamacpp:requests_processing 1\n"),
	})
	if got := writeRaw(t, url); strings.Count(got, `"name"`) != 1 {
		t.Error(got)
	}
}
