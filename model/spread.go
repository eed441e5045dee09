package model

import (
	"cmp"
	"math"
	"slices"
)

// bucket holds observations above low and up to high. Its sum and squares are estimates.
type bucket struct {
	key                 uint32
	low, high           float64
	count, sum, squares float64
}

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
	v := s.atRank(q*total, how)
	switch {
	case v.High == 0, how != Prometheus && total == 1 && v.Number > v.Low:
		v.Mark = Exact
	case math.IsInf(v.High, 1):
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
	for _, b := range s.buckets {
		if b.high <= limit {
			v.Low, v.High, v.Number = v.Low+b.count, v.High+b.count, v.Number+b.count
		} else if b.low < limit {
			v.High, v.Number, v.Mark = v.High+b.count, v.Number+b.count*b.shareUpTo(limit, how), Estimate
		}
	}
	v.Low, v.High, v.Number = v.Low/total, v.High/total, v.Number/total
	return v
}

func (b *bucket) shareUpTo(x float64, how Percentiles) float64 {
	from, to := b.extent(how)
	switch {
	case math.IsInf(b.high, 1) && to == b.low:
		return 0 // nothing says how far above they lie
	case x >= to:
		return 1
	}
	return max(x-from, 0) / (to - from + math.SmallestNonzeroFloat64)
}

func (s *spread) atRank(rank float64, how Percentiles) Value {
	i, below := 0, 0.0
	for ; i < len(s.buckets)-1 && below+s.buckets[i].count < rank; i++ {
		below += s.buckets[i].count
	}
	b := s.buckets[i]
	v := Value{Low: b.low, High: b.high, Status: Known, Mark: Estimate}
	overlaps := i > 0 && s.buckets[i-1].high > b.low ||
		slices.ContainsFunc(s.buckets[i+1:], func(later bucket) bool { return later.low < b.high })
	if !overlaps {
		from, to := b.extent(how)
		v.Number = from + (to-from)*min((rank-below)/b.count, 1)
		return v
	}
	// The true percentile is least if every observation lies at the bottom of its bucket.
	v.Low = s.search(rank, func(b *bucket) (from, to float64) { return b.low, b.low })
	v.Number = min(max(s.search(rank, func(b *bucket) (from, to float64) { return b.extent(how) }), v.Low), v.High)
	return v
}

// extent is the stretch of the bucket over which its observations are taken to lie evenly.
func (b *bucket) extent(how Percentiles) (from, to float64) {
	switch {
	case how != Prometheus:
		mean := min(max(b.sum/b.count, b.low), b.high)
		reach := math.Sqrt(3 * max(b.squares/b.count-mean*mean, 0))
		if b.count == 1 || reach < mean/1000 { // finer than the stored squares can tell
			reach = 0
		}
		reach = min(reach, mean-b.low, b.high-mean)
		return mean - reach, mean + reach
	case math.IsInf(b.high, 1):
		return b.low, b.low
	}
	return b.low, b.high
}

// search finds the least value with rank observations at or below it.
func (s *spread) search(rank float64, extent func(*bucket) (from, to float64)) float64 {
	type stretch struct{ from, to, count float64 }
	stretches := make([]stretch, len(s.buckets))
	var edges []float64
	for i := range s.buckets {
		from, to := extent(&s.buckets[i])
		stretches[i], edges = stretch{from, to, s.buckets[i].count}, append(edges, from, to)
	}
	slices.Sort(edges)
	upTo := func(x float64) (count float64) {
		for _, st := range stretches {
			if x >= st.to {
				count += st.count
			} else if x > st.from {
				count += st.count * (x - st.from) / (st.to - st.from)
			}
		}
		return count
	}
	i, _ := slices.BinarySearchFunc(edges, rank, func(x, rank float64) int { return cmp.Compare(upTo(x), rank) })
	if i == 0 || i == len(edges) {
		return edges[min(i, len(edges)-1)]
	}
	// Between two edges the count rises in a straight line.
	from, to := edges[i-1], edges[i]
	start, half := upTo(from), upTo((from+to)/2)
	if half <= start {
		return to
	}
	return min(from+(to-from)/2*(rank-start)/(half-start), to)
}
