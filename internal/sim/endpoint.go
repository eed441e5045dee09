package sim

import (
	"net/http"
	"strconv"
	"sync"
	"time"
)

// An Endpoint is something to scrape: a server, or an exporter on a machine.
type Endpoint interface {
	// Name is unique in the fleet.
	Name() string
	// Handler answers as of now(), or of the latest time asked for if that is later.
	Handler(now func() time.Time) http.Handler
}

// An answerer sets the headers for a path and appends its body to dst.
type answerer func(dst []byte, path string, h http.Header, at time.Time) (body []byte, status int)

var bodies = sync.Pool{New: func() any { return new([]byte) }}

func handler(answer answerer, now func() time.Time) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := bodies.Get().(*[]byte)
		defer bodies.Put(body)

		var status int
		*body, status = answer((*body)[:0], r.URL.Path, w.Header(), now())
		if status != http.StatusOK {
			http.Error(w, http.StatusText(status), status)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(*body)))
		_, _ = w.Write(*body) // fails only when the client has left
	})
}
