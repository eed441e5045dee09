package model_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/llmtop/llmtop/model"
)

// BenchmarkCrowdedPage takes in pages of 200,000 series, of the kinds whose cost could grow with the square of that.
func BenchmarkCrowdedPage(b *testing.B) {
	catalog := builtinCatalog(b)
	for _, label := range []string{"model_name", "engine", "id"} {
		var series []model.Series
		for i := range 100_000 {
			value := strconv.Itoa(i)
			series = append(series, labelled("vllm:num_requests_running", label, value))
			series = append(series, labelled("vllm:generation_tokens_total", "id", value))
		}
		sample := upSample(model.Target{}, origin, model.NewLayout(series), slices.Repeat([]float64{1}, len(series)))
		b.Run(label, func(b *testing.B) {
			for b.Loop() {
				model.NewStore(catalog, model.DefaultHistorySize).Add(sample)
			}
		})
	}
}
