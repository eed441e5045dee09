package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/llmtop/llmtop/internal/text/neterr"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const (
	// Outside the cluster a pod's address is usually a black hole, and the first frame must not wait for it.
	quickDial = 150 * time.Millisecond
	// For a slow path, when the proxy is no help.
	patientDial = time.Second
	// How long a proxy that works is used before the pod's address is tried again.
	proxySpan = 30 * time.Second
)

var (
	errElsewhere = scrape.Failure(model.Down, "the pod redirects to another address; give port= and path= of the metrics page itself")
	errLeft      = scrape.Failure(model.Removed, "")
)

// endpoint is a pod's port.
type endpoint struct{ namespace, pod, scheme, address string }

// route carries the requests for one endpoint: directly if it can, else through the API server.
// Each decides for itself, since network policies differ from pod to pod.
type route struct {
	endpoint
	via    way
	api    *api
	direct http.RoundTripper

	proxiedSince atomic.Pointer[time.Time] // nil unless the proxy is what last worked
	terminating  atomic.Bool
	crash        atomic.Pointer[crash] // nil unless its container has restarted
	answered     atomic.Int64          // when it last did, in Unix nanoseconds
}

// RoundTrip removes a terminating pod that has stopped serving, which is no outage.
func (r *route) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.send(request)
	if !r.terminating.Load() {
		return response, r.explain(err)
	}
	if err != nil {
		return nil, errLeft
	}
	// A proxy in the pod can outlive the server.
	if response.StatusCode == http.StatusBadGateway || response.StatusCode == http.StatusServiceUnavailable {
		_ = response.Body.Close()
		return nil, errLeft
	}
	return response, nil
}

// explain puts a failure down to the container's crash, if the pod has not answered since.
func (r *route) explain(err error) error {
	now := time.Now()
	if err == nil {
		r.answered.Store(now.UnixNano())
		return nil
	}
	c := r.crash.Load()
	if c == nil || r.answered.Load() > c.restarted.UnixNano() || now.Sub(c.restarted) > steadyRun {
		return err
	}
	if neterr.IsRefused(err) || strings.Contains(err.Error(), "connection refused") { // the proxy can only say so
		return scrape.Failure(model.Down, c.cause)
	}
	return err
}

func (r *route) send(request *http.Request) (*http.Response, error) {
	if request.URL.Host != r.address || request.URL.Scheme != r.scheme {
		return nil, errElsewhere
	}
	if r.via == viaDirect {
		return r.direct.RoundTrip(request)
	}
	mayGoDirect := r.via != viaProxy
	if mayGoDirect && !r.prefersProxy() {
		r.proxiedSince.Store(nil)
		if response, err := r.directWithin(quickDial, request); !neterr.IsDial(err) {
			return response, err
		}
	}
	response, proxyErr := r.proxy(request)
	if proxyErr == nil {
		r.proxiedSince.CompareAndSwap(nil, new(time.Now()))
		return response, nil
	}
	r.proxiedSince.Store(nil)
	if mayGoDirect {
		response, err := r.directWithin(patientDial, request)
		// A refusal comes from the pod, and says more than the proxy's failure does.
		reachedPod := !neterr.IsDial(err) || neterr.IsRefused(err)
		if reachedPod {
			return response, err
		}
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	if errors.Is(proxyErr, scrape.ErrDenied) {
		return nil, scrape.Failure(model.Denied, proxyErr.Error())
	}
	return nil, scrape.Failure(model.Down, proxyErr.Error())
}

func (r *route) prefersProxy() bool {
	since := r.proxiedSince.Load()
	return since != nil && time.Since(*since) <= proxySpan
}

type dialTimeoutKey struct{}

// directWithin leaves half of the request's time, so that the proxy can be tried or its failure told.
func (r *route) directWithin(timeout time.Duration, request *http.Request) (*http.Response, error) {
	if deadline, ok := request.Context().Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)/2)
	}
	return r.direct.RoundTrip(request.WithContext(context.WithValue(request.Context(), dialTimeoutKey{}, timeout)))
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

// directTransport knows nothing of the cluster's credentials. It uses no HTTP proxy, which would pass for the pod.
func directTransport(config *tls.Config, dial dialer) *http.Transport {
	const longestDial = 10 * time.Second
	return &http.Transport{
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    longestDial,
		DisableCompression:     true,
		IdleConnTimeout:        2 * time.Minute,
		MaxResponseHeaderBytes: 256 << 10,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			// No pod has a link-local address, but a cloud's metadata service does.
			to, err := netip.ParseAddrPort(address)
			if err != nil || to.Addr().Unmap().IsLinkLocalUnicast() {
				return nil, &net.OpError{Op: "dial", Net: network, Err: errors.New("not a pod's address")}
			}
			timeout, ok := ctx.Value(dialTimeoutKey{}).(time.Duration)
			if !ok {
				timeout = longestDial
			}
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			return dial(ctx, network, address)
		},
	}
}

// cleanPath keeps a path that a pod chose from climbing out of its proxy, into the rest of the API.
func cleanPath(text string) string {
	clean := path.Clean("/" + text)
	if strings.HasSuffix(text, "/") && clean != "/" {
		clean += "/"
	}
	return clean
}
