package model

import (
	"math"

	"github.com/llmtop/llmtop/internal/stats/estimate"
)

// spread is how a distribution's observations lie: its buckets, or else the percentiles that its server reports.
type spread struct {
	buckets  estimate.Histogram
	reported map[float64]float64 // by quantile
	ceiling  float64             // the most that the server can report; 0 if there is no limit
}

func (p Percentiles) method() estimate.Method {
	if p == Prometheus {
		return estimate.Linear
	}
	return estimate.Sharp
}

// percentile returns the value at a quantile from 0 to 1, marked by how well it is known.
func (s *spread) percentile(quantile float64, method estimate.Method) Value {
	if s == nil {
		return Value{}
	}
	if number, ok := s.reported[quantile]; ok {
		return s.reportedValue(number)
	}
	count := s.buckets.Count()
	if count == 0 {
		return Value{}
	}
	isLinear := method == estimate.Linear
	rank := quantile * count
	if !isLinear {
		const rounding = 1e-12 // 0.07*100 is a hair over 7, and must not round up to 8
		rank = min(max(math.Ceil(rank*(1-rounding)), 1), count)
	}
	v := Value{Status: Known, Mark: Estimate}
	v.Number, v.Low, v.High = s.buckets.AtRank(rank, method)

	// The increase of _sum is a lone observation's own value.
	isLoneObservation := !isLinear && count == 1 && v.Number > v.Low && s.buckets[0].IsPoint()
	top := &s.buckets[len(s.buckets)-1]
	switch {
	case v.High == 0, isLoneObservation:
		v.Mark = Exact
	case math.IsInf(v.High, 1) && (isLinear || top.IsUnsized()):
		v.Mark = Above
	case v.Low == 0 && isLinear:
		v.Mark = Below
	}
	return v
}

func (s *spread) reportedValue(number float64) Value {
	v := Value{Number: number, High: math.Inf(1), Status: Known, Mark: Estimate}
	if s.ceiling > 0 && number >= s.ceiling {
		v.Low = s.ceiling
		v.Mark = Above
	}
	return v
}

// within returns the share of observations up to a limit, with the least and the most that it can be in Low and High.
// It is exact unless the limit lies inside an occupied bucket.
func (s *spread) within(limit float64, method estimate.Method) Value {
	if s == nil || len(s.buckets) == 0 {
		return Value{}
	}
	v := Value{Status: Known}
	for i := range s.buckets {
		b := &s.buckets[i]
		switch {
		case b.High <= limit:
			v.Low += b.Count
			v.High += b.Count
			v.Number += b.Count
		case b.Low < limit:
			v.High += b.Count
			v.Mark = Estimate
			// Observations that can lie any distance above the top bound count as misses.
			unbounded := b.IsOpen() && (method == estimate.Linear || b.IsUnsized())
			if !unbounded {
				v.Number += b.CountUpTo(limit, method)
			}
		}
	}
	count := s.buckets.Count()
	v.Low /= count
	v.High /= count
	v.Number /= count
	return v
}

// sum is the total of the observations, as the estimator placed them.
func (s *spread) sum() (total float64) {
	for _, b := range s.buckets {
		total += b.Sum
	}
	return total
}
