package sim

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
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

// A page holds the series of one scrape.
type page struct {
	values   map[string]float64  // by name and labels
	byName   map[string][]string // the keys of values
	counters []string            // the series that may never fall
}

// scrape is skim for a page that Prometheus's own parser must accept.
func scrape(t *testing.T, s Endpoint, second int) page {
	t.Helper()
	text := pageText(t, s, second)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	if _, err := parser.TextToMetricFamilies(strings.NewReader(text)); err != nil {
		t.Fatalf("%s at %d s: %v", s.Name(), second, err)
	}
	return readPage(t, text)
}

// skim reads a page many times faster than scrape, since it trusts the format.
func skim(t *testing.T, s Endpoint, second int) page {
	t.Helper()
	return readPage(t, pageText(t, s, second))
}

func pageText(t *testing.T, s Endpoint, second int) string {
	t.Helper()
	w := get(s, "/metrics", second)
	if w.Code != http.StatusOK {
		t.Fatalf("%s at %d s: status %d", s.Name(), second, w.Code)
	}
	return w.Body.String()
}

func readPage(t *testing.T, text string) page {
	t.Helper()
	p := page{values: map[string]float64{}, byName: map[string][]string{}}
	kind := "" // of the family that the lines are in
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "# TYPE ") {
			kind = strings.Fields(line)[3]
		}
		if strings.HasPrefix(line, "#") {
			continue
		}
		nameEnd := strings.IndexAny(line, "{ ")
		labelsEnd := max(nameEnd, strings.LastIndexByte(line, '}')+1)
		name, series := line[:nameEnd], line[:labelsEnd]
		value, err := strconv.ParseFloat(strings.Fields(line[labelsEnd:])[0], 64)
		if err != nil {
			t.Fatal(err)
		}
		if _, repeated := p.values[series]; repeated {
			t.Fatalf("the page has %s twice", series)
		}
		p.values[series] = value
		p.byName[name] = append(p.byName[name], series)
		if kind != "gauge" && kind != "untyped" {
			p.counters = append(p.counters, series)
		}
	}
	return p
}

// sum adds up the series of that name which have all the given labels.
func (p page) sum(t *testing.T, name string, labels ...string) (total float64) {
	t.Helper()
	found := false
	for _, series := range p.byName[name] {
		lacks := func(label string) bool { return !strings.Contains(series, label) }
		if !slices.ContainsFunc(labels, lacks) {
			total += p.values[series]
			found = true
		}
	}
	if !found {
		t.Fatalf("no series %s%v", name, labels)
	}
	return total
}
