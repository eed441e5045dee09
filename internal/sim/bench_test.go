package sim

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"
	"time"
)

// A sink is a ResponseWriter that only counts bytes.
type sink struct {
	header http.Header
	bytes  int
}

func (s *sink) Header() http.Header { return s.header }
func (s *sink) WriteHeader(int)     {}

func (s *sink) Write(p []byte) (int, error) {
	s.bytes += len(p)
	return len(p), nil
}

func liveBytes() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// benchmarkInstanceSecond makes one operation a second of one server's
// simulation and one page.
func benchmarkInstanceSecond(b *testing.B, instances int) {
	before := liveBytes()
	now := testStart
	w := &sink{header: http.Header{}}
	r := httptest.NewRequest(http.MethodGet, "/metrics", nil)
	var handlers []http.Handler
	for _, s := range NewFleet(Options{Instances: instances, Start: testStart}) {
		h := s.Handler(func() time.Time { return now })
		h.ServeHTTP(w, r)
		handlers = append(handlers, h)
	}

	w.bytes = 0
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%instances == 0 {
			now = now.Add(time.Second)
		}
		handlers[i%instances].ServeHTTP(w, r)
	}
	b.ReportMetric(float64(w.bytes)/float64(b.N), "B/page")
	if instances > defaultInstances { // enough to dwarf the text that they share
		b.ReportMetric((liveBytes()-before)/float64(instances), "B/instance")
	}
	runtime.KeepAlive(handlers)
}

func BenchmarkBusyVLLM(b *testing.B)    { benchmarkInstanceSecond(b, 1) }
func BenchmarkFleetOf1000(b *testing.B) { benchmarkInstanceSecond(b, 1000) }

// BenchmarkMachinePages makes one operation both pages of a machine, without simulation.
func BenchmarkMachinePages(b *testing.B) {
	w := &sink{header: http.Header{}}
	r := httptest.NewRequest(http.MethodGet, "/metrics", nil)
	exporters := NewExporters(testFleet(1))
	now := func() time.Time { return testStart }
	gpus, host := exporters[mixedGPUs].Handler(now), exporters[mixedHost].Handler(now)
	b.ReportAllocs()
	for b.Loop() {
		gpus.ServeHTTP(w, r)
		host.ServeHTTP(w, r)
	}
	b.ReportMetric(float64(w.bytes)/float64(b.N), "B/machine")
}
