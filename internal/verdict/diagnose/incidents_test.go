package diagnose_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
)

// readTruth reads a header, and for a fault a row of from_ms, to_ms, instance and cause.
func readTruth(t *testing.T, path string) truth {
	words := strings.Fields(string(must(os.ReadFile(path))(t)))[4:]
	if len(words) == 0 {
		return truth{}
	}
	at := func(text string) time.Time { return time.UnixMilli(must(strconv.ParseInt(text, 10, 64))(t)) }
	return truth{from: at(words[0]), to: at(words[1]), instances: words[2:3], cause: words[3]}
}

func TestRecordedIncidentsOfVLLM(t *testing.T) {
	recordings := must(filepath.Glob("testdata/incidents/*.llmtop"))(t)
	if len(recordings) == 0 {
		t.Fatal("no recordings")
	}
	for _, path := range recordings {
		name := strings.TrimSuffix(path, ".llmtop")
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			source, e := must(record.Open(path, catalog()))(t), newExamination(diagnose.Options{})
			defer func() { _ = source.Close() }()
			from, to := source.Span()
			for sample := range source.Samples(from.Add(-time.Second), to, false) {
				e.Add(sample)
			}
			o := e.against(readTruth(t, name+".tsv"))
			if t.Log(o); o.missed || o.stuck || o.delay > 20*time.Second || o.lingers > 35*time.Second || len(o.falseAlarms) > 0 {
				t.Error("want the right cause alone, found within 20 s and cleared within 35 s")
			}
		})
	}
}
