package model

import (
	"cmp"
	"math"
	"slices"
)

// spread is how a distribution's observations lie. Buckets of unlike servers may overlap.
type spread struct {
	buckets  []bucket            // by rising bounds
	reported map[float64]float64 // by quantile, from a server that gives no buckets
	ceiling  float64             // the most that it can report; 0 if there is no limit
}

func (s *spread) sort() {
	s.buckets = slices.DeleteFunc(s.buckets, func(b bucket) bool { return b.count <= 0 })
	slices.SortFunc(s.buckets, func(a, b bucket) int { return cmp.Or(cmp.Compare(a.high, b.high), cmp.Compare(a.low, b.low)) })
}

func (s *spread) total() (count float64) {
	for _, b := range s.buckets {
		count += b.count
	}
	return count
}

func (s *spread) percentile(q float64, how Percentiles) Value {
	if s == nil {
		return Value{}
	}
	if number, ok := s.reported[q]; ok && s.ceiling > 0 && number >= s.ceiling {
		return Value{Number: number, Low: s.ceiling, High: math.Inf(1), Status: Known, Mark: Above}
	} else if ok {
		return Value{Number: number, High: math.Inf(1), Status: Known, Mark: Estimate}
	}
	total := s.total()
	if total == 0 {
		return Value{}
	}
	rank := q * total
	if how != Prometheus {
		rank = min(max(math.Ceil(rank*(1-1e-12)), 1), total) // 0.07*100 is a hair over 7
	}
	v := s.atRank(rank, how)
	switch {
	case v.High == 0, how != Prometheus && total == 1 && v.Number > v.Low && s.buckets[0].isPoint():
		v.Mark = Exact
	case math.IsInf(v.High, 1) && (how == Prometheus || s.buckets[len(s.buckets)-1].isUnsized()):
		v.Mark = Above
	case v.Low == 0 && how == Prometheus:
		v.Mark = Below
	}
	return v
}

// within returns the share of observations up to a limit. It is exact unless the limit lies inside an occupied bucket.
func (s *spread) within(limit float64, how Percentiles) Value {
	if s == nil || len(s.buckets) == 0 {
		return Value{}
	}
	v, total := Value{Status: Known}, s.total()
	for i := range s.buckets {
		b := &s.buckets[i]
		if b.high <= limit {
			v.Low, v.High, v.Number = v.Low+b.count, v.High+b.count, v.Number+b.count
		} else if b.low < limit {
			v.High, v.Mark = v.High+b.count, Estimate
			if !b.isOpen() || how != Prometheus && !b.isUnsized() { // else nothing says how far above they lie
				v.Number += b.upTo(limit, how)
			}
		}
	}
	v.Low, v.High, v.Number = v.Low/total, v.High/total, v.Number/total
	return v
}

func (s *spread) atRank(rank float64, how Percentiles) Value {
	i, below := 0, 0.0
	for ; i < len(s.buckets)-1 && below+s.buckets[i].count < rank; i++ {
		below += s.buckets[i].count
	}
	b := &s.buckets[i]
	v := Value{Low: b.low, High: b.high, Status: Known, Mark: Estimate}
	overlaps := i > 0 && s.buckets[i-1].high > b.low ||
		slices.ContainsFunc(s.buckets[i+1:], func(later bucket) bool { return later.low < b.high })
	if overlaps {
		v.Low = s.least(rank)
		v.Number = min(max(s.search(rank, how), v.Low), v.High)
	} else {
		v.Number = b.at(min(rank-below, b.count), how)
	}
	return v
}

// least is what the percentile would be if every observation lay at the bottom of its bucket.
func (s *spread) least(rank float64) float64 {
	least := math.Inf(1)
	for i := range s.buckets {
		low, count := s.buckets[i].low, 0.0
		for j := range s.buckets {
			if s.buckets[j].low <= low {
				count += s.buckets[j].count
			}
		}
		if count >= rank {
			least = min(least, low)
		}
	}
	return least
}

// search finds the least value with rank observations at or below it. It halves the
// same range for every rank, so that a higher rank never gives a lower value.
func (s *spread) search(rank float64, how Percentiles) float64 {
	var from, to float64
	for i := range s.buckets {
		to = max(to, s.buckets[i].at(s.buckets[i].count, how))
	}
	for round := 0; round < 64 && to-from > to*1e-7; round++ {
		middle, count := (from+to)/2, 0.0
		for i := range s.buckets {
			count += s.buckets[i].upTo(middle, how)
		}
		if count < rank {
			from = middle
		} else {
			to = middle
		}
	}
	return to
}
