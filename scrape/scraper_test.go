package scrape

import (
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmtop/llmtop/model"
)

const goodPage = "vllm:num_requests_running 3\nvllm:prompt_tokens_total 777\nvllm:generation_tokens_total 123456\n"

var loadCatalog = sync.OnceValues(func() (*model.Catalog, error) { return model.NewCatalog() })

func builtinCatalog(t testing.TB) *model.Catalog {
	catalog, err := loadCatalog()
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func testPool(t *testing.T, o Options, texts ...string) *Pool {
	t.Helper()
	targets, err := ParseTargets(texts)
	if err != nil {
		t.Fatal(err)
	}
	o.Catalog = builtinCatalog(t)
	o.Interval = time.Second
	o.Now = time.Now
	o.Timeout = cmp.Or(o.Timeout, time.Minute)
	return NewPool(targets, o)
}

// routes holds a server's handlers by path.
type routes map[string]http.HandlerFunc

func serve(t *testing.T, handlers routes) string {
	mux := http.NewServeMux()
	for path, handler := range handlers {
		mux.Handle(path, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func scrapeOnce(t *testing.T, p *Pool) model.Sample {
	sample, _ := p.scrapers[0].scrape(t.Context())
	return sample
}

func text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

// raw writes bytes straight to the connection, and closes it.
func raw(answer string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, answer)
			_ = conn.Close()
		}
	}
}

func endless(w io.Writer) {
	chunk := []byte(strings.Repeat("# filler\n", 8000))
	for {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func endlessGzip(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Encoding", "gzip")
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	endless(zipped)
}

func TestBadAnswers(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\n"
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		cause   string
	}{
		"endless":         {cause: "64 MiB", handler: func(w http.ResponseWriter, _ *http.Request) { endless(w) }},
		"swelling":        {cause: "64 MiB", handler: endlessGzip},
		"too many series": {cause: "200,000 series", handler: text(strings.Repeat("a 1\n", mostSeries+1))},
		"deep JSON":       {cause: "64 levels", handler: text(strings.Repeat("[", 65) + strings.Repeat("]", 65))},
		"JSON cut short":  {cause: "cut short", handler: text(`{"uptime_seconds": 5, "llm": [{"name": "x"`)},
		"redirect loop":   {cause: "redirects", handler: http.RedirectHandler("/metrics", http.StatusFound).ServeHTTP},
		"short of length": {cause: "cut short", handler: raw(ok + "Content-Length: 999\r\n\r\n" + goodPage)},
		"short of chunks": {cause: "cut short", handler: raw(ok + "Transfer-Encoding: chunked\r\n\r\n4\r\na 1\n\r\n")},
		"bad gzip":        {cause: "gzip", handler: raw("HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + goodPage)},
		"not HTTP":        {cause: "not HTTP", handler: raw("SSH-2.0-server\r\n")},
	} {
		t.Run(name, func(t *testing.T) {
			sample := scrapeOnce(t, testPool(t, Options{}, serve(t, routes{"/metrics": c.handler})))
			if sample.State != model.Down || !strings.Contains(sample.Cause, c.cause) {
				t.Errorf("%s: %s; want down: %s", sample.State, sample.Cause, c.cause)
			}
		})
	}
}

func TestContentCodingsIgnoreCase(t *testing.T) {
	for _, coding := range []string{"gzip", "GZIP", "X-Gzip"} {
		answer := raw("HTTP/1.0 200 OK\r\nContent-Encoding: " + coding + "\r\n\r\n" + zipped(goodPage))
		if sample := scrapeOnce(t, testPool(t, Options{}, serve(t, routes{"/metrics": answer}))); len(sample.Values) != 3 {
			t.Errorf("%s: %+v", coding, sample)
		}
	}
}

func TestAHealthyPageIsUpWhateverOtherPathsAnswer(t *testing.T) {
	const llamaPage = "llamacpp:requests_processing 1\nllamacpp:n_decode_total 5\n"
	loop := http.RedirectHandler("/x", http.StatusFound)
	others := map[string]http.HandlerFunc{"a reset": raw(""), "HTML": text("<html>"), "a loop": loop.ServeHTTP}
	for _, status := range []int{400, 401, 403, 429, 500, 502, 503, 504} {
		others[fmt.Sprint(status)] = func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "loading", status) }
	}
	for name, other := range others {
		for _, page := range []string{goodPage, llamaPage, strconv.Quote(llamaPage)} {
			var propsAnswer atomic.Bool
			propsAnswer.Store(page != goodPage)
			props := func(w http.ResponseWriter, r *http.Request) {
				if propsAnswer.Swap(false) {
					text(`{"total_slots":4}`)(w, r)
				} else {
					other(w, r)
				}
			}
			p := testPool(t, Options{}, serve(t, routes{"/metrics": text(page), "/props": props, "/": other}))
			for i := range 3 {
				if sample := scrapeOnce(t, p); sample.State != model.Up || sample.Skipped > 0 {
					t.Errorf("%.10s with %s, scrape %d: %s: %s", page, name, i, sample.State, sample.Cause)
				}
			}
		}
	}
}

func TestABodyThatOnlyTheConnectionEndsIsNeverTakenCutShort(t *testing.T) {
	var length atomic.Int64
	unframed := func(w http.ResponseWriter, r *http.Request) {
		raw("HTTP/1.0 200 OK\r\n\r\n"+goodPage[:length.Load()])(w, r)
	}
	p := testPool(t, Options{}, serve(t, routes{"/metrics": unframed}))
	for cut := range len(goodPage) {
		length.Store(int64(len(goodPage)))
		if sample := scrapeOnce(t, p); sample.State != model.Up || sample.Values[2] != 123456 {
			t.Fatalf("the whole page: %+v", sample)
		}
		length.Store(int64(cut))
		if sample := scrapeOnce(t, p); sample.State == model.Up && len(sample.Values) > 0 {
			t.Errorf("cut after %q, it reads %v", goodPage[:cut], sample.Values)
		}
		if sample := scrapeOnce(t, p); len(sample.Values) > 0 && goodPage[cut-1] != '\n' {
			t.Errorf("cut after %q again, it reads %v", goodPage[:cut], sample.Values)
		}
	}
}

func TestCredentialsFollowARedirectOnlyOnTheSameHostAndPort(t *testing.T) {
	seen := make(chan string, 1)
	record := func(w http.ResponseWriter, r *http.Request) {
		seen <- fmt.Sprint(r.Header)
		text(goodPage)(w, r)
	}
	redirect := func(to string) http.HandlerFunc {
		return http.RedirectHandler(to, http.StatusTemporaryRedirect).ServeHTTP
	}
	elsewhere := serve(t, routes{"/page": record})
	url := serve(t, routes{"/here": redirect("/page"), "/away": redirect(elsewhere + "/page"), "/page": record})
	options := Options{Token: func() string { return "secret" }, Header: http.Header{"X-Key": {"secret"}}}
	for path, want := range map[string]int{"/here?key=secret": 2, "/away?key=secret": 0} {
		if sample := scrapeOnce(t, testPool(t, options, url+path)); sample.State != model.Up {
			t.Fatalf("%s: %s", path, sample.Cause)
		}
		if header := <-seen; strings.Count(header, "secret") != want || !strings.Contains(header, "text/plain") {
			t.Errorf("%s led to a request with %s", path, header)
		}
	}
}

func TestNoTextOfADocumentIsKeptUnlessAnEngineNamesIt(t *testing.T) {
	for name, handlers := range map[string]routes{
		"Furnace": {
			"/metrics": text(`{"uptime_seconds": 1, "key": "secret",
				"llm": [{"name": "x", "last": "secret", "requests_running": 1, "requests_waiting": 0}]}`),
		},
		"llama.cpp": {
			"/metrics": text("llamacpp:requests_processing 1\n"),
			"/props":   text(`{"model_alias": "x", "chat_template": "secret"}`),
			"/slots":   text(`[{"id": 0, "prompt": "secret", "generated": "secret", "params": {"secret": 1}}]`),
		},
	} {
		p := testPool(t, Options{}, serve(t, handlers))
		sample := scrapeOnce(t, p)
		kept := p.scrapers[0].scanner.template.text
		if sample.State != model.Up || strings.Contains(kept, "secret") || !strings.Contains(kept, `model="x"`) {
			t.Errorf("%s is %s, and keeps %s", name, sample.State, kept)
		}
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// actAsNamed stands in for servers that are "hung", rate "limited", or well under any other name.
func actAsNamed(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	switch r.URL.Hostname() {
	case "hung":
		<-r.Context().Done()
		return nil, r.Context().Err()
	case "limited":
		recorder.Header().Set("Retry-After", "3")
		recorder.WriteHeader(http.StatusTooManyRequests)
	}
	text(goodPage)(recorder, r)
	return recorder.Result(), nil
}

// runFor runs a pool on a simulated clock, and returns when each host's scrapes began, in milliseconds.
func runFor(t *testing.T, span time.Duration, during func(*Pool), hosts ...string) map[string][]int64 {
	starts := map[string][]int64{}
	synctest.Test(t, func(t *testing.T) {
		p := testPool(t, Options{Timeout: 4 * time.Second, Transport: roundTripper(actAsNamed)}, hosts...)
		ctx, stop := context.WithTimeout(t.Context(), span)
		defer stop()
		began := time.Now()
		samples := make(chan model.Sample, 1000)
		go during(p)
		p.Run(ctx, func(s model.Sample) { samples <- s })
		close(samples)
		for s := range samples {
			starts[s.Target.Host] = append(starts[s.Target.Host], s.Start.Sub(began).Milliseconds())
		}
	})
	return starts
}

func TestLoopsSpreadOutAndBackOffAlone(t *testing.T) {
	starts := runFor(t, 9900*time.Millisecond, func(*Pool) {}, "a:1", "hung:1", "b:1", "limited:1")
	for host, want := range map[string][]int64{
		"a":       {0, 1000, 2000, 3000, 4000, 5000, 6000, 7000, 8000, 9000},
		"b":       {2, 1002, 2500, 3500, 4500, 5500, 6500, 7500, 8500, 9500},
		"hung":    {1, 5001},
		"limited": {3, 3003, 7750},
	} {
		if !slices.Equal(starts[host], want) {
			t.Errorf("%s was scraped at %v, want %v", host, starts[host], want)
		}
	}
}

func TestChangingTheInterval(t *testing.T) {
	starts := runFor(t, 7900*time.Millisecond, func(p *Pool) {
		time.Sleep(1200 * time.Millisecond)
		p.SetInterval(time.Minute)
		time.Sleep(5 * time.Second)
		p.SetInterval(time.Second)
	}, "a:1")
	if want := []int64{0, 1000, 2000, 6200, 7000}; !slices.Equal(starts["a"], want) {
		t.Errorf("scraped at %v, want %v", starts["a"], want)
	}
}
