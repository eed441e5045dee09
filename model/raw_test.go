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
	r := newRig(t, []string{"a", "b"})
	for i := range 12 {
		page := fmt.Sprintf("vllm:generation_tokens_total{model_name=\"M\"} %d\nbad line\n# TYPE odd gauge\nodd_total -3\nodd %d\n", 100*i, -i)
		r.servePage("a", page)
		r.servePage("b", "unknown_total 5\n")
		if r.scrapeAt(second(i)); i == 5 {
			r.store.Page("a", r.now)
		}
	}
	page := r.store.Page("a", r.now)
	if page.Series != 3 || page.Skipped != 1 || !slices.Equal(page.Search(`TOKENS model_name="m"`), []int{0}) || !slices.Equal(page.Search("odd"), []int{1, 2}) {
		t.Errorf("%+v finds %v", page.Scrape, page.Search("odd"))
	}
	tokens, odd := page.At(0), page.At(2)
	if tokens.Rate.Number != 100 || tokens.Fields[0].Name != "output_tokens_per_second" || odd.Value != -11 || odd.Rate.Status != model.Absent {
		t.Errorf("%+v and %+v", tokens, odd)
	}
	q := model.ChartQuestion{Points: 11, Question: model.Question{At: r.now, Range: 10 * time.Second, Scope: []string{"a"}}}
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
	if rows := snap.Instances[0].Rows(r.catalog.MustColumn("http_responses").Field); len(rows) != 65 || len(snap.Instances) != 257 {
		t.Errorf("%d rows and %d instances", len(rows), len(snap.Instances))
	}
	if err := r.expect("a", "http_responses=30000", "http_responses[(other),(other),(other)]=29936"); err != nil {
		t.Error(err)
	}
}

func TestHistogramAndHeatmapHoldEveryObservation(t *testing.T) {
	catalog := builtinCatalog(t)
	store, server := model.NewStore(catalog, 1<<24), newRandomServer("a", 1)
	for i := range 21 {
		store.Add(server.sample(second(i), 10*min(i, 1)))
	}
	q := model.Question{At: second(20), Range: 24 * time.Second, Columns: []model.Column{catalog.MustColumn("ttft")}}
	heatmap := store.Heatmap(model.ChartQuestion{Question: q, Points: 13})
	for i, bin := range store.Snapshot(q).Fleet.Histogram(q.Columns[0].Field) {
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
