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
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(archive)
		if err != nil {
			t.Fatal(err)
		}
		files[path.Base(header.Name)] = string(text)
	}
}

// table gives the rows of a TSV file, each by the names in its header.
func (rec recording) table(name string) (rows []map[string]string) {
	lines := strings.Split(strings.TrimSpace(rec[name]), "\n")
	header := strings.Split(lines[0], "\t")
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, cell := range strings.Split(line, "\t") {
			row[header[i]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}

func unixMilli(text string) time.Time { return time.UnixMilli(int64(number(text))) }

// play scrapes each page at its time, and calls each after it.
func (rec recording) play(r *rig, each func(page string)) {
	for _, row := range rec.table("index.tsv") {
		page := rec[row["file"]]
		if status, err := strconv.Atoi(row["status"]); err != nil {
			r.refuse("a")
		} else {
			r.serve("a", status, func() string { return page })
		}
		r.scrapeAt(unixMilli(row["unix_ms"]))
		each(page)
	}
}

// chunk is a piece of a stream, as the client received it.
type chunk struct {
	at     time.Time
	tokens float64
}

func (rec recording) chunks() (chunks []chunk) {
	for _, row := range rec.table("chunks.tsv") {
		chunks = append(chunks, chunk{at: unixMilli(row["unix_ms"]), tokens: number(row["tokens"])})
	}
	return chunks
}

func tokensBetween(chunks []chunk, after, until time.Time) (tokens float64) {
	for _, c := range chunks {
		if c.at.After(after) && !c.at.After(until) {
			tokens += c.tokens
		}
	}
	return tokens
}

func TestRecordedThroughputAgreesWithTheClient(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]float64{
		"vllm-0.10.2":       0.04,
		"vllm-0.10.2-ngram": 0.04,
		"vllm-0.10.2-dp2":   0.04,
		"llama.cpp-b9222":   0.1, // recorded without its slots, so its figure is the estimate from engine steps
	} {
		t.Run(name, func(t *testing.T) {
			rec := openRecording(t, name)
			r := newRig(t, []string{"a"})
			chunks := rec.chunks()
			rate := r.catalog.MustColumn("output_tokens_per_second")
			var misses []float64
			rec.play(r, func(string) {
				snap := r.snapshot()
				in := snap.Instances[0]
				if in.Value(rate).Status != model.Known {
					return
				}
				received := tokensBetween(chunks, in.Sampled.Add(-snap.RateWindow), in.Sampled)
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
			r.want("a restarts=1 state=up")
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

// pagePair is a good page and the one before it.
type pagePair struct{ before, after string }

func (p pagePair) increase(series, label string) float64 {
	return sumOf(p.after, series, label) - sumOf(p.before, series, label)
}

// compareWithPages calls check at each scrape that gained tokens, with windows that hold that scrape alone.
func compareWithPages(t *testing.T, name string, check func(*rig, pagePair)) {
	r := newRig(t, []string{"a"})
	r.question.Window, r.question.RateWindow = time.Millisecond, time.Millisecond
	var pair pagePair
	checked := 0
	openRecording(t, name).play(r, func(page string) {
		pair = pagePair{before: pair.after, after: page}
		if pair.before != "" && pair.increase("vllm:generation_tokens_total", "") > 0 {
			checked++
			check(r, pair)
		}
	})
	if checked < 40 {
		t.Errorf("only %d pages were checked", checked)
	}
}

func TestRecordedSpeculation(t *testing.T) {
	t.Parallel()
	compareWithPages(t, "vllm-0.10.2-ngram", func(r *rig, pages pagePair) {
		const prefix = "vllm:spec_decode_num_"
		drafts := pages.increase(prefix+"drafts_total", "")
		if drafts == 0 {
			r.want("a spec_acceptance_ratio=null spec_drafts_per_second=0")
			return
		}
		accepted := pages.increase(prefix+"accepted_tokens_total", "")
		r.want(
			fmt.Sprint("a spec_acceptance_ratio=", accepted/pages.increase(prefix+"draft_tokens_total", "")),
			fmt.Sprint("a spec_accept_length=", 1+accepted/drafts),
			fmt.Sprint("a spec_drafts_per_second=", drafts/r.snapshot().RateWindow.Seconds()),
		)
		for position := range 4 {
			acceptedThere := pages.increase(prefix+"accepted_tokens_per_pos_total", fmt.Sprintf(`position="%d"`, position))
			r.want(fmt.Sprintf("a spec_position_acceptance[%d]=%g", position, acceptedThere/drafts))
		}
	})
}

func TestRecordedParts(t *testing.T) {
	t.Parallel()
	compareWithPages(t, "vllm-0.10.2-dp2", func(r *rig, pages pagePair) {
		seconds := r.snapshot().RateWindow.Seconds()
		for subject, label := range map[string]string{"a": "", "a>engine=0": `engine="0"`, "a>engine=1": `engine="1"`} {
			running := sumOf(pages.after, "vllm:num_requests_running", label)
			rate := pages.increase("vllm:generation_tokens_total", label) / seconds
			firstTokens := pages.increase(ttftSeries+"_count", label)
			r.want(fmt.Sprintf("%s running=%g output_tokens_per_second=%g ttft.count=%g", subject, running, rate, firstTokens))
		}
		kv0 := sumOf(pages.after, "vllm:kv_cache_usage_perc", `engine="0"`)
		kv1 := sumOf(pages.after, "vllm:kv_cache_usage_perc", `engine="1"`)
		r.want(fmt.Sprintf("a kv_usage=%g kv_usage_max=%g", (kv0+kv1)/2, max(kv0, kv1)))
	})
}

func TestRecordedTotalsAreTheClientsThroughARestart(t *testing.T) {
	t.Parallel()
	rec := openRecording(t, "vllm-0.10.2")
	r := newRig(t, []string{"a"})
	rec.play(r, func(string) {})
	var in, out float64
	requests := rec.table("client.tsv")
	for _, row := range requests {
		in += number(row["prompt_tokens"])
		out += number(row["output_tokens"])
	}
	r.question.From = r.store.Oldest()
	r.want(
		fmt.Sprintf("a input_tokens_per_second.total=%g output_tokens_per_second.total=%g", in, out),
		fmt.Sprintf("a requests_per_second.total=%d ttft.count=%[1]d", len(requests)),
	)
}
