package scrape

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/llmtop/llmtop/model"
)

// strain adds up the time that scrapes spend waiting for llmtop itself, and not for their servers.
type strain struct {
	waited, scrapes atomic.Int64
	loops           atomic.Int64 // running now
}

func (s *strain) note(waited time.Duration) {
	s.waited.Add(int64(waited))
	s.scrapes.Add(1)
}

// takeMean returns the mean wait since the last call.
func (s *strain) takeMean() time.Duration {
	return time.Duration(s.waited.Swap(0) / max(s.scrapes.Swap(0), 1))
}

// stretcher decides how many times longer than asked the interval must be.
type stretcher struct {
	factor       int
	behind, calm int // reviews in a row
}

// review is given the mean wait in an interval. One long pause, as after a suspend, changes nothing.
func (s *stretcher) review(waited, interval time.Duration) {
	const (
		reviewsToStretch = 3
		reviewsToShorten = 30
		largestFactor    = 60
	)
	switch {
	case waited > interval/4:
		s.behind++
		s.calm = 0
	case waited < interval/20:
		s.behind = 0
		s.calm++
	default:
		s.behind = 0
		s.calm = 0
	}
	switch {
	case s.behind == reviewsToStretch:
		*s = stretcher{factor: min(s.factor+(s.factor+1)/2, largestFactor)}
	case s.calm == reviewsToShorten:
		*s = stretcher{factor: max(s.factor*2/3, 1)}
	}
}

// govern stretches the interval while this machine cannot keep it, until ctx ends.
func (p *Pool) govern(ctx context.Context) {
	const shortestReview = time.Second
	s := stretcher{factor: 1}
	for {
		now := p.pace.Load()
		period := max(now.interval, shortestReview)
		select {
		case <-ctx.Done():
			return
		case <-now.changed:
			s = stretcher{factor: 1}
		case <-time.After(period):
			s.review(p.strain.takeMean(), period)
			next := newPace(now.asked, now.asked*time.Duration(s.factor))
			if next.interval != now.interval && p.pace.CompareAndSwap(now, next) {
				close(now.changed)
			}
		}
	}
}

// Trouble says what on this machine holds scraping back, if anything does.
func (p *Pool) Trouble() string {
	now := p.pace.Load()
	targets := p.strain.loops.Load()
	switch {
	case now.interval > now.asked:
		return fmt.Sprintf("this machine cannot keep up, so the interval is %s, not %s; raise --interval, or read the fleet through prom+",
			model.FormatSpan(now.interval), model.FormatSpan(now.asked))
	case targets > mostKept(p.fileLimit):
		return fmt.Sprintf("only %d files may be open, so some of the %d targets get a new connection for each scrape; "+
			"raise the hard limit (ulimit -Hn, or LimitNOFILE)", p.fileLimit, targets)
	}
	return ""
}

// mostKept leaves files for the scrapes that are under way, and for recordings.
func mostKept(fileLimit int64) int64 { return fileLimit * 3 / 4 }
