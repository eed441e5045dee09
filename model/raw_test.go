package model_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func TestAPageListsEverySeriesWithItsRateAndFields(t *testing.T) {
	t.Parallel()
	r := newRig(t, []string{"a", "b"})
	const text = `vllm:generation_tokens_total{model_name="M"} %d
bad line
# TYPE odd gauge
odd_total -3
odd %d
`
	for i := range 12 {
		r.servePage("a", fmt.Sprintf(text, 100*i, -i))
		r.servePage("b", "unknown_total 5\n")
		r.scrapeAt(second(i))
		if i == 5 {
			r.store.Page("a", r.now) // from now on its series have a history
		}
	}
	page := r.store.Page("a", r.now)
	if page.Series != 3 || page.Skipped != 1 {
		t.Errorf("the page is %+v", page.Scrape)
	}
	for text, want := range map[string][]int{`TOKENS model_name="m"`: {0}, "odd": {1, 2}} {
		if got := page.Search(text); !slices.Equal(got, want) {
			t.Errorf("%s finds %v, want %v", text, got, want)
		}
	}
	tokens, odd := page.At(0), page.At(2)
	if tokens.Rate.Number != 100 || tokens.Fields[0].Name != "output_tokens_per_second" {
		t.Errorf("the counter is %+v", tokens)
	}
	if odd.Value != -11 || odd.Rate.Status != model.Absent {
		t.Errorf("the gauge is %+v", odd)
	}
	q := chartOf(r.now, 10*time.Second, 11)
	q.Scope = []string{"a"}
	if got := fmt.Sprint(r.store.SeriesChart(q, odd.Series).Lines[0].Points); got != "[NaN NaN NaN -4 -5 -6 -7 -8 -9 -10 -11]" {
		t.Errorf("since it was opened, the gauge reads %s", got)
	}
	if got := r.store.SeriesChart(q, tokens.Series).Lines[0].Points; got[10] != 100 || !math.IsNaN(got[3]) {
		t.Errorf("the counter reads %v", got)
	}
	if unknown := r.store.Page("b", r.now); unknown.Series != 1 || unknown.At(0).Rate.Status != model.Known {
		t.Errorf("a page of no known engine gives %+v", unknown.Scrape)
	}
}

func TestJunkLabelsStayWithinBounds(t *testing.T) {
	t.Parallel()
	var paths, models strings.Builder
	paths.WriteString("vllm:num_requests_running 1\n")
	for i := range 30_000 {
		fmt.Fprintf(&paths, "http_requests_total{handler=\"/%d\",method=\"GET\",status=\"4xx\"} 1\n", i)
		fmt.Fprintf(&models, "vllm:num_requests_running{model_name=\"%d\"} 1\n", i)
	}
	r := newRig(t, []string{"a", "b"})
	r.servePage("a", paths.String())
	r.servePage("b", models.String())
	r.scrapeAt(origin)
	snap := r.snapshot()
	if rows := snap.Instances[0].Rows(r.catalog.MustColumn("http_responses").Field); len(rows) != 65 || len(snap.Instances) != 2 {
		t.Errorf("%d rows and %d instances", len(rows), len(snap.Instances))
	}
	r.want("a http_responses=30000 http_responses[(other),(other),(other)]=29936", "b state=down cause~4,096")
}

func TestHistogramAndHeatmapHoldEveryObservation(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	store := model.NewStore(catalog, 1<<24)
	server := newRandomServer("a", 1)
	for i := range 21 {
		store.Add(server.sample(second(i), 10*min(i, 1)))
	}
	q := model.Question{At: second(20), Range: 24 * time.Second, Columns: []model.Column{catalog.MustColumn("ttft")}}
	heatmap := store.Heatmap(model.ChartQuestion{Question: q, Points: 13})
	bins := store.Snapshot(q).Fleet.Histogram(q.Columns[0].Field)
	if len(bins) != len(bounds) {
		t.Fatalf("the bins are %v", bins)
	}
	for i, bin := range bins {
		want, overTime := 0.0, 0.0
		for _, latency := range server.latencies {
			if bin.Low < latency && latency <= bin.High {
				want++
			}
		}
		for _, column := range heatmap.Columns[2:] {
			overTime += column[i].Count
		}
		if bin.Count != want || overTime != want {
			t.Errorf("%+v, and %g in the heatmap; want %g", bin, overTime, want)
		}
	}
	if heatmap.Columns[1] != nil || len(heatmap.Columns[2]) != len(bounds) {
		t.Errorf("before and at the first sample: %v", heatmap.Columns[1:3])
	}
}

func TestAHeatmapSharesACoarseScrapeAmongItsSteps(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	store := model.NewStore(catalog, 1<<24)
	server := newRandomServer("a", 1)
	for i := range 5 {
		sample := server.sample(second(10*i), 50*min(i, 1))
		sample.Interval = 10 * time.Second
		store.Add(sample)
	}
	q := model.Question{At: second(48), Range: 48 * time.Second, Columns: []model.Column{catalog.MustColumn("ttft")}}
	total := 0.0
	for _, column := range store.Heatmap(model.ChartQuestion{Question: q, Points: 25}).Columns {
		for _, bin := range column {
			total += bin.Count
		}
	}
	if math.Abs(total-200) > 1 {
		t.Errorf("the heatmap holds %v observations, want 200", total)
	}
}
