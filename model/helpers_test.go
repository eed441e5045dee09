package model_test

import (
	"fmt"
	"math"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// A catalog never changes and takes milliseconds to load, so the tests share one.
var loadBuiltinCatalog = sync.OnceValues(func() (*model.Catalog, error) { return model.NewCatalog() })

func builtinCatalog(t testing.TB) *model.Catalog { return catalogWith(t) }

// catalogWith returns the built-in engines, and those of some files of the user's.
func catalogWith(t testing.TB, files ...model.EngineFile) *model.Catalog {
	t.Helper()
	catalog, err := loadBuiltinCatalog()
	if len(files) > 0 {
		catalog, err = model.NewCatalog(files...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

// origin is when each test's clock starts.
var origin = time.Unix(1_800_000_000, 0)

func second(n int) time.Time { return origin.Add(time.Duration(n) * time.Second) }

// upSample is a good scrape that took no time, at an interval of one second.
func upSample(target model.Target, at time.Time, layout *model.Layout, values []float64) model.Sample {
	return model.Sample{Target: target, Start: at, End: at, Interval: time.Second, State: model.Up, Layout: layout, Values: values}
}

// labelled makes a series from its name, and its labels' names and values in turn.
func labelled(name string, pairs ...string) model.Series {
	series := model.Series{Name: name}
	for i := 0; i < len(pairs); i += 2 {
		series.Labels = append(series.Labels, model.Label{Name: pairs[i], Value: pairs[i+1]})
	}
	return series
}

const ttftSeries = "vllm:time_to_first_token_seconds"

func ttftBuckets(bounds []float64) (series []model.Series) {
	for _, bound := range bounds {
		series = append(series, labelled(ttftSeries+"_bucket", "le", fmt.Sprint(bound)))
	}
	return series
}

// chartOf asks for some columns over a span that ends at a time.
func chartOf(end time.Time, span time.Duration, points int, columns ...model.Column) model.ChartQuestion {
	return model.ChartQuestion{Points: points, Question: model.Question{At: end, Range: span, Columns: columns}}
}

// near compares a number with one that is not zero, to a relative tolerance. NaN is near nothing.
func near(got, want, tolerance float64) bool { return math.Abs(got/want-1) <= tolerance }

func number(text string) float64 {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(err)
	}
	return v
}
