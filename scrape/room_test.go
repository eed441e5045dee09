package scrape

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmtop/llmtop/model"
)

// pageOf has so many series of about 300 bytes. A thousand or more of those make a large page.
func pageOf(name string, series int) string {
	var page strings.Builder
	page.WriteString(goodPage)
	for i := range series {
		fmt.Fprintf(&page, "other{of=%q,id=\"%0280d\"} 1\n", name, i)
	}
	return page.String()
}

// fleet is a pool whose servers give the pages of a map, by host. Its large pages have 16 MiB, of which 4 are the reserve.
type fleet struct {
	*Pool
	pages map[string]string
}

func newFleet(t *testing.T, hosts ...string) *fleet {
	f := &fleet{pages: map[string]string{}}
	server := roundTripper(func(r *http.Request) (*http.Response, error) {
		page := f.pages[r.URL.Hostname()]
		return &http.Response{StatusCode: http.StatusOK, ContentLength: int64(len(page)), Body: io.NopCloser(strings.NewReader(page))}, nil
	})
	var urls []string
	for _, host := range hosts {
		urls = append(urls, "http://"+host+":1/page")
	}
	f.Pool = testPool(t, Options{Transport: server}, urls...)
	f.rooms.large = newRoom(16<<20, "large")
	return f
}

// expectUp scrapes each target a few times, since the outcome must be steady.
func (f *fleet) expectUp(t *testing.T, want string) {
	t.Helper()
	for range 3 {
		var up []string
		f.ScrapeEach(t.Context(), func(s model.Sample) {
			namesLimit := strings.Contains(s.Cause, "16 MiB for all large pages") && strings.Contains(s.Cause, "GOMEMLIMIT")
			if s.State == model.Up {
				up = append(up, s.Target.Host)
			} else if s.State != model.Down || !namesLimit {
				t.Errorf("%s is %s: %s", s.Target.Host, s.State, s.Cause)
			}
		})
		if got := strings.Join(up, " "); got != want {
			t.Fatalf("%q are up, want %q", got, want)
		}
	}
}

const fiveMiB = 6000 // series

func TestLargePagesShareALimit(t *testing.T) {
	f := newFleet(t, "a", "b", "c", "small")
	for _, host := range []string{"a", "b", "c"} {
		f.pages[host] = pageOf(host, fiveMiB)
	}
	f.pages["small"] = pageOf("small", 800)
	f.expectUp(t, "a b small")

	t.Log("a page that is in may grow into the reserve")
	f.pages["b"] = pageOf("b", fiveMiB*2)
	f.expectUp(t, "a b small")

	t.Log("one that outgrows it is put out, and comes back when it shrinks")
	f.pages["a"] = pageOf("a", fiveMiB*2)
	f.expectUp(t, "b small")
	f.pages["a"] = pageOf("a", fiveMiB-1)
	f.expectUp(t, "a b small")

	t.Log("a page that shrinks gives its room back")
	f.pages["b"] = goodPage
	f.expectUp(t, "a b c small")
}

func TestTargetsThatShareAPageCanAllChangeIt(t *testing.T) {
	var hosts []string
	for i := range 60 {
		hosts = append(hosts, fmt.Sprint("h", i))
	}
	f := newFleet(t, hosts...)
	for _, version := range []string{"v1", "v2"} {
		for _, host := range hosts {
			f.pages[host] = pageOf(version, 3000)
		}
		f.expectUp(t, strings.Join(hosts, " "))
	}
}

func TestEntitiesAndLabelsCountAsWellAsBytes(t *testing.T) {
	var gpus, labels strings.Builder
	for i := range 400 {
		fmt.Fprintf(&gpus, "DCGM_FI_DEV_GPU_UTIL{UUID=\"%d\"} 1\n", i)
	}
	for i := range 200 {
		fmt.Fprintf(&labels, "a%d=\"\",", i)
	}
	f := newFleet(t, "first", "gpus", "labels")
	f.pages["first"] = pageOf("first", 1000)
	f.pages["gpus"] = gpus.String()
	f.pages["labels"] = strings.Repeat("a{"+labels.String()+"} 1\n", 1500)
	f.expectUp(t, "first")
}

func TestATargetThatLeavesGivesItsRoomBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t, "small")
		f.pages = map[string]string{"a": pageOf("a", 2*fiveMiB), "b": pageOf("b", 2*fiveMiB), "small": goodPage}
		targets, err := ParseTargets([]string{"http://a:1/page", "http://b:1/page"})
		if err != nil {
			t.Fatal(err)
		}
		f.Find("", func(_ context.Context, update func([]Target, error)) {
			update(targets, nil)
			time.Sleep(25 * time.Second)
			update(targets[1:], nil)
		})
		ctx, stop := context.WithTimeout(t.Context(), 32*time.Second)
		defer stop()
		var mu sync.Mutex
		var states []string
		f.Run(ctx, func(s model.Sample) {
			mu.Lock()
			defer mu.Unlock()
			if s.Target.Host == "b" {
				states = append(states, string(s.State))
			}
		})
		if got := strings.Join(states, " "); !strings.HasPrefix(got, "starting down down down up") {
			t.Errorf("b was %s", got)
		}
	})
}

func TestTheLargestOrdinaryFleetFits(t *testing.T) {
	catalog := builtinCatalog(t)
	vllm := simulatedPages(time.Hour)[1]
	var s scanner
	if err := s.scan(vllm); err != nil || len(vllm) < 50_000 {
		t.Fatalf("a page of %d bytes: %v", len(vllm), err)
	}
	rooms := newRooms(1 << 30)
	rooms.large.used = rooms.large.limit
	for i := range MostTargets {
		page := s.template
		if i < 1000 {
			page = new(*page) // one of its own
		}
		p := place{rooms: rooms}
		if err := p.take(page, catalog); err != nil {
			t.Fatalf("target %d: %v", i, err)
		}
	}
}

// It is not parallel, since it weighs the whole heap.
func TestWhatPagesKeepIsWithinTheLimit(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	var hosts []string
	for i := range 16 {
		hosts = append(hosts, fmt.Sprint("h", i))
	}
	f := newFleet(t, hosts...)
	store := model.NewStore(builtinCatalog(t), 1<<20)
	before := heap()
	for version := range 3 {
		for _, host := range hosts {
			f.pages[host] = pageOf(fmt.Sprint(host, version), fiveMiB)
		}
		f.ScrapeEach(t.Context(), store.Add)
	}
	clear(f.pages)
	if kept, counted := heap()-before, f.rooms.large.used; kept > counted || kept < counted/2 {
		t.Errorf("the pages keep %d bytes, and count as %d", kept, counted)
	}
	runtime.KeepAlive(store)
	runtime.KeepAlive(f)
}

func TestOnlySoManyPagesOutgrowTheirBuffersAtOnce(t *testing.T) {
	f := newFleet(t, "known", "new", "small")
	f.pages = map[string]string{"known": pageOf("known", 2000), "small": pageOf("small", 800)}
	scrapeOnce(t, f.Pool)
	f.pages["new"] = f.pages["known"]
	for range cap(growingPages) {
		growingPages <- struct{}{}
		defer func() { <-growingPages }()
	}
	f.ScrapeEach(t.Context(), func(s model.Sample) {
		if waits := s.Cause == errTooManyLarge.cause; waits != (s.Target.Host == "new") {
			t.Errorf("%s is %s: %s", s.Target.Host, s.State, s.Cause)
		}
	})
}
