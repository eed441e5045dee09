package model_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// recording is a real server's pages, one a second, with the log of the client that loaded it.
type recording map[string]string

func openRecording(t *testing.T, name string) recording {
	t.Helper()
	file, err := os.Open("testdata/recorded/" + name + ".tar.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	files := recording{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		text, readErr := io.ReadAll(archive)
		if err = errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		files[path.Base(header.Name)] = string(text)
	}
}

func (rec recording) table(name string) (rows [][]string) {
	for _, line := range strings.Split(strings.TrimSpace(rec[name]), "\n")[1:] {
		rows = append(rows, strings.Split(line, "\t"))
	}
	return rows
}

// play scrapes each page at its time, and calls each after it.
func (rec recording) play(r *rig, each func(page string)) {
	for _, row := range rec.table("index.tsv") {
		if status, err := strconv.Atoi(row[2]); err != nil {
			r.refuse("a")
		} else {
			r.serve("a", status, func() string { return rec[row[0]] })
		}
		r.scrapeAt(time.UnixMilli(int64(number(row[1]))))
		each(rec[row[0]])
	}
}

func TestRecordedThroughputAgreesWithTheClient(t *testing.T) {
	// llama.cpp was recorded without its slots, so its figure is the estimate from engine steps.
	for name, limit := range map[string]float64{"vllm-0.10.2": 0.04, "vllm-0.10.2-ngram": 0.04, "vllm-0.10.2-dp2": 0.04, "llama.cpp-b9222": 0.1} {
		t.Run(name, func(t *testing.T) {
			rec, r := openRecording(t, name), newRig(t, []string{"a"})
			chunks, rate := rec.table("chunks.tsv"), r.catalog.MustColumn("output_tokens_per_second")
			var misses []float64
			rec.play(r, func(string) {
				snap := r.snapshot()
				in := snap.Instances[0]
				if in.Value(rate).Status != model.Known {
					return
				}
				received := 0.0
				for _, chunk := range chunks {
					if at := time.UnixMilli(int64(number(chunk[0]))); at.After(in.Sampled.Add(-snap.RateWindow)) && !at.After(in.Sampled) {
						received += number(chunk[2])
					}
				}
				if received > 0 {
					misses = append(misses, math.Abs(in.Value(rate).Number*snap.RateWindow.Seconds()/received-1))
				}
			})
			slices.Sort(misses)
			if len(misses) < 40 {
				t.Fatalf("only %d frames had a rate", len(misses))
			}
			median := misses[len(misses)/2]
			t.Logf("over %d frames the error's median is %.2f%% and its p90 %.2f%%", len(misses), 100*median, 100*misses[len(misses)*9/10])
			if median > limit {
				t.Errorf("that is over %.0f%%", 100*limit)
			}
			if err := r.expect("a", "restarts=1", "state=up"); err != nil {
				t.Error(err)
			}
		})
	}
}
