package sim

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Places in the default fleet.
const (
	busyVLLM = iota
	speculatingVLLM
	_
	surgingVLLM
	adapterVLLM
	restartingVLLM
	parallelVLLM
	_
	firstSGLang
	_
	onlyFurnace
	onlyLlamaCpp
	defaultInstances
)

var testStart = time.Date(2026, 3, 1, 12, 0, 0, 123e6, time.UTC)

func testFleet(seed uint64) []*Server {
	return NewFleet(Options{Instances: defaultInstances, Seed: seed, Start: testStart})
}

func get(s Endpoint, path string, second int) *httptest.ResponseRecorder {
	at := testStart.Add(time.Duration(second) * time.Second)
	w := httptest.NewRecorder()
	s.Handler(func() time.Time { return at }).ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	return w
}

// A page holds the series of one scrape, by name and labels.
type page struct {
	values   map[string]float64
	counters []string // the series that may never fall
}

func scrape(t *testing.T, s Endpoint, second int) page {
	t.Helper()
	w := get(s, "/metrics", second)
	if w.Code != http.StatusOK {
		t.Fatalf("%s at %d s: status %d", s.Name(), second, w.Code)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(w.Body)
	if err != nil {
		t.Fatalf("%s at %d s: %v", s.Name(), second, err)
	}

	p := page{values: map[string]float64{}}
	for name, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		if err != nil {
			t.Fatalf("%s: %s: %v", s.Name(), name, err)
		}
		for _, sample := range samples {
			series := sample.Metric.String()
			if _, repeated := p.values[series]; repeated {
				t.Fatalf("%s has %s twice", s.Name(), series)
			}
			p.values[series] = float64(sample.Value)
			if kind := family.GetType().String(); kind != "GAUGE" && kind != "UNTYPED" {
				p.counters = append(p.counters, series)
			}
		}
	}
	return p
}

// sum adds up the series of that name which have all the given labels.
func (p page) sum(t *testing.T, name string, labels ...string) float64 {
	t.Helper()
	total, found := 0.0, false
	for _, series := range slices.Sorted(maps.Keys(p.values)) {
		seriesName, seriesLabels, _ := strings.Cut(series, "{")
		lacks := func(l string) bool { return !strings.Contains(seriesLabels, l) }
		if seriesName == name && !slices.ContainsFunc(labels, lacks) {
			total, found = total+p.values[series], true
		}
	}
	if !found {
		t.Fatalf("no series %s%v", name, labels)
	}
	return total
}
