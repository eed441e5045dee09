package remote

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// complaintWait is how long ssh's reason may take to be read, after the connection that it closed.
const complaintWait = 500 * time.Millisecond

var errRedirected = scrape.Failure(model.Down, "it redirects away from its port, where ssh:// does not follow; "+
	"give the port and path of the metrics page itself")

// tunnel carries HTTP requests to one port of a host's loopback.
type tunnel struct {
	link      *link
	port      string
	transport http.Transport
}

func newTunnel(l *link, port string) *tunnel {
	t := &tunnel{link: l, port: port}
	t.transport = http.Transport{
		DialContext:            t.dial,
		DisableCompression:     true,
		IdleConnTimeout:        2 * time.Minute,
		MaxResponseHeaderBytes: 256 << 10,
	}
	return t
}

func (t *tunnel) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	m, err := t.link.master(ctx)
	if err != nil {
		return nil, err
	}
	socket, err := m.forward(ctx, t.port)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "unix", socket)
}

func (t *tunnel) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "http" || request.URL.Host != "localhost:"+t.port {
		return nil, errRedirected
	}
	m, err := t.link.master(request.Context())
	if err != nil {
		return nil, unreached(err)
	}
	mark := m.log.mark()
	response, err := t.transport.RoundTrip(request)
	if err == nil {
		return response, nil
	}
	// To HTTP, a port that the host could not reach is only a closed connection.
	for deadline := time.Now().Add(complaintWait); time.Now().Before(deadline); {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-m.gone:
			return nil, unreached(errDropped)
		case <-request.Context().Done():
			return nil, err
		}
		if reason := explainForward(t.port, m.log.since(mark)); reason != nil {
			return nil, unreached(reason)
		}
	}
	return nil, err
}

// unreached marks an error as a dial's, upon which the scraper forgets what it knew of the server.
func unreached(err error) error { return &net.OpError{Op: "dial", Net: "ssh", Err: err} }
