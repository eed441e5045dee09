// Package demo serves a simulated fleet and gives it a past, through the same scraper as any other.
package demo

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const (
	mostWithPast = 32
	pastLength   = 6 * time.Minute // the default range of the charts, and a window before it
	pastInterval = 2 * time.Second
)

// Fleet is a simulated fleet that is being served on loopback.
type Fleet struct {
	URLs    []string
	servers []*sim.Server
	start   time.Time
}

// Serve starts a fleet, which runs until ctx ends.
func Serve(ctx context.Context, instances int, seed uint64) (*Fleet, error) {
	f := &Fleet{start: time.Now()}
	if instances <= mostWithPast {
		f.start = f.start.Add(-pastLength)
	}
	f.servers = sim.NewFleet(sim.Options{Instances: instances, Seed: seed, Start: f.start})
	var err error
	f.URLs, err = sim.Listen(ctx, f.servers, time.Now)
	return f, err
}

// Targets returns the servers as named targets.
func (f *Fleet) Targets() ([]scrape.Target, error) {
	named := make([]string, len(f.URLs))
	for i, url := range f.URLs {
		named[i] = f.servers[i].Name() + "=" + url
	}
	return scrape.ParseTargets(named)
}

// ScrapePast delivers past-dated samples from the fleet's start until now. It must come before any other scrape.
func (f *Fleet) ScrapePast(ctx context.Context, targets []scrape.Target, options scrape.Options, deliver func(model.Sample)) {
	if len(f.servers) > mostWithPast {
		return
	}
	at := f.start
	options.Now, options.Interval = func() time.Time { return at }, pastInterval
	handlers := inProcess{}
	for i, url := range f.URLs {
		host, _, _ := strings.Cut(strings.TrimPrefix(url, "http://"), "/")
		handlers[host] = f.servers[i].Handler(options.Now)
	}
	options.Transport = handlers
	pool := scrape.NewPool(targets, options)
	for ; at.Before(time.Now().Add(-pastInterval/4)) && ctx.Err() == nil; at = at.Add(pastInterval) {
		pool.ScrapeEach(ctx, deliver)
	}
}

// inProcess answers requests without the network, by host and port.
type inProcess map[string]http.Handler

func (h inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h[request.URL.Host].ServeHTTP(recorder, request)
	return recorder.Result(), nil
}
