package main

import (
	"path/filepath"
	"testing"
)

func inRepository(t *testing.T, path string) string {
	path, err := filepath.Abs(filepath.Join("../..", path))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// The file is of format version 1, and the figures are those that its client counted.
func TestTheExampleRecordingOpensWhole(t *testing.T) {
	t.Parallel()
	type totals struct {
		Requests, Restarts float64
		In                 float64 `json:"input_tokens"`
		Out                float64 `json:"output_tokens"`
	}
	p := run(t, 0, "report", "--json", inRepository(t, "examples/overload.llmtop"))
	got := decode[struct {
		Fleet    totals
		Problems []string
	}](p, p.stdout.lines()[0])
	if want := (totals{98, 1, 15168, 12215}); got.Fleet != want || len(got.Problems) > 0 {
		t.Errorf("got %v, want %v", got, want)
	}
}
