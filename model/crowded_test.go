package model_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// BenchmarkCrowdedPage takes in pages of 200,000 series, of the kinds whose cost could grow with the square of that.
func BenchmarkCrowdedPage(b *testing.B) {
	catalog, err := model.NewCatalog()
	if err != nil {
		b.Fatal(err)
	}
	for _, label := range []string{"model_name", "engine", "id"} {
		var series []model.Series
		for i := range 100_000 {
			series = append(series,
				model.Series{Name: "vllm:num_requests_running", Labels: []model.Label{{Name: label, Value: strconv.Itoa(i)}}},
				model.Series{Name: "vllm:generation_tokens_total", Labels: []model.Label{{Name: "id", Value: strconv.Itoa(i)}}})
		}
		sample := model.Sample{End: time.Unix(1_800_000_000, 0), State: model.Up, Layout: model.NewLayout(series), Values: slices.Repeat([]float64{1}, len(series))}
		b.Run(label, func(b *testing.B) {
			for b.Loop() {
				model.NewStore(catalog, model.DefaultHistorySize).Add(sample)
			}
		})
	}
}
