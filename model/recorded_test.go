package model_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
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

// sumOf adds up the values of a page's lines that start with name and hold label.
func sumOf(page, name, label string) (sum float64) {
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, name+"{") && strings.Contains(line, label) {
			sum += number(strings.TrimSpace(line[strings.LastIndex(line, " "):]))
		}
	}
	return sum
}

// compareWithPages checks, for each page that follows a good one, the words that it and the page before give.
func compareWithPages(t *testing.T, name string, check func(r *rig, rise func(series, label string) float64, page string) error) {
	rec, r := openRecording(t, name), newRig(t, []string{"a"})
	r.question.Window, r.question.RateWindow = time.Millisecond, time.Millisecond
	before, checked := "", 0
	rec.play(r, func(page string) {
		rise := func(series, label string) float64 { return sumOf(page, series, label) - sumOf(before, series, label) }
		if before != "" && rise("vllm:generation_tokens_total", "") > 0 {
			if checked++; check(r, rise, page) != nil {
				t.Error(check(r, rise, page))
			}
		}
		before = page
	})
	if checked < 40 {
		t.Errorf("only %d pages were checked", checked)
	}
}

func TestRecordedSpeculation(t *testing.T) {
	compareWithPages(t, "vllm-0.10.2-ngram", func(r *rig, rise func(string, string) float64, _ string) error {
		const prefix = "vllm:spec_decode_num_"
		drafts, accepted := rise(prefix+"drafts_total", ""), rise(prefix+"accepted_tokens_total", "")
		if drafts == 0 {
			return r.expect("a", "spec_acceptance_ratio=null", "spec_drafts_per_second=0")
		}
		words := []string{
			fmt.Sprint("spec_acceptance_ratio=", accepted/rise(prefix+"draft_tokens_total", "")),
			fmt.Sprint("spec_accept_length=", 1+accepted/drafts),
			fmt.Sprint("spec_drafts_per_second=", drafts/r.snapshot().RateWindow.Seconds()),
		}
		for position := range 4 {
			words = append(words, fmt.Sprintf("spec_position_acceptance[%d]=%g", position, rise(prefix+"accepted_tokens_per_pos_total", fmt.Sprintf(`position="%d"`, position))/drafts))
		}
		return r.expect("a", words...)
	})
}

func TestRecordedParts(t *testing.T) {
	compareWithPages(t, "vllm-0.10.2-dp2", func(r *rig, rise func(string, string) float64, page string) (err error) {
		for subject, label := range map[string]string{"a": "", "a>engine=0": `engine="0"`, "a>engine=1": `engine="1"`} {
			err = errors.Join(err, r.expect(subject,
				fmt.Sprint("running=", sumOf(page, "vllm:num_requests_running", label)),
				fmt.Sprint("output_tokens_per_second=", rise("vllm:generation_tokens_total", label)/r.snapshot().RateWindow.Seconds()),
				fmt.Sprint("ttft.count=", rise("vllm:time_to_first_token_seconds_count", label))))
		}
		first, second := sumOf(page, "vllm:kv_cache_usage_perc", `engine="0"`), sumOf(page, "vllm:kv_cache_usage_perc", `engine="1"`)
		return errors.Join(err, r.expect("a", fmt.Sprint("kv_usage=", (first+second)/2), fmt.Sprint("kv_usage_max=", max(first, second))))
	})
}

func TestRecordedTotalsAreTheClientsThroughARestart(t *testing.T) {
	rec, r := openRecording(t, "vllm-0.10.2"), newRig(t, []string{"a"})
	rec.play(r, func(string) {})
	var in, out float64
	requests := rec.table("client.tsv")
	for _, row := range requests {
		in, out = in+number(row[3]), out+number(row[4])
	}
	r.question.From = r.store.Oldest()
	count := strconv.Itoa(len(requests))
	if err := r.expect("a", fmt.Sprint("input_tokens_per_second.total=", in), fmt.Sprint("output_tokens_per_second.total=", out), "requests_per_second.total="+count, "ttft.count="+count); err != nil {
		t.Error(err)
	}
}
