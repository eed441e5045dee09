package record

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

var (
	epoch   = time.Unix(1_800_000_000, 0) // on the hour
	forever = epoch.AddDate(100, 0, 0)
	catalog = sync.OnceValue(func() *model.Catalog {
		c, err := model.NewCatalog()
		if err != nil {
			panic(err)
		}
		return c
	})
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t testing.TB, samples []model.Sample) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "test.llmtop")
	check(t, WriteFile(name, catalog(), slices.Values(samples)))
	return name
}

func mustOpen(t testing.TB, name string) *Source {
	t.Helper()
	source, err := Open(name, catalog())
	check(t, err)
	t.Cleanup(func() { check(t, source.Close()) })
	return source
}

func collect(samples iter.Seq[model.Sample]) (all []model.Sample) {
	for s := range samples {
		all = append(all, Clone(s))
	}
	return all
}

func readAll(source *Source, thinned bool) []model.Sample {
	return collect(source.Samples(time.Time{}, forever, thinned))
}

func sameBits(a, b []float64) bool {
	return (a == nil) == (b == nil) && slices.EqualFunc(a, b, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) })
}

func sameSample(a, b model.Sample) bool {
	if !sameBits(a.Values, b.Values) || !sameBits(a.Times, b.Times) || !sameBits(a.Means, b.Means) || !sameBits(a.Peaks, b.Peaks) ||
		a.End.UnixMilli() != b.End.UnixMilli() || a.End.Sub(a.Start) != b.End.Sub(b.Start) || (a.Layout == nil) != (b.Layout == nil) {
		return false
	}
	if a.Layout != nil && !slices.EqualFunc(a.Layout.Series(), b.Layout.Series(), func(x, y model.Series) bool {
		return x.Name == y.Name && x.Type == y.Type && slices.Equal(x.Labels, y.Labels)
	}) {
		return false
	}
	a.Start, a.End, a.Layout, a.Values, a.Times, a.Means, a.Peaks = b.Start, b.End, nil, nil, nil, nil, nil
	b.Layout, b.Values, b.Times, b.Means, b.Peaks = nil, nil, nil, nil, nil
	return reflect.DeepEqual(a, b)
}

func expectSamples(t testing.TB, got, want []model.Sample) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !sameSample(got[i], want[i]) {
			t.Fatalf("sample %d is\n%+v\nwant\n%+v", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%d samples, want %d", len(got), len(want))
	}
}

func expectProblem(t testing.TB, source *Source, part string) {
	t.Helper()
	if got := strings.Join(source.Problems(), "\n"); !strings.Contains(got, part) || part == "" && got != "" {
		t.Errorf("problems are %q, want %q", got, part)
	}
}

func storeOf(samples []model.Sample) *diagnose.Store {
	store := diagnose.New(model.NewStore(catalog(), 256<<20), catalog(), diagnose.Options{})
	for _, s := range samples {
		store.Add(s)
	}
	return store
}

// withoutFindings leaves the events that a rebuilt summary has exactly.
func withoutFindings(events []model.Event) []model.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e model.Event) bool { return e.Finding != "" })
}

var smallLayout = model.NewLayout(func() (all []model.Series) {
	add := func(name, kind string, more ...model.Label) {
		all = append(all, model.Series{Name: "vllm:" + name, Type: kind, Labels: append([]model.Label{{Name: "model_name", Value: "m"}}, more...)})
	}
	add("num_requests_running", "gauge")
	add("num_requests_waiting", "gauge")
	add("generation_tokens_total", "counter")
	add("time_to_first_token_seconds_bucket", "histogram", model.Label{Name: "le", Value: "1"})
	add("time_to_first_token_seconds_bucket", "histogram", model.Label{Name: "le", Value: "+Inf"})
	add("time_to_first_token_seconds_count", "histogram")
	add("time_to_first_token_seconds_sum", "histogram")
	return all
}())

// small is a page of a vLLM that has served one request, and made 100 tokens, for each second of its age.
func small(id string, at time.Duration, age int) model.Sample {
	n := float64(age)
	return model.Sample{
		Target: model.Target{ID: id}, Start: epoch.Add(at - 3*time.Millisecond), End: epoch.Add(at), Interval: time.Second,
		State: model.Up, Layout: smallLayout, Values: []float64{float64(age % 5), 1, 100 * n, n, n, n, 0.3 * n}, Bytes: 500,
	}
}

