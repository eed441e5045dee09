package model

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"testing"
	"time"
)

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
	f.Add("name: a\nrecognise: a\nhints: {spec_*: x}\nfields: {running: a * b}\nboards: {X: {}}")
	labels := []Label{{Name: "m", Value: "x"}, {Name: "p", Value: "1"}}
	layout := NewLayout([]Series{
		{Name: "a", Labels: labels},
		{Name: "b", Labels: labels},
		{Name: "h_sum"},
		{Name: "h_count"},
		{Name: "h_bucket", Labels: []Label{{Name: "le", Value: "5"}}},
	})
	namesTheLine := regexp.MustCompile(`^mine\.yaml:[1-9]\d*: .`)
	builtin, err := NewCatalog()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// It has the built-in fields alone, since reading the built-in engines would take nearly all the time.
		catalog := &Catalog{fields: builtin.Fields(), byName: maps.Clone(builtin.byName), boards: map[string]boardPeaks{}}
		if err := catalog.load(EngineFile{Name: "mine.yaml", Text: []byte(text)}, tryFirst); err != nil {
			if !namesTheLine.MatchString(err.Error()) {
				t.Errorf("%q names no line", err)
			}
			return
		}
		store := NewStore(catalog, 1<<20)
		at := time.Unix(1_800_000_000, 0)
		for n := range 3 {
			at = at.Add(time.Second)
			values := slices.Repeat([]float64{float64(n)}, len(layout.Series()))
			store.Add(Sample{Target: Target{ID: "a"}, Start: at, End: at, Interval: time.Second, State: Up, Layout: layout, Values: values})
		}
		for _, in := range store.Snapshot(Question{At: at, Detail: true}).Instances {
			for _, c := range catalog.Columns() {
				v := in.Value(c)
				possible := v.Number >= 0 && !math.IsInf(v.Number, 0)
				if v.Status == Known && !possible {
					t.Errorf("%s is %v", c.Name(), v.Number)
				}
			}
		}
	})
}
