package model

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// simulatedScrape returns the buckets that so many log-normal observations fall in, and their total.
func simulatedScrape(random *rand.Rand, bounds []float64, count int, median, sigma float64) (arrivals []arrival, total float64) {
	counts := make([]float64, len(bounds))
	for range count {
		x := median * math.Exp(sigma*random.NormFloat64())
		i, _ := slices.BinarySearch(bounds, x)
		counts[i]++
		total += x
	}
	for i := 1; i < len(bounds); i++ {
		if b := (bucket{low: bounds[i-1], high: bounds[i], count: counts[i]}); b.count > 0 {
			arrivals = append(arrivals, arrival{bucket: b, span: math.Log(b.high / b.low)})
		}
	}
	return arrivals, total
}

var someBounds = []float64{0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, math.Inf(1)}

func TestEstimatesAddUpToTheTotal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		arrivals, total := simulatedScrape(random, someBounds, 1+random.IntN(1<<random.IntN(9)), math.Exp(2*random.NormFloat64()-1), 2*math.Pow(random.Float64(), 3))
		estimate(arrivals, total)
		sum := 0.0
		for _, a := range arrivals {
			mean := a.sum / a.count
			if possible := a.low <= mean*(1+1e-12) && mean*(1-1e-12) <= a.high && a.squares >= a.sum*mean*(1-1e-12); !possible {
				t.Fatalf("no observations have these moments: %+v", a)
			}
			sum += a.sum
		}
		if math.Abs(sum/total-1) > 1e-3 {
			t.Fatalf("a total of %g was shared out as %+v", total, arrivals)
		}
	}
}

func TestACurveHasItsBucketsMoments(t *testing.T) {
	for _, want := range [][2]float64{{0.5, 0.2887}, {0.5, 0.01}, {0.3, 0.2}, {0.9, 0.1}, {0.01, 0.01}, {0.001, 0.002}} {
		b, placed := bucket{high: 1, count: 5000}, bucket{high: 1, count: 5000}
		b.set(want[0], want[1]*want[1])
		for rank := 1.0; rank <= b.count; rank++ {
			x := b.at(rank, Sharp)
			placed.sum, placed.squares = placed.sum+x, placed.squares+x*x
		}
		if mean, deviation := placed.moments(); math.Abs(mean/want[0]-1) > 0.01 || math.Abs(deviation/want[1]-1) > 0.1 {
			t.Errorf("a mean and deviation of %v became %g and %g", want, mean, deviation)
		}
	}
}

func BenchmarkEstimate(b *testing.B) {
	for _, count := range []int{1, 5, 500} {
		b.Run(strconv.Itoa(count)+" observations", func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 0))
			var scrapes [256][]arrival
			var totals [256]float64
			for i := range scrapes {
				scrapes[i], totals[i] = simulatedScrape(random, someBounds, count, 0.2, 0.6)
			}
			scratch := make([]arrival, len(someBounds))
			b.ReportAllocs()
			for i := uint8(0); b.Loop(); i++ {
				estimate(append(scratch[:0], scrapes[i]...), totals[i])
			}
		})
	}
}

func BenchmarkPercentile(b *testing.B) {
	for name, layouts := range map[string][][]float64{"alike": {someBounds}, "unlike": {someBounds, {0, 0.05, 0.3, 0.8, 2, math.Inf(1)}}} {
		b.Run(name, func(b *testing.B) {
			var s spread
			for _, bounds := range layouts {
				arrivals, total := simulatedScrape(rand.New(rand.NewPCG(1, 0)), bounds, 500, 0.2, 0.6)
				estimate(arrivals, total)
				for _, a := range arrivals {
					s.buckets = append(s.buckets, a.bucket)
				}
			}
			s.sort()
			b.ReportAllocs()
			for b.Loop() {
				s.percentile(0.95, Sharp)
			}
		})
	}
}
