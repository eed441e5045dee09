package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"
)

const (
	filesPerServer = 3  // its listener and both ends of a scraper's connection
	otherFiles     = 32 // for the rest of the program
)

// Listen serves each endpoint on a loopback port of its own until ctx ends, and
// returns the URLs of their metrics pages in the same order.
func Listen[E Endpoint](ctx context.Context, endpoints []E, now func() time.Time) (urls []string, err error) {
	listeners, err := openPorts(len(endpoints))
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return nil, fmt.Errorf("simulating %d servers and exporters: %w; raise the limit with `ulimit -n %d`, or simulate fewer",
			len(endpoints), err, filesPerServer*len(endpoints)+2*otherFiles)
	}
	if err != nil {
		return nil, fmt.Errorf("simulating %d servers and exporters: %w", len(endpoints), err)
	}

	quiet := log.New(io.Discard, "", 0) // the default would write over the dashboard
	for i, l := range listeners {
		server := &http.Server{Handler: endpoints[i].Handler(now), ErrorLog: quiet}
		go func() { _ = server.Serve(l) }() // it ends when it is closed
		context.AfterFunc(ctx, func() { _ = server.Close() })
		urls = append(urls, "http://"+l.Addr().String()+"/metrics")
	}
	return urls, nil
}

// openPorts opens n listeners or none. Meanwhile it holds as many files as
// their connections will need, so that a low limit is one error now and not a
// fleet of failing scrapes later.
func openPorts(n int) ([]net.Listener, error) {
	for range (filesPerServer-1)*n + otherFiles {
		spare, err := os.Open(os.DevNull)
		if err != nil {
			return nil, errors.Unwrap(err) // the path would only mislead
		}
		defer func() { _ = spare.Close() }()
	}

	var listeners []net.Listener
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			for _, opened := range listeners {
				_ = opened.Close()
			}
			return nil, err
		}
		listeners = append(listeners, l)
	}
	return listeners, nil
}
