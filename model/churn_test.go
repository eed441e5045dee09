package model_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// A churner makes the series of a page from some names that no page has had before.
type churner func(names []string) []model.Series

func oneForEach(seriesName, label string) churner {
	return func(names []string) []model.Series {
		series := []model.Series{{Name: "vllm:num_requests_waiting"}}
		for _, name := range names {
			series = append(series, labelled(seriesName, label, name))
		}
		return series
	}
}

func newBounds(names []string) []model.Series {
	return append(oneForEach(ttftSeries+"_bucket", "le")(names), model.Series{Name: ttftSeries + "_count"})
}

var churners = map[string]churner{
	"one model": func(names []string) []model.Series {
		return []model.Series{labelled("vllm:num_requests_running", "model_name", names[0])}
	},
	"models":   oneForEach("vllm:num_requests_running", "model_name"),
	"parts":    oneForEach("vllm:num_requests_running", "engine"),
	"paths":    oneForEach("http_requests_total", "handler"),
	"adapters": oneForEach("vllm:lora_requests_info", "running_lora_adapters"),
	"reasons":  oneForEach("vllm:request_success_total", "finished_reason"),
	"bounds":   newBounds,
	"UUIDs":    oneForEach("DCGM_FI_DEV_GPU_UTIL", "UUID"),
	"unknown":  oneForEach("unknown", "id"),
	"pods": func(names []string) (series []model.Series) {
		for i, name := range names {
			series = append(series, labelled("DCGM_FI_DEV_GPU_UTIL", "UUID", fmt.Sprint(i), "pod", name))
		}
		return series
	},
}

// sample is the page of some second. As a scanner's are, its labels are pieces of a larger text.
func (c churner) sample(id string, at, count int) model.Sample {
	const width, pageBytes = 300, 100_000
	text := strings.Repeat(" ", pageBytes)
	var numbers strings.Builder
	for i := range count {
		fmt.Fprintf(&numbers, "%0*d", width, 1+at*count+i)
	}
	text = numbers.String() + text
	names := make([]string, count)
	for i := range names {
		names[i] = text[i*width : (i+1)*width]
	}
	series := c(names)
	values := make([]float64, len(series))
	for i := range values {
		values[i] = float64(at + i)
	}
	sample := upSample(model.Target{ID: id, Host: id}, second(at), model.NewLayout(series), values)
	sample.Bytes = len(text)
	return sample
}

// It is not parallel, since it weighs the whole heap.
func TestLabelsThatKeepChangingKeepToTheBudget(t *testing.T) {
	const budget, constant = 2 << 20, 5 << 20
	catalog := builtinCatalog(t)
	stores := map[string]func() *model.Store{
		"history": func() *model.Store { return model.NewStore(catalog, budget) },
		"brief":   func() *model.Store { return model.NewBriefStore(catalog) },
	}
	for name, c := range churners {
		for kind, newStore := range stores {
			before := liveHeap()
			store := newStore()
			for at := range 400 {
				store.Add(c.sample("junk", at, 24))
			}
			if used := liveHeap() - before; used > budget+constant {
				t.Errorf("%s: the %s store takes %d bytes", name, kind, used)
			}
			if events, _ := store.Events(0); len(events) > 512 {
				t.Errorf("%s: %d events", name, len(events))
			}
		}
	}
}

// It is not parallel, since it weighs the whole heap.
func TestWhatHasLeftKeepsToTheBudget(t *testing.T) {
	const budget, pages = 4 << 20, 400
	catalog := builtinCatalog(t)
	for name, add := range map[string]func(store *model.Store, n int){
		"models that each stay a while": func(store *model.Store, n int) {
			server := newRandomServer("a", 1)
			series := append(slices.Clone(server.layout.Series()), labelled("vllm:num_requests_waiting", "model_name", "stays"))
			for i := range series[:len(series)-1] {
				series[i].Labels = append(slices.Clone(series[i].Labels), model.Label{Name: "model_name", Value: fmt.Sprint(n)})
			}
			server.layout = model.NewLayout(series)
			server.values = append(server.values, 0)
			for i := range 10 * pages {
				store.Add(server.sample(second(n*10*pages+i), 3))
			}
		},
		"targets with large pages": func(store *model.Store, n int) {
			sample := churners["unknown"].sample(fmt.Sprint(n), 2*n, 2000)
			store.Add(sample)
			store.Add(model.Sample{Target: sample.Target, End: second(2*n + 1), State: model.Removed})
		},
	} {
		before := liveHeap()
		store := model.NewStore(catalog, budget)
		for n := range 40 {
			add(store, n)
		}
		if used := liveHeap() - before; used > budget*3/2 {
			t.Errorf("%s take %d bytes", name, used)
		}
		runtime.KeepAlive(store)
	}
}

