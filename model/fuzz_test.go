package model_test

import (
	"math"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// FuzzColumns checks that what is accepted as a column, a filter or an objective can be shown, and means the same when read again.
func FuzzColumns(f *testing.F) {
	for _, seed := range []string{"ttft.p99.9", "-gpu_utilization.worst", "label.pool", "itl.within50ms", "qwen waiting >= 1.5k, engine!=vllm", "ttft=500ms@99%, input_length=2k"} {
		f.Add(seed)
	}
	catalog, err := model.NewCatalog()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var columns []model.Column
		if order, err := catalog.Order(text); err == nil {
			columns = append(columns, order.Column)
		}
		if filter, err := catalog.Filter(text); err == nil {
			columns = append(columns, filter.Columns()...)
			filter.Apply([]model.Instance{{}})
		}
		objectives, _ := catalog.Objectives(text)
		for _, o := range objectives {
			if possible := o.Limit > 0 && o.Limit < math.Inf(1) && o.Goal > 0 && o.Goal <= 1; !possible {
				t.Errorf("%v has the limit %v and the goal %v", o, o.Limit, o.Goal)
			}
			columns = append(columns, o.Within)
		}
		for _, c := range columns {
			if again, err := catalog.Column(c.Name()); err != nil || again != c || c.Header() == "" || c.Title() == "" || c.Help() == "" {
				t.Errorf("%#v is read again as %#v (%v)", c, again, err)
			}
		}
	})
}

// FuzzEngineFile checks that a file is refused with its line, or else gives figures that can be used.
func FuzzEngineFile(f *testing.F) {
	f.Add(`name: mine
recognise: a
model: m
parts: [p]
signals: {started: a}
define: {my_x: {kind: ratio, by: k}}
fields:
  running: &a [a, 'a{m=~"x|y"} - b?']
  waiting: *a
  kv_usage: (a + b) / b@p
  my_x: a / b
  requests_per_second: {from: b, moves: finish}
  ttft: {from: h, scale: 0.001}
`)
	f.Add("name: vllm\nhints: {spec_*: x}\nfields: {running: a * b}\nboards: {X: {}}")
	labels := []model.Label{{Name: "m", Value: "x"}, {Name: "p", Value: "1"}}
	layout := model.NewLayout([]model.Series{
		{Name: "a", Labels: labels}, {Name: "b", Labels: labels}, {Name: "h_sum"}, {Name: "h_count"}, {Name: "h_bucket", Labels: []model.Label{{Name: "le", Value: "5"}}},
	})
	namesTheLine := regexp.MustCompile(`^mine\.yaml:[1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, text string) {
		catalog, err := model.NewCatalog(model.EngineFile{Name: "mine.yaml", Text: []byte(text)})
		if err != nil {
			if !namesTheLine.MatchString(err.Error()) {
				t.Errorf("%q names no line", err)
			}
			return
		}
		store, at := model.NewStore(catalog, 1<<20), time.Unix(1_800_000_000, 0)
		for n := range 3 {
			at = at.Add(time.Second)
			store.Add(model.Sample{Target: model.Target{ID: "a"}, Start: at, End: at, Interval: time.Second, State: model.Up, Layout: layout, Values: slices.Repeat([]float64{float64(n)}, 5)})
		}
		for _, in := range store.Snapshot(model.Question{At: at, Detail: true}).Instances {
			for _, c := range catalog.Columns() {
				if v := in.Value(c); v.Status == model.Known && (v.Number < 0 || math.IsNaN(v.Number) || math.IsInf(v.Number, 0)) {
					t.Errorf("%s is %v", c.Name(), v.Number)
				}
			}
		}
	})
}
