package scrape

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/model"
)

func TestPagesAtTheLimitsAreRead(t *testing.T) {
	const running = "vllm:num_requests_running 1\n"
	for name, page := range map[string]string{
		"64 MiB":         running + strings.Repeat("#", mostPageBytes-len(running)),
		"200,000 series": running + strings.Repeat("a 1\n", mostSeries-1),
		"64 levels":      `{"models":[],"a":` + strings.Repeat("[", deepestJSON-1) + strings.Repeat("]", deepestJSON-1) + "}",
	} {
		sample := scrapeOnce(t, testPool(t, Options{}, serve(t, routes{"/api/ps": text(page)})+"/api/ps"))
		if sample.State != model.Up {
			t.Errorf("%s: %s", name, sample.Cause)
		}
	}
}

func TestShortAnswersCannotSpellOutLongOnes(t *testing.T) {
	const (
		llama  = "llamacpp:requests_processing 1\n"
		router = `{"role":"router"}`
	)
	for name, c := range map[string]struct {
		routes routes
		cause  string
		series int
	}{
		"slots": {
			routes: routes{"/metrics": text(llama), "/slots": text("[{}" + strings.Repeat(",{}", mostListed) + "]")},
			series: 1,
		},
		"a model's name on each line": {
			routes: routes{
				"/props":   text(router),
				"/metrics": text(strings.Repeat("a 1\n", 100_000)),
				"/models":  text(`{"data":[{"id":"` + strings.Repeat("a", 100_000) + `","status":{"value":"loaded"}}]}`),
			},
			cause: "4 MiB",
		},
		"a label given again and again": {
			routes: routes{"/metrics": text(`{"models":[{` + strings.Repeat(`"name":"a","b":1,`, 50_000) + `"c":1}]}`)},
			cause:  "no engine",
		},
	} {
		sample := scrapeOnce(t, testPool(t, Options{}, serve(t, c.routes)))
		if !strings.Contains(sample.Cause, c.cause) || len(sample.Values) != c.series {
			t.Errorf("%s: %d series, and the cause %q", name, len(sample.Values), sample.Cause)
		}
	}
}

func TestOnlyPagesThatAreNotSmallWaitForATurn(t *testing.T) {
	for range cap(parsingTurns) {
		parsingTurns <- struct{}{}
		defer func() { <-parsingTurns }()
	}
	ended, end := context.WithCancel(t.Context())
	end()
	for page, waits := range map[string]bool{
		strings.Repeat("a 1\n", 20_000):         false,
		strings.Repeat("a 1\n", 40_000):         true,
		strings.Repeat("[", 10_000):             false,
		"\ufeff " + strings.Repeat("[", 20_000): true,
	} {
		if err := inTurn(ended, []byte(page), func() error { return nil }); errors.Is(err, context.Canceled) != waits {
			t.Errorf("%d bytes of %q: %v", len(page), page[:8], err)
		}
	}
}
