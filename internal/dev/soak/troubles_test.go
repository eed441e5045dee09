//go:build linux

package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

var troubledFor = flag.Duration("troubled-for", 5*time.Minute, "on the test's own clock")

// memoryPort is reached without a socket, so that a test's clock can run ahead.
type memoryPort struct{ handler atomic.Pointer[http.Handler] }

func (p *memoryPort) open(h http.Handler) { p.handler.Store(&h) }
func (p *memoryPort) close()              { p.handler.Store(nil) }

func (p *memoryPort) RoundTrip(r *http.Request) (response *http.Response, err error) {
	handler := p.handler.Load()
	if handler == nil {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	}
	defer func() {
		if recover() != nil {
			err = io.ErrUnexpectedEOF
		}
	}()
	answer := httptest.NewRecorder()
	(*handler).ServeHTTP(answer, r)
	return answer.Result(), nil
}

func TestOneServerIsNeverAmbiguousWhateverItsTroubles(t *testing.T) {
	const peace = 10
	catalog := rig.Must(model.NewCatalog())
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), *troubledFor)
		defer cancel()
		end, _ := ctx.Deadline()
		var targets []scrape.Target
		var troubled sync.WaitGroup
		for i := range calmServers {
			port := new(memoryPort)
			s := newServer(i, *seed, port)
			troubled.Go(func() { s.suffer(end, peace) })
			target := rig.Must(scrape.ParseTargets([]string{fmt.Sprintf("s%d=127.0.0.1:%d", i, 1+i)}))[0]
			targets = append(targets, target.Through(port))
		}
		store := model.NewStore(catalog, 8<<20)
		var mu sync.Mutex
		var events []model.Event
		next := 0
		pool := scrape.NewPool(targets, scrape.Options{Catalog: catalog, Interval: time.Second, Timeout: 5 * time.Second, Now: time.Now})
		pool.Run(ctx, func(sample model.Sample) {
			mu.Lock()
			defer mu.Unlock()
			store.Add(sample)
			var more []model.Event
			more, next = store.Events(next)
			events = append(events, more...)
		})
		troubled.Wait()
		restarts := 0
		for _, in := range store.Snapshot(model.Question{At: end}).Instances {
			restarts += in.Restarts
		}
		if restarts == 0 {
			t.Error("nothing restarted")
		}
		for _, event := range events {
			if event.State == model.Ambiguous {
				t.Errorf("%+v", event)
			}
		}
	})
}
