package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func folderOf(t *testing.T, files map[string]string) string {
	folder := filepath.Join(t.TempDir(), "pages")
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		// The size of a page stands for its age here.
		if err := os.Chtimes(path, time.Time{}, second(10*len(text))); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func page(tokens int) string { return fmt.Sprintln("vllm:generation_tokens_total", tokens) }

func TestSavedPagesTakeTheirTimesFromTheIndexTheirNamesOrTheFiles(t *testing.T) {
	catalog := builtinCatalog(t)
	for want, files := range map[string]map[string]string{
		"pages up 25": {
			"index.tsv": "\ufefffile\tunix_ms\tstatus\r\n1.prom\t1800000000000\t200\r\n2.prom\t1800000001000\terror: refused\r\n3.prom\t1800000002000\t503\r\n4.prom\t1800000004000\t200\r\n",
			"1.prom":    page(0), "3.prom": "Loading", "4.prom": page(100), "stray.prom": page(7),
		},
		"pages up 50":       {"m-1800000000.txt": page(0), "m-1800000002000.txt": page(100), "notes.md": "# Notes\nfree 1\n", "client.tsv": "a\t1\n"},
		"pages up 9":        {"b": page(10), "a": page(100)},
		"r0 up 100 r1 up 1": {"r1/1800000000.prom": page(0), "r1/1800000001.prom": page(1), "r0/1800000000.5.prom": page(0), "r0/1800000001.prom": page(50), "truth.tsv": "x"},
	} {
		p := open(t, folderOf(t, files), catalog)
		_, end := p.Span()
		var got []string
		for _, in := range p.Snapshot(model.Question{At: end}).Instances {
			got = append(got, fmt.Sprint(in.ID, " ", in.State, " ", in.Value(catalog.MustColumn("output_tokens_per_second")).Number))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFolderThatIsOfNoUseSaysWhy(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"no recording and no saved page": {"notes.md": "hello"},
		"index.tsv:2: expected a file":   {"index.tsv": "file\tunix_ms\tstatus\n1.prom\t03:00\t200\n"},
		"index.tsv:1: expected a file":   {"index.tsv": "../elsewhere\t1800000000000\t200\n"},
	} {
		if _, err := Open(t.Context(), folderOf(t, files), builtinCatalog(t), 1<<20); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRanges(t *testing.T) {
	zone := time.FixedZone("CET", 3600)
	last := time.Date(2026, 12, 25, 3, 5, 0, 0, zone)
	for given, want := range map[string]string{
		"|":                                 "22 03:05 25 03:05",
		"03:00|":                            "25 03:00 25 03:05",
		"03:00|03:10":                       "25 03:00 25 03:05",
		"23:00|01:00":                       "24 23:00 25 01:00",
		"-15m|5m":                           "25 02:50 25 03:00",
		"2d|1d12h":                          "23 03:05 23 15:05",
		"30d|2026-12-24 03:00":              "22 03:05 24 03:00",
		"2026-12-24T02:00:00Z|2026-12-25":   "24 03:00 25 00:00",
		"noon|":                             `--from: "noon" is not a time`,
		"2026-12-26|":                       "outside the recording, which runs from 2026-12-22 03:05:00 CET",
		"2026-12-24 05:00|2026-12-24 04:00": "is after --to",
	} {
		fromText, toText, _ := strings.Cut(given, "|")
		from, to, err := ParseRange(fromText, toText, last.AddDate(0, 0, -3), last)
		got := from.In(zone).Format("02 15:04 ") + to.In(zone).Format("02 15:04")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", given, got, want)
		}
	}
}
