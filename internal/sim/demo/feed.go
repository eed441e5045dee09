package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// A Feed scrapes a fleet and its exporters in simulated time, with no sockets.
type Feed struct {
	pool     *scrape.Pool
	interval time.Duration
	next     time.Time
}

// NewFeed returns a feed whose first scrape is at o.Start.
func NewFeed(o sim.Options, catalog *model.Catalog, interval time.Duration) (*Feed, error) {
	fleet := newFleet(o)
	var urls []string
	for _, endpoint := range fleet.endpoints {
		urls = append(urls, fmt.Sprintf("http://%s.invalid:8000/metrics", endpoint.Name()))
	}
	fleet.URLs, fleet.ExporterURLs = urls[:o.Instances], urls[o.Instances:]
	targets, err := fleet.Targets()
	if err != nil {
		return nil, err
	}
	f := &Feed{interval: interval, next: o.Start}
	f.pool = fleet.inProcessPool(targets, scrape.Options{
		Catalog: catalog, Interval: interval, Timeout: time.Minute, Now: func() time.Time { return f.next },
	})
	return f, nil
}

// Until delivers the samples that are due up to and including end. A later call goes on from there.
func (f *Feed) Until(ctx context.Context, end time.Time, deliver func(model.Sample)) {
	for ; !f.next.After(end) && ctx.Err() == nil; f.next = f.next.Add(f.interval) {
		f.pool.ScrapeEach(ctx, deliver)
	}
}
