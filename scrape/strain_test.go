package scrape

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmtop/llmtop/model"
)

// takingTime stands in for servers that answer after so long.
type takingTime time.Duration

func (d takingTime) RoundTrip(r *http.Request) (*http.Response, error) {
	time.Sleep(time.Duration(d))
	w := httptest.NewRecorder()
	text(goodPage)(w, r)
	return w.Result(), nil
}

// runStrained scrapes 100 servers into a store that takes one sample at a time, each for cost.
func runStrained(t *testing.T, servers takingTime, cost *atomic.Int64, observe func(p *Pool)) {
	synctest.Test(t, func(t *testing.T) {
		var urls []string
		for i := range 100 {
			urls = append(urls, fmt.Sprintf("http://gpu%d.invalid/page", i))
		}
		p := testPool(t, Options{Transport: servers}, urls...)
		store := make(chan struct{}, 1)
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			defer stop()
			observe(p)
		}()
		p.Run(ctx, func(model.Sample) {
			store <- struct{}{}
			time.Sleep(time.Duration(cost.Load()))
			<-store
		})
	})
}

func TestTheIntervalStretchesWhileThisMachineCannotKeepIt(t *testing.T) {
	var cost atomic.Int64
	cost.Store(int64(25 * time.Millisecond))
	runStrained(t, 0, &cost, func(p *Pool) {
		time.Sleep(time.Minute)
		fitsTheWork := 3*time.Second <= p.Interval() && p.Interval() <= 5*time.Second
		if !fitsTheWork || !strings.Contains(p.Trouble(), ", not 1s") {
			t.Errorf("with 2.5 s of work a round, got %s and %q", p.Interval(), p.Trouble())
		}
		cost.Store(0)
		time.Sleep(5 * time.Minute)
		if p.Interval() != time.Second || p.Trouble() != "" {
			t.Errorf("with none, got %s and %q", p.Interval(), p.Trouble())
		}
	})
}

func TestSlowServersDoNotStretchTheInterval(t *testing.T) {
	runStrained(t, takingTime(5*time.Second), new(atomic.Int64), func(p *Pool) {
		time.Sleep(time.Minute)
		if p.Interval() != time.Second {
			t.Errorf("got %s", p.Interval())
		}
	})
}
