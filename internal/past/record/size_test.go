package record

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// writeLive flushes once for each moment, as a recorder does once a second.
func writeLive(t testing.TB, name string, samples iter.Seq[model.Sample]) fs.FileInfo {
	w, err := createFile(name, diagnose.Checks{})
	check(t, err)
	var moment time.Time
	for s := range samples {
		if !s.End.Equal(moment) {
			check(t, w.flush())
		}
		moment = s.End
		check(t, w.add(bare(s)))
	}
	check(t, w.close())
	info, err := os.Stat(name)
	check(t, err)
	return info
}

// sizes returns the bytes for each scrape of a recording and of its pages.
func sizes(t testing.TB, samples []model.Sample) (recorded, pages float64) {
	for _, s := range samples {
		pages += float64(s.Bytes)
	}
	info := writeLive(t, filepath.Join(t.TempDir(), "size.llmtop"), slices.Values(samples))
	return float64(info.Size()) / float64(len(samples)), pages / float64(len(samples))
}

func TestARecordingIsAHundredthOfItsPages(t *testing.T) {
	for _, name := range realSeries {
		if recorded, pages := sizes(t, captured(t, name)); recorded > pages/100 {
			t.Errorf("%s takes %.0f bytes for a page of %.0f", name, recorded, pages)
		}
	}
}

func BenchmarkSize(b *testing.B) {
	all := map[string][]model.Sample{"simulated": simulated(b, 1, 600, false)}
	for _, name := range realSeries {
		all[name] = captured(b, name)
	}
	for _, name := range append(slices.Clone(realSeries), "simulated") {
		b.Run(name, func(b *testing.B) {
			var recorded, pages float64
			for b.Loop() {
				recorded, pages = sizes(b, all[name])
			}
			b.ReportMetric(recorded, "B/scrape")
			b.ReportMetric(pages, "B/page")
			b.ReportMetric(pages/recorded, "times-smaller")
		})
	}
}

// repeated plays the same stretch of a fleet over and over, with its counters rising on.
func repeated(stretch []model.Sample, length time.Duration) iter.Seq[model.Sample] {
	first, last, counts := map[string]model.Sample{}, map[string]model.Sample{}, map[string][]bool{}
	period := stretch[len(stretch)-1].End.Sub(stretch[0].End) + time.Second
	for _, s := range stretch {
		id := s.Target.ID
		if s.Layout != nil && s.Layout != first[id].Layout {
			first[id], counts[id] = s, nil
			for _, series := range s.Layout.Series() {
				counts[id] = append(counts[id], series.Counts())
			}
		}
		last[id] = s
	}
	return func(yield func(model.Sample) bool) {
		var out model.Sample
		for round := time.Duration(0); round*period < length; round++ {
			for _, s := range stretch {
				id := s.Target.ID
				if out = copyInto(out, s); s.End.Before(first[id].End) {
					out = copyInto(out, first[id]) // so that every round has the page's last layout
				}
				out.Start, out.End = s.Start.Add(round*period), s.End.Add(round*period)
				for i := range out.Values {
					if counts[id][i] {
						out.Values[i] += float64(round) * (last[id].Values[i] - first[id].Values[i])
					}
				}
				if !yield(out) {
					return
				}
			}
		}
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkADayOfTenInstances takes most of its time to make its recording.
func BenchmarkADayOfTenInstances(b *testing.B) {
	name := filepath.Join(b.TempDir(), "day.llmtop")
	info := writeLive(b, name, repeated(simulated(b, 10, 120, false)[600:], 24*time.Hour))
	read := func(span time.Duration, thinned bool) func(*testing.B) {
		return func(b *testing.B) {
			var source *Source
			var samples int
			before := liveHeap()
			for b.Loop() {
				var err error
				source, err = Open(name, catalog())
				check(b, err)
				_, to := source.Span()
				samples = 0
				for range source.Samples(to.Add(-span), to, thinned) {
					samples++
				}
			}
			b.ReportMetric((liveHeap()-before)/1e6, "MB-held")
			b.ReportMetric(float64(samples), "samples")
			b.ReportMetric(float64(info.Size())/1e6, "MB-file")
			check(b, source.Close())
		}
	}
	b.Run("open", read(0, false))
	b.Run("last-6-minutes", read(6*time.Minute, false))
	b.Run("all-thinned", read(25*time.Hour, true))
}
