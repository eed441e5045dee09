package kube

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const (
	longestSearchPause = 10 * time.Second
	// The first list of targets waits for the first answers, so a pod that hangs gets little time for that one.
	firstSearchTimeout = 2 * time.Second
)

// searches asks pods for the pages that their specs leave in doubt, each until it is found.
type searches struct {
	options    scrape.Options
	firstPause time.Duration // it doubles with each try
	changed    chan<- struct{}

	current, former map[endpoint]*search // of this list of targets, and of the one before
	awaited         bool                 // some pod of this list has yet to be asked once
}

type search struct {
	stop   func()
	result atomic.Pointer[finding]
}

// finding is what a search knows so far.
type finding struct {
	asked  bool
	port   int  // that last answered, or 0
	serves bool // an engine's page is there, which ends the search
}

func newSearches(o scrape.Options) *searches {
	o.Extend = nil // no probe is sent
	o.Now = time.Now
	return &searches{options: o, firstPause: time.Second}
}

// begin starts a list of targets.
func (s *searches) begin() {
	s.former = s.current
	s.current = map[endpoint]*search{}
	s.awaited = false
}

// end stops the searches that the list has not asked about.
func (s *searches) end() {
	for key, one := range s.former {
		if s.current[key] == nil {
			one.stop()
		}
	}
}

// of returns what is known of a page, and starts to look for it if its container can be reached.
func (s *searches) of(ctx context.Context, g page, canBeReached bool, targetOf func(port int) scrape.Target) finding {
	key := g.pod.endpoint(g.ports[0])
	one := s.former[key]
	if one == nil && !canBeReached {
		return finding{}
	}
	if one == nil {
		var targets []scrape.Target
		for _, port := range g.ports {
			targets = append(targets, targetOf(port))
		}
		one = s.start(ctx, targets)
	}
	s.current[key] = one
	result := *one.result.Load()
	s.awaited = s.awaited || !result.asked
	return result
}

func (s *searches) start(ctx context.Context, targets []scrape.Target) *search {
	ctx, stop := context.WithCancel(ctx)
	one := &search{stop: stop}
	one.result.Store(new(finding))
	go func() {
		for pause := s.firstPause; ; pause = min(2*pause, longestSearchPause) {
			before := *one.result.Load()
			now := s.ask(ctx, targets, before)
			if now != before {
				one.result.Store(&now)
				signal(s.changed)
			}
			if now.serves || !sleep(ctx, pause) {
				return
			}
		}
	}()
	return one
}

// ask scrapes each port as any target is scraped, so that no sleeping engine is woken and no queue is emptied.
func (s *searches) ask(ctx context.Context, targets []scrape.Target, before finding) finding {
	options := s.options
	if !before.asked {
		options.Timeout = min(options.Timeout, firstSearchTimeout)
	}
	result := finding{asked: true, port: before.port}
	for _, t := range targets {
		scrape.NewPool([]scrape.Target{t}, options).ScrapeEach(ctx, func(sample model.Sample) {
			result.serves = s.isEngines(sample)
			if sample.State != model.Down {
				result.port = sample.Target.Port
			}
		})
		if result.serves {
			break
		}
	}
	return result
}

func (s *searches) isEngines(sample model.Sample) bool {
	if sample.State != model.Up {
		return sample.State == model.Asleep
	}
	engine := s.options.Catalog.Recognise(sample.Layout)
	return engine != nil && engine.Subject() == model.OfInstance
}