func failed(id string, at time.Duration) model.Sample {
	return model.Sample{
		Target: model.Target{ID: id}, Start: epoch.Add(at), End: epoch.Add(at), Interval: time.Second, State: model.Down, Cause: "connection refused",
	}
}

// steady returns a page of each target at every step after from, until to.
func steady(from, to, step time.Duration, ids ...string) (all []model.Sample) {
	for at := from + step; at <= to; at += step {
		for _, id := range ids {
			s := small(id, at, int(at/time.Second))
			s.Interval = step
			all = append(all, s)
		}
	}
	return all
}

// inProcess answers requests without the network, by host.
type inProcess map[string]http.Handler

func (h inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h[request.URL.Hostname()].ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

// scrapeAt reads the handlers through the real scraper at each of the times, to which it sets now.
func scrapeAt(t testing.TB, handlers inProcess, now *time.Time, times []time.Time) (all []model.Sample) {
	t.Helper()
	var named []string
	for host := range handlers {
		named = append(named, host+"=http://"+host+":1")
	}
	slices.Sort(named)
	targets, err := scrape.ParseTargets(named)
	check(t, err)
	pool := scrape.NewPool(targets, scrape.Options{
		Catalog: catalog(), Interval: time.Second, Timeout: time.Minute, Transport: handlers, Now: func() time.Time { return *now },
	})
	for _, *now = range times {
		pool.ScrapeEach(t.Context(), func(s model.Sample) { all = append(all, Clone(s)) })
	}
	return all
}

// simulated scrapes a simulated fleet once a second.
func simulated(t testing.TB, instances, seconds int, withExporters bool) []model.Sample {
	var now time.Time
	clock, handlers := func() time.Time { return now }, inProcess{}
	servers := sim.NewFleet(sim.Options{Instances: instances, Seed: 1, Start: epoch})
	for _, server := range servers {
		handlers[server.Name()] = server.Handler(clock)
	}
	if withExporters {
		for _, exporter := range sim.NewExporters(servers) {
			handlers[exporter.Name()] = exporter.Handler(clock)
		}
	}
	times := make([]time.Time, seconds)
	for i := range times {
		times[i] = epoch.Add(time.Duration(i+1) * time.Second)
	}
	return scrapeAt(t, handlers, &now, times)
}

var realSeries = []string{"vllm-0.10.2", "vllm-0.10.2-dp2", "vllm-0.10.2-ngram"}

// captured scrapes the pages that were saved from a real server under load.
func captured(t testing.TB, name string) []model.Sample {
	t.Helper()
	archive, err := os.Open(fmt.Sprintf("../../../model/testdata/recorded/%s.tar.gz", name))
	check(t, err)
	defer func() { _ = archive.Close() }()
	unzipped, err := gzip.NewReader(archive)
	check(t, err)
	files := map[string]string{}
	for entries := tar.NewReader(unzipped); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		text, readErr := io.ReadAll(entries)
		check(t, errors.Join(err, readErr))
		files[path.Base(entry.Name)] = string(text)
	}
	var now time.Time
	var times []time.Time
	pages := map[time.Time]string{}
	for _, line := range strings.Split(strings.TrimSpace(files["index.tsv"]), "\n")[1:] {
		row := strings.Split(line, "\t")
		ms, err := strconv.ParseInt(row[1], 10, 64)
		check(t, err)
		if row[2] == "200" {
			times = append(times, time.UnixMilli(ms))
			pages[time.UnixMilli(ms)] = files[row[0]]
		}
	}
	serve := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, pages[now]) }
	return scrapeAt(t, inProcess{"vllm": http.HandlerFunc(serve)}, &now, times)
}

// observed gives each sample what a monitor would have made of it.
func observed(samples []model.Sample) (all []diagnose.Observation) {
	observer := newObserver(catalog())
	for _, s := range samples {
		all = append(all, observer.Observe(s))
	}
	return all
}

// bare is a sample of which nothing came.
func bare(s model.Sample) diagnose.Observation { return diagnose.Observation{Sample: s} }
