package probe

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/llmtop/llmtop/model"
)

var percentiles = [...]struct {
	name     string
	quantile float64
}{
	{name: "p50", quantile: .5},
	{name: "p90", quantile: .9},
	{name: "p95", quantile: .95},
	{name: "p99", quantile: .99},
}

// Distribution sums up observations. A nil one has none.
type Distribution struct {
	count       float64
	mean        model.Value
	percentiles [len(percentiles)]model.Value // Absent where the server gives only a mean
}

// distributionOf places each percentile between the two observations beside it, which are its range.
func distributionOf(observations []float64) *Distribution {
	if len(observations) == 0 {
		return nil
	}
	slices.Sort(observations)
	d := &Distribution{count: float64(len(observations)), mean: model.Value{Status: model.Known}}
	for _, o := range observations {
		d.mean.Number += o
	}
	d.mean.Number /= d.count
	for i, p := range percentiles {
		rank, between := math.Modf(p.quantile * (d.count - 1))
		low := observations[int(rank)]
		high := observations[int(math.Ceil(rank+between))]
		d.percentiles[i] = model.Value{Number: low + (high-low)*between, Low: low, High: high, Status: model.Known}
	}
	return d
}

// MarshalJSON gives the shape that distributions have in the dashboard's JSON.
func (d *Distribution) MarshalJSON() ([]byte, error) {
	var figures [len(percentiles)]*float64
	ranges := map[string][2]*float64{}
	for i, v := range d.percentiles {
		if v.Status != model.Known {
			continue
		}
		bounds := [2]*float64{&v.Low, &v.High}
		if math.IsInf(v.High, 1) {
			bounds[1] = nil
		}
		figures[i] = &v.Number
		ranges[percentiles[i].name] = bounds
	}
	return json.Marshal(struct {
		Count  float64                `json:"count"`
		Mean   float64                `json:"mean"`
		P50    *float64               `json:"p50,omitempty"`
		P90    *float64               `json:"p90,omitempty"`
		P95    *float64               `json:"p95,omitempty"`
		P99    *float64               `json:"p99,omitempty"`
		Ranges map[string][2]*float64 `json:"ranges,omitempty"`
	}{Count: d.count, Mean: d.mean.Number, P50: figures[0], P90: figures[1], P95: figures[2], P99: figures[3], Ranges: ranges})
}
