package scrape

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	prom "github.com/prometheus/common/model"

	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/model"
)

// simulatedPages returns the pages of simulated servers, some seconds after they started. The first two are vLLM's.
func simulatedPages(age time.Duration) (pages [][]byte) {
	start := time.Unix(1_800_000_000, 0)
	for _, server := range sim.NewFleet(sim.Options{Instances: 12, Seed: 1, Start: start}) {
		recorder := httptest.NewRecorder()
		server.Handler(func() time.Time { return start.Add(age) }).ServeHTTP(recorder, httptest.NewRequest("GET", "/metrics", nil))
		pages = append(pages, recorder.Body.Bytes())
	}
	return pages
}

func describe(name string, labels map[string]string, value float64) string {
	for _, bound := range []string{"le", "quantile"} {
		if number, err := strconv.ParseFloat(labels[bound], 64); err == nil {
			labels[bound] = fmt.Sprint(number)
		}
	}
	return fmt.Sprintf("%q%q %v", name, labels, value)
}

func scanned(s *scanner) (lines []string) {
	for i, series := range s.template.layout.Series() {
		labels := map[string]string{}
		for _, l := range series.Labels {
			labels[l.Name] = l.Value
		}
		lines = append(lines, describe(series.Name, labels, s.values[i]))
	}
	return lines
}

// byExpfmt returns the lines that expfmt finds, and those that it makes up for a histogram that lacks them.
func byExpfmt(page []byte) (lines, madeUp map[string]bool, err error) {
	parser := expfmt.NewTextParser(prom.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(page))
	if err != nil {
		return nil, nil, err
	}
	samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
	lines = map[string]bool{}
	madeUp = map[string]bool{}
	for _, sample := range samples {
		labels := map[string]string{}
		for name, value := range sample.Metric {
			labels[string(name)] = string(value)
		}
		name := labels["__name__"]
		delete(labels, "__name__")
		line := describe(name, labels, float64(sample.Value))
		lines[line] = true
		partOfFamily := families[name] == nil // such as a histogram's _bucket or _sum
		madeUp[line] = partOfFamily && (labels["le"] == "+Inf" || sample.Value == 0)
	}
	return lines, madeUp, err
}

func checkAgainstExpfmt(t *testing.T, page []byte) (accepted bool) {
	t.Helper()
	want, madeUp, err := byExpfmt(page)
	if err != nil {
		return false
	}
	var s scanner
	for _, pass := range []string{"first", "second"} {
		if err := s.scan(page); err != nil || s.template.skipped > 0 {
			t.Fatalf("%s pass: %v, %d lines skipped", pass, err, s.template.skipped)
		}
		got := scanned(&s)
		for _, line := range got {
			if !want[line] {
				t.Errorf("%s pass: expfmt has no %s", pass, line)
			}
		}
		for line := range want {
			if !madeUp[line] && !slices.Contains(got, line) {
				t.Errorf("%s pass: only expfmt has %s", pass, line)
			}
		}
	}
	return true
}

const oddPage = `# HELP a Text with "quotes" and \\.
# TYPE a counter
a{x="1",} 1
  a { x = "2" , y="\\ \" \n}" }	8.128902e+06 1700000000000

b NaN
c{} -Inf
d{le="1e+06"}-1
{"e.dotted","label.dotted"="ü"} 0.000001
f:g 12345678901234567890
`

func TestScannerAgreesWithExpfmt(t *testing.T) {
	for i, page := range append(simulatedPages(time.Minute), []byte(oddPage)) {
		if !checkAgainstExpfmt(t, page) {
			t.Errorf("expfmt refuses page %d", i)
		}
	}
}

func TestScannerAgreesWithExpfmtOnCaptures(t *testing.T) {
	folder := os.Getenv("LLMTOP_CAPTURES")
	if folder == "" {
		t.Skip("LLMTOP_CAPTURES names no folder of captured pages")
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*", "*.prom"))
	accepted := 0
	for _, file := range files {
		page, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(file), func(t *testing.T) {
			if checkAgainstExpfmt(t, append(page, '\n')) {
				accepted++
			}
		})
	}
	t.Logf("expfmt accepts %d of %d pages", accepted, len(files))
	if accepted == 0 {
		t.Error("nothing was compared")
	}
}

// FuzzScanner checks that what was read before never changes what a page says.
func FuzzScanner(f *testing.F) {
	f.Add([]byte(oddPage), []byte(strings.ReplaceAll(oddPage, "1", "7")))
	f.Add([]byte("a 1\r\nb{ 2\nc 3"), []byte("a x\r\nb{ 2\nc 3 4"))
	f.Add([]byte("noise"), []byte{})
	f.Fuzz(func(t *testing.T, before, page []byte) {
		var used, fresh scanner
		if err := errors.Join(used.scan(before), used.scan(page), fresh.scan(page)); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(scanned(&used), scanned(&fresh)) || used.template.skipped != fresh.template.skipped {
			t.Errorf("after another page: %q; alone: %q", scanned(&used), scanned(&fresh))
		}
	})
}

func TestBadLinesAreSkippedAndCounted(t *testing.T) {
	var s scanner
	const badLines = "b{x=\"open 2\nc one\n\x00\xff\nd{x=\"1\",x=\"2\"} 3\ne 1_000\n"
	page := "# TYPE a gauge\r\n# TYPE a gauge\r\na 1\r\n" + badLines + "f 4 # {id=\"7\"} 1\ng 5"
	if err := s.scan([]byte(page)); err != nil {
		t.Fatal(err)
	}
	want := []string{`"a"map[] 1`, `"f"map[] 4`, `"g"map[] 5`}
	if got := scanned(&s); !slices.Equal(got, want) || s.template.skipped != 5 {
		t.Errorf("read %q and skipped %d", got, s.template.skipped)
	}
	if got := s.template.layout.Series()[0].Type; got != "gauge" {
		t.Errorf("a is a %q", got)
	}
}

func TestTargetsShareALayout(t *testing.T) {
	layouts := map[*model.Layout]bool{}
	var scanners [3]scanner
	for i := range scanners {
		if err := scanners[i].scan(fmt.Appendf(nil, "shared{a=\"b\"} %d\n", i*1000)); err != nil {
			t.Fatal(err)
		}
		layouts[scanners[i].template.layout] = true
	}
	if len(layouts) != 1 || scanners[2].values[0] != 2000 || scanners[1].values[0] != 1000 {
		t.Errorf("%d layouts, values %v and %v", len(layouts), scanners[1].values, scanners[2].values)
	}
}

// BenchmarkParse reads two successive pages of a busy simulated vLLM in turn.
func BenchmarkParse(b *testing.B) {
	pages := [2][]byte{simulatedPages(time.Hour)[1], simulatedPages(time.Hour + time.Second)[1]}
	run := func(name string, parse func([]byte) error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(pages[0])))
			b.ReportAllocs()
			err := parse(pages[1])
			for i := 0; b.Loop() && err == nil; i++ {
				err = parse(pages[i%2])
			}
			b.ReportMetric(float64(len(pages[0])), "B/page")
			if err != nil {
				b.Fatal(err)
			}
		})
	}
	run("scanner", new(scanner).scan)
	run("expfmt", func(page []byte) error {
		parser := expfmt.NewTextParser(prom.UTF8Validation)
		_, err := parser.TextToMetricFamilies(bytes.NewReader(page))
		return err
	})
}
