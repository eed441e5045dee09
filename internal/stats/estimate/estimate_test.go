package estimate

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// simulatedScrape returns the buckets that so many log-normal observations fall in, and their total.
func simulatedScrape(random *rand.Rand, bounds []float64, count int, median, sigma float64) (arrivals []Arrival, total float64) {
	counts := make([]float64, len(bounds))
	for range count {
		x := median * math.Exp(sigma*random.NormFloat64())
		i, _ := slices.BinarySearch(bounds, x)
		counts[i]++
		total += x
	}
	for i := 1; i < len(bounds); i++ {
		b := Bucket{Low: bounds[i-1], High: bounds[i], Count: counts[i]}
		if b.Count > 0 {
			arrivals = append(arrivals, Arrival{Bucket: b, LogWidth: math.Log(b.High / b.Low)})
		}
	}
	return arrivals, total
}

var someBounds = []float64{0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, math.Inf(1)}

func TestEstimatesAddUpToTheTotal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		count := 1 + random.IntN(1<<random.IntN(9))
		median := math.Exp(2*random.NormFloat64() - 1)
		sigma := 2 * math.Pow(random.Float64(), 3)
		arrivals, total := simulatedScrape(random, someBounds, count, median, sigma)
		Place(arrivals, total)
		sum := 0.0
		for _, a := range arrivals {
			mean := a.Sum / a.Count
			meanIsInside := a.Low <= mean*(1+1e-12) && mean*(1-1e-12) <= a.High
			varianceIsPossible := a.Squares >= a.Sum*mean*(1-1e-12)
			if !meanIsInside || !varianceIsPossible {
				t.Fatalf("no observations have these moments: %+v", a)
			}
			sum += a.Sum
		}
		if math.Abs(sum/total-1) > 1e-3 {
			t.Fatalf("a total of %g was shared out as %+v", total, arrivals)
		}
	}
}

func TestACurveHasItsBucketsMoments(t *testing.T) {
	for _, want := range []struct{ mean, deviation float64 }{
		{0.5, 0.2887}, {0.5, 0.01}, {0.3, 0.2}, {0.9, 0.1}, {0.01, 0.01}, {0.001, 0.002},
	} {
		b := Bucket{High: 1, Count: 5000}
		placed := b
		b.setMoments(want.mean, want.deviation*want.deviation)
		for rank := 1.0; rank <= b.Count; rank++ {
			x := b.valueAt(rank, Sharp)
			placed.Sum += x
			placed.Squares += x * x
		}
		mean, deviation := placed.moments()
		if math.Abs(mean/want.mean-1) > 0.01 || math.Abs(deviation/want.deviation-1) > 0.1 {
			t.Errorf("a mean and deviation of %v became %g and %g", want, mean, deviation)
		}
	}
}

func BenchmarkEstimate(b *testing.B) {
	for _, count := range []int{1, 5, 500} {
		b.Run(strconv.Itoa(count)+" observations", func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 0))
			var scrapes [256][]Arrival
			var totals [256]float64
			for i := range scrapes {
				scrapes[i], totals[i] = simulatedScrape(random, someBounds, count, 0.2, 0.6)
			}
			scratch := make([]Arrival, len(someBounds))
			b.ReportAllocs()
			for i := uint8(0); b.Loop(); i++ {
				Place(append(scratch[:0], scrapes[i]...), totals[i])
			}
		})
	}
}

func BenchmarkPercentile(b *testing.B) {
	otherBounds := []float64{0, 0.05, 0.3, 0.8, 2, math.Inf(1)}
	for name, servers := range map[string][][]float64{"alike": {someBounds}, "unlike": {someBounds, otherBounds}} {
		b.Run(name, func(b *testing.B) {
			var h Histogram
			for _, bounds := range servers {
				arrivals, total := simulatedScrape(rand.New(rand.NewPCG(1, 0)), bounds, 500, 0.2, 0.6)
				Place(arrivals, total)
				for _, a := range arrivals {
					h = append(h, a.Bucket)
				}
			}
			h = h.Sorted()
			b.ReportAllocs()
			for b.Loop() {
				h.AtRank(math.Ceil(0.95*h.Count()), Sharp)
			}
		})
	}
}
