// Package demo serves a simulated fleet and gives it a past, through the same scraper as any other.
package demo

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const (
	mostWithPast = 32              // a bigger fleet starts with no history, as simulating one would delay its first frame
	pastLength   = 6 * time.Minute // the default range of the charts, and a window before it
	pastInterval = 3 * time.Second
)

// Fleet is a simulated fleet that is being served on loopback.
type Fleet struct {
	URLs         []string // of the inference servers
	ExporterURLs []string // of the GPU and host exporters on their machines

	endpoints []sim.Endpoint // the servers, then the exporters
	start     time.Time
	// knowsLimits gives the targets their batch limits. A scenario's cause must be found without them.
	knowsLimits bool
}

// Serve starts a fleet, which runs until ctx ends. It chooses the fleet's Start.
func Serve(ctx context.Context, o sim.Options) (*Fleet, error) {
	o.Start = time.Now()
	if o.Instances <= mostWithPast {
		o.Start = o.Start.Add(-pastLength)
	}
	f := newFleet(o)
	urls, err := sim.Listen(ctx, f.endpoints, time.Now)
	if err != nil {
		return nil, err
	}
	f.URLs, f.ExporterURLs = urls[:o.Instances:o.Instances], urls[o.Instances:]
	return f, nil
}

func newFleet(o sim.Options) *Fleet {
	f := &Fleet{start: o.Start, knowsLimits: o.Scenario == ""}
	servers := sim.NewFleet(o)
	for _, server := range servers {
		f.endpoints = append(f.endpoints, server)
	}
	f.endpoints = append(f.endpoints, sim.NewExporters(servers)...)
	return f
}

// Targets returns the servers and then the exporters as named targets.
func (f *Fleet) Targets() ([]scrape.Target, error) {
	named := make([]string, len(f.endpoints))
	for i, url := range slices.Concat(f.URLs, f.ExporterURLs) {
		named[i] = f.endpoints[i].Name() + "=" + url
	}
	// Parsed apart, so that the limit on targets counts servers, as the user does.
	servers, err := scrape.ParseTargets(named[:len(f.URLs)])
	if err != nil {
		return nil, err
	}
	for i, target := range servers {
		if server, ok := f.endpoints[i].(*sim.Server); ok && f.knowsLimits {
			about := target.About()
			about.BatchLimit = server.BatchLimit()
			servers[i] = target.WithAbout(about)
		}
	}
	exporters, err := scrape.ParseTargets(named[len(f.URLs):])
	return append(servers, exporters...), err
}

// ScrapePast delivers past-dated samples from the fleet's start until now. It must come before any other scrape.
func (f *Fleet) ScrapePast(ctx context.Context, targets []scrape.Target, options scrape.Options, deliver func(model.Sample)) {
	if len(f.URLs) > mostWithPast {
		return
	}
	at := f.start
	options.Now = func() time.Time { return at }
	options.Interval = pastInterval
	pool := f.inProcessPool(targets, options)
	isPast := func() bool { return at.Before(time.Now().Add(-pastInterval / 6)) } // keeps clear of the first live scrape
	for ; isPast() && ctx.Err() == nil; at = at.Add(pastInterval) {
		pool.ScrapeEach(ctx, deliver)
	}
}

// inProcessPool scrapes the servers at the times of the options' clock.
func (f *Fleet) inProcessPool(targets []scrape.Target, options scrape.Options) *scrape.Pool {
	handlers := inProcess{}
	for i, url := range slices.Concat(f.URLs, f.ExporterURLs) {
		host, _, _ := strings.Cut(strings.TrimPrefix(url, "http://"), "/")
		handlers[host] = f.endpoints[i].Handler(options.Now)
	}
	options.Transport = handlers
	return scrape.NewPool(targets, options)
}

// inProcess answers requests without the network, by host and port.
type inProcess map[string]http.Handler

func (h inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h[request.URL.Host].ServeHTTP(recorder, request)
	return recorder.Result(), nil
}
