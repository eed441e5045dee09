package scrape

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	mostPageBytes  = 64 << 20
	smallPageBytes = 128 << 10
	mostErrorBytes = 4 << 10
	mostRedirects  = 5
)

// A page that grows past this, and past twice its target's last good one, waits for one of
// a few turns at a buffer of the full size. So many endless bodies cannot fill memory together.
const largePageBytes, largePagesAtOnce = 1 << 20, 2

var (
	pageBuffers    = sync.Pool{New: func() any { return new(make([]byte, 0, smallPageBytes)) }}
	largeBuffers   = sync.Pool{New: func() any { return new(make([]byte, 0, mostPageBytes+1)) }}
	largePageTurns = make(chan struct{}, largePagesAtOnce)
)

// page is a body being read. It must be released.
type page struct {
	bytes    []byte
	path     string    // of the URL that it came from
	answered time.Time // when its header came
	unframed bool      // only the end of the connection marked its end
	saved    bool
	usual    int // the size of its target's last good page

	small, large *[]byte
}

func (p *page) release() {
	if p.small != nil {
		pageBuffers.Put(p.small)
	}
	if p.large != nil {
		largeBuffers.Put(p.large)
		<-largePageTurns
	}
}

// read replaces the page by a body of at most limit bytes.
func (p *page) read(ctx context.Context, body io.Reader, limit int) error {
	for p.bytes = p.bytes[:0]; ; {
		if len(p.bytes) == cap(p.bytes) {
			if err := p.grow(ctx); err != nil {
				return err
			}
		}
		n, err := body.Read(p.bytes[len(p.bytes):cap(p.bytes)])
		switch p.bytes = p.bytes[:len(p.bytes)+n]; {
		case len(p.bytes) > limit:
			return errTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

func (p *page) grow(ctx context.Context) error {
	// It gets a buffer only once there is a body, so that servers that are slow to answer hold none.
	if p.small == nil && len(p.bytes) < smallPageBytes {
		p.small = pageBuffers.Get().(*[]byte)
		p.bytes = append(*p.small, p.bytes...)
		return nil
	}
	if len(p.bytes) < max(largePageBytes, 2*p.usual) {
		p.bytes = append(make([]byte, 0, max(2*len(p.bytes), p.usual+p.usual/8, 4096)), p.bytes...)
		return nil
	}
	if p.large == nil {
		select {
		case largePageTurns <- struct{}{}:
			p.large = largeBuffers.Get().(*[]byte)
		case <-ctx.Done():
			return errTooManyLarge
		}
	}
	p.bytes = append(*p.large, p.bytes...)
	return nil
}

// fetcher makes requests with one set of credentials.
type fetcher struct {
	options Options
	client  *http.Client
}

func newClient(o Options) *http.Client {
	transport := o.Transport
	if transport == nil {
		transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: o.TLS, DisableCompression: true,
			MaxIdleConnsPerHost: MostTargets, IdleConnTimeout: 2 * time.Minute, MaxResponseHeaderBytes: mostHeaderBytes,
			TLSHandshakeTimeout: o.Timeout,
		}
	}
	return &http.Client{Transport: transport, CheckRedirect: followRedirect}
}

// direct returns a cheaper fetcher for one goroutine, unless something stands in for the network.
func (f *fetcher) direct(spare *atomic.Int64) *fetcher {
	if f.options.Transport != nil {
		return f
	}
	client := *f.client
	client.Transport = &directTransport{general: f.client.Transport.(*http.Transport), spare: spare}
	return &fetcher{f.options, &client}
}

// followRedirect keeps credentials, and every header of the user's, from going to another host or port.
func followRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > mostRedirects {
		return errRedirectLoop
	}
	next.Header.Del("Referer")
	if first := via[0].URL; hostAndPort(next.URL) != hostAndPort(first) || next.URL.Scheme != first.Scheme {
		next.Header, next.Host = plainHeader(next.URL), ""
	}
	return nil
}

func plainHeader(u *url.URL) http.Header {
	// Furnace answers in JSON, which has no buckets, unless text is asked for first.
	header := http.Header{"Accept": {"text/plain;version=0.0.4, application/json;q=0.5, */*;q=0.1"}, "User-Agent": {"llmtop"}}
	if !isLoopback(u.Hostname()) {
		header["Accept-Encoding"] = []string{"gzip"}
	}
	return header
}

func (f *fetcher) newRequest(ctx context.Context, u *url.URL) *http.Request {
	request := &http.Request{Method: http.MethodGet, URL: u, Header: plainHeader(u), Host: f.options.Header.Get("Host")}
	if password, _ := u.User.Password(); u.User != nil {
		request.SetBasicAuth(u.User.Username(), password)
	} else if f.options.Token != nil {
		request.Header.Set("Authorization", "Bearer "+f.options.Token())
	}
	for name, values := range f.options.Header {
		request.Header[name] = slices.Clip(values)
	}
	return request.WithContext(ctx)
}

// fetch reads the body at a URL into a page. An answer other than 200 is a *failure.
func (f *fetcher) fetch(ctx context.Context, u *url.URL, into *page, limit int) error {
	response, err := f.client.Do(f.newRequest(ctx, u))
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, mostErrorBytes)) // the status says enough without it
		return statusFailure(response, body, f.options.Catalog)
	}
	if response.ContentLength > int64(limit) {
		return errTooLarge
	}
	var body io.Reader = response.Body
	compressed := response.Header.Get("Content-Encoding") == "gzip"
	if compressed {
		if body, err = gzip.NewReader(body); err != nil {
			return err
		}
	}
	into.path, into.answered = u.Path, f.options.Now()
	into.unframed = response.ContentLength < 0 && len(response.TransferEncoding) == 0 && response.ProtoMajor == 1 && !compressed
	if err = into.read(ctx, body, limit); err != nil && !errors.Is(err, errTooManyLarge) {
		return cmp.Or(ctx.Err(), err)
	}
	return err
}
