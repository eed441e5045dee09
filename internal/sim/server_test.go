package sim

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestNamesArePlainAndUnique(t *testing.T) {
	plain := regexp.MustCompile(`^[A-Za-z0-9._-]+$`)
	seen := map[string]bool{}
	for _, s := range NewFleet(Options{Instances: 1000, Start: testStart}) {
		if !plain.MatchString(s.Name()) || seen[s.Name()] {
			t.Errorf("name %q is odd or repeated", s.Name())
		}
		seen[s.Name()] = true
	}
	if len(seen) != 1000 {
		t.Errorf("got %d servers, want 1000", len(seen))
	}
}

func withoutScrapeCounts(body string) string {
	var kept strings.Builder
	for line := range strings.Lines(body) {
		if !strings.Contains(line, `endpoint="/metrics"`) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func bodyAt(s Endpoint, path string, second int) string {
	return withoutScrapeCounts(get(s, path, second).Body.String())
}

func TestPagesDoNotDependOnEarlierScrapes(t *testing.T) {
	t.Parallel()
	const end = 400 // after a restart, during a surge
	watched, unwatched, other := testFleet(1), testFleet(1), testFleet(2)
	for i, s := range watched {
		for second := 0; second < end; second += 11 {
			get(s, "/metrics", second)
			get(s, "/slots", second)
		}
		for _, path := range []string{"/metrics", "/slots"} {
			if bodyAt(s, path, end) != bodyAt(unwatched[i], path, end) {
				t.Errorf("%s: scraping changed %s", s.Name(), path)
			}
		}
		if bodyAt(testFleet(1)[i], "/metrics", 0) == bodyAt(other[i], "/metrics", 0) {
			t.Errorf("%s: another seed gave the same page", s.Name())
		}
	}
}

func TestCopiesOfAProfileDiffer(t *testing.T) {
	fleet := NewFleet(Options{Instances: 2 * defaultInstances, Start: testStart})
	if bodyAt(fleet[0], "/metrics", 0) == bodyAt(fleet[defaultInstances], "/metrics", 0) {
		t.Error("two servers gave the same page")
	}
	if code := get(fleet[defaultInstances+restartingVLLM], "/health", 185).Code; code != http.StatusOK {
		t.Errorf("the second copy restarts with the first: status %d", code)
	}
}

func TestTimeNeverGoesBack(t *testing.T) {
	s := testFleet(1)[restartingVLLM]
	var wg sync.WaitGroup
	for second := 0; second <= 300; second += 10 {
		wg.Go(func() { get(s, "/metrics", second) })
	}
	wg.Wait()
	if bodyAt(s, "/metrics", 100) != bodyAt(testFleet(1)[restartingVLLM], "/metrics", 300) {
		t.Error("an earlier time did not give the latest page")
	}
}

func TestPagesSayThatTheyAreSimulated(t *testing.T) {
	for _, s := range testFleet(1) {
		w := get(s, "/metrics", 0)
		first, _, _ := strings.Cut(w.Body.String(), "\n")
		if !strings.HasPrefix(first, "# ") || !strings.Contains(first, "simulated") {
			t.Errorf("%s begins with %q", s.Name(), first)
		}
		if scrape(t, s, 0).sum(t, "llmtop_simulated") != 1 {
			t.Errorf("%s: llmtop_simulated is not 1", s.Name())
		}
		if got := w.Header().Get("Content-Length"); got != strconv.Itoa(w.Body.Len()) {
			t.Errorf("%s: Content-Length %s for %d bytes", s.Name(), got, w.Body.Len())
		}
	}
}

func TestEachEngineHasItsOwnPaths(t *testing.T) {
	fleet := testFleet(1)
	for index, served := range map[int]map[string]bool{
		busyVLLM:     {"/health": true},
		firstSGLang:  {"/health": true},
		onlyFurnace:  {"/healthz": true},
		onlyLlamaCpp: {"/health": true, "/slots": true, "/props": true},
	} {
		for _, path := range []string{"/", "/health", "/healthz", "/slots", "/props"} {
			want := http.StatusNotFound
			if served[path] {
				want = http.StatusOK
			}
			if got := get(fleet[index], path, 0).Code; got != want {
				t.Errorf("%s%s: status %d, want %d", fleet[index].Name(), path, got, want)
			}
		}
	}
}

func TestCountersNeverFall(t *testing.T) {
	t.Parallel()
	for i, s := range testFleet(1) {
		from := 0
		if i == restartingVLLM {
			from = 195
		}
		before := scrape(t, s, from)
		for second := from + 41; second < 480; second += 41 {
			after := scrape(t, s, second)
			for _, series := range before.counters {
				if after.values[series] < before.values[series] {
					t.Fatalf("%s at %d s: %s fell", s.Name(), second, series)
				}
			}
			before = after
		}
	}
}

func TestRestart(t *testing.T) {
	s := testFleet(1)[restartingVLLM]
	before := scrape(t, s, 179)
	for _, second := range []int{180, 194} {
		for _, path := range []string{"/metrics", "/health"} {
			if code := get(s, path, second).Code; code != http.StatusServiceUnavailable {
				t.Errorf("%s at %d s: status %d", path, second, code)
			}
		}
	}
	after := scrape(t, s, 195)
	if len(after.counters) == 0 {
		t.Error("the page has no counter")
	}
	for _, series := range after.counters {
		if after.values[series] != 0 {
			t.Errorf("%s begins at %v", series, after.values[series])
		}
	}
	const started = "process_start_time_seconds"
	if got := int64(after.sum(t, started)); got != testStart.Unix()+195 || before.sum(t, started) > float64(testStart.Unix()) {
		t.Errorf("start time went from %v to %v", before.sum(t, started), got)
	}
	if scrape(t, s, 210).sum(t, "vllm:num_requests_running") == 0 {
		t.Error("no load after the restart")
	}
}