// steadyServer has parts, rows and buckets that are named after a version. Each second adds the same to it.
type steadyServer struct {
	id     string
	layout *model.Layout
}

func newSteadyServer(id string, version int) steadyServer {
	name := fmt.Sprint(id, version)
	series := []model.Series{
		labelled("vllm:generation_tokens_total", "engine", name+"a"),
		labelled("vllm:generation_tokens_total", "engine", name+"b"),
		labelled("http_requests_total", "handler", name),
		{Name: ttftSeries + "_count"},
	}
	series = append(series, ttftBuckets([]float64{0.001, 0.1 * float64(version), math.Inf(1)})...)
	return steadyServer{id: id, layout: model.NewLayout(series)}
}

// feed gives stores its samples of the seconds from one to another.
func (s steadyServer) feed(from, to int, stores ...*model.Store) {
	for _, store := range stores {
		for at := from; at <= to; at++ {
			n := float64(at)
			store.Add(upSample(model.Target{ID: s.id, Host: s.id}, second(at), s.layout, []float64{10 * n, 20 * n, 3 * n, n, 0, n, n}))
		}
	}
}

func steadyFigures(catalog *model.Catalog, store *model.Store, id string, at int) string {
	in := store.Snapshot(model.Question{At: second(at), Scope: []string{id}, Window: 5 * time.Second, Detail: true}).Instances[0]
	text := fmt.Sprint(in.Value(catalog.MustColumn("ttft.p50")))
	requests := catalog.MustColumn("http_requests_per_second")
	for _, row := range in.Rows(requests.Field) {
		text += fmt.Sprint(row.Labels, row.Value(requests))
	}
	for _, part := range in.Parts {
		text += fmt.Sprint(part.Name, part.Value(catalog.MustColumn("output_tokens_per_second")))
	}
	return text
}

func TestLabelsThatKeepChangingLeaveOthersTheirFigures(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	for name, c := range churners {
		alone, beside := model.NewStore(catalog, 16<<20), model.NewStore(catalog, 16<<20)
		// The early server's first version leaves its page, and the late one comes after the churn.
		const end = 200
		newSteadyServer("early", 1).feed(0, 14, alone, beside)
		newSteadyServer("early", 2).feed(15, 20, alone, beside)
		for at := range end {
			beside.Add(c.sample("junk", at, 48))
		}
		newSteadyServer("late", 3).feed(end-10, end, alone, beside)
		for at, id := range map[int]string{10: "early", 20: "early", end: "late"} {
			if got, want := steadyFigures(catalog, beside, id, at), steadyFigures(catalog, alone, id, at); got != want {
				t.Errorf("%s: at %d s, %s reads\n%s\nand alone\n%s", name, at, id, got, want)
			}
		}
	}
}

func TestPagesThatFillTheChannelsLeaveANewServerItsFigures(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	alone, beside := model.NewStore(catalog, 1<<26), model.NewStore(catalog, 1<<26)
	for page := range 110 {
		sample := churner(newBounds).sample(fmt.Sprint("junk", page), page, 2000)
		sample.End = origin
		beside.Add(sample)
	}
	newSteadyServer("a", 1).feed(0, 9, alone, beside)
	if got, want := steadyFigures(catalog, beside, "a", 9), steadyFigures(catalog, alone, "a", 9); got != want {
		t.Errorf("it reads\n%s\nand alone\n%s", got, want)
	}
}

func TestALayoutThatReturnsAfterItsChannelsWereFreedIsBoundAnew(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	alone, store := model.NewStore(catalog, 1<<22), model.NewStore(catalog, 1<<22)
	server := newSteadyServer("a", 1)
	server.feed(0, 0, store)
	for at := 1; at < 20; at++ {
		store.Add(churner(newBounds).sample("a", at, 2000))
	}
	server.feed(100, 109, store, alone)
	if got, want := steadyFigures(catalog, store, "a", 109), steadyFigures(catalog, alone, "a", 109); got != want {
		t.Errorf("it reads\n%s\nand alone\n%s", got, want)
	}
}
