// Package expose serves findings and the main figures to Prometheus, under the same names for every engine.
package expose

import (
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// A page is shared for this long, so that no number of clients can keep the monitor busy.
	pageLife = time.Second
	// clientLimit is for sending a request, and again for reading its answer.
	clientLimit = 10 * time.Second
)

// Address completes what a user has written. A port alone is on loopback, since the page has no login.
func Address(text string) (string, error) {
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", errors.New("must be a port, such as 9877, or an address with one, such as 0.0.0.0:9877")
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

// Serve answers GET /metrics, and nothing else, until stop is called. That also closes the listener.
func Serve(listener net.Listener, source Source, o Options) (stop func()) {
	server := &http.Server{
		Handler:        &handler{source: source, page: newPage(o)},
		ReadTimeout:    clientLimit,
		WriteTimeout:   clientLimit,
		IdleTimeout:    5 * time.Minute,
		MaxHeaderBytes: 16 << 10,
		ErrorLog:       log.New(io.Discard, "", 0), // it would write over the dashboard
	}
	go func() { _ = server.Serve(listener) }() // it waits out a lack of files by itself
	return func() { _ = server.Close() }
}

type handler struct {
	source Source
	page   *page

	mu   sync.Mutex
	text []byte // never changed once made, so a slow client reads it under no lock
	made time.Time
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path != "/metrics":
		http.Error(w, "llmtop serves only /metrics", http.StatusNotFound)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "/metrics can only be read", http.StatusMethodNotAllowed)
	default:
		text := h.latest()
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		w.Header().Set("Content-Length", strconv.Itoa(len(text)))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		_, _ = w.Write(text) // the client has left
	}
}

func (h *handler) latest() []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.made) >= pageLife {
		question := h.page.question
		question.At = h.source.Now()
		snap := h.source.Snapshot(question)
		h.text = h.page.write(&snap, len(h.text))
		h.made = time.Now()
	}
	return h.text
}
