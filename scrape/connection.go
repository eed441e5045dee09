package scrape

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"sync/atomic"
)

const mostHeaderBytes = 256 << 10

var errLongHeader = errors.New("malformed answer: its header has no end")

// directTransport makes one scraper's plain HTTP requests on the scraper's own goroutine, over a connection that it keeps.
// http.Transport passes each request through two more goroutines, which costs more than reading and storing the page.
type directTransport struct {
	general *http.Transport // for TLS and proxies
	spare   *atomic.Int64   // how many more connections the pool may keep open
	kept    *connection
}

type connection struct {
	net.Conn
	address string
	request bytes.Buffer
	limited io.LimitedReader
	reader  *bufio.Reader
}

// RoundTrip sends a request that has no body, and that can be sent again.
func (t *directTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if proxy, err := t.general.Proxy(request); request.URL.Scheme != "http" || proxy != nil || err != nil {
		return t.general.RoundTrip(request)
	}
	ctx, address := request.Context(), net.JoinHostPort(request.URL.Hostname(), cmp.Or(request.URL.Port(), "80"))
	if t.kept != nil && t.kept.address == address {
		// The server may have closed it meanwhile, with or without a last word.
		response, err := t.exchange(t.take(), request)
		if err == nil && response.StatusCode == http.StatusRequestTimeout {
			_ = response.Body.Close()
		} else if err == nil || ctx.Err() != nil {
			return response, err
		}
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: conn, address: address, limited: io.LimitedReader{R: conn}}
	c.reader = bufio.NewReader(&c.limited)
	return t.exchange(c, request)
}

func (t *directTransport) exchange(c *connection, request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	stopWatching := context.AfterFunc(ctx, func() { _ = c.Close() })
	response, err := c.ask(request)
	if err != nil {
		stopWatching()
		_ = c.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	response.Body = &body{Reader: response.Body, done: func(whole bool) {
		if stopWatching() && whole && !response.Close && c.reader.Buffered() == 0 {
			t.keep(c)
		} else {
			_ = c.Close()
		}
	}}
	return response, nil
}

func (c *connection) ask(request *http.Request) (*http.Response, error) {
	c.request.Reset()
	if err := request.Write(&c.request); err != nil {
		return nil, err
	}
	if _, err := c.Write(c.request.Bytes()); err != nil {
		return nil, err
	}
	for c.limited.N = mostHeaderBytes; ; {
		if _, err := c.reader.Peek(1); err != nil && c.limited.N > 0 {
			return nil, err // ReadResponse would call it a page that was cut short
		}
		response, err := http.ReadResponse(c.reader, request)
		switch {
		case c.limited.N <= 0:
			return nil, errLongHeader
		case err != nil || response.StatusCode >= http.StatusOK:
			c.limited.N = math.MaxInt64
			return response, err
		}
	}
}

func (t *directTransport) take() (c *connection) {
	c, t.kept = t.kept, nil
	t.spare.Add(1)
	return c
}

func (t *directTransport) keep(c *connection) {
	t.CloseIdleConnections()
	if t.kept = c; t.spare.Add(-1) < 0 {
		t.CloseIdleConnections()
	}
}

// CloseIdleConnections is called by http.Client's method of that name.
func (t *directTransport) CloseIdleConnections() {
	if t.kept != nil {
		_ = t.take().Close()
	}
}

// body tells, when it is closed, whether it was read to its end. The rest may be endless, so it is never drained.
type body struct {
	io.Reader
	whole bool
	done  func(whole bool)
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.whole = errors.Is(err, io.EOF)
	return n, err
}

func (b *body) Close() error {
	if b.done != nil {
		b.done(b.whole)
	}
	b.done = nil
	return nil
}
