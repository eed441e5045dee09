package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/llmtop/llmtop/internal/text/neterr"
	"github.com/llmtop/llmtop/internal/text/podcause"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const mostStatusBytes = 16 << 10

// api is the only holder of the cluster's credentials. It follows no redirect, so they reach no other server.
type api struct {
	options    Options
	server     *url.URL
	firstPause time.Duration // before a watch is tried again; it doubles with each try
	renewalGap time.Duration // between two readings of the credentials, since every pod's scrape can be refused at once

	mu        sync.Mutex
	transport http.RoundTripper
	reloaded  time.Time
}

// status is the API server's account of a failure.
type status struct {
	Kind, Message string
	Code          int
}

// access is what a request needs permission for.
type access struct{ verb, resource, namespace string }

// refusal is a failure that the API server reported.
type refusal struct {
	code  int
	cause string
}

func (r *refusal) Error() string { return r.cause }

func (r *refusal) Is(target error) bool {
	isDenial := r.code == http.StatusUnauthorized || r.code == http.StatusForbidden
	return isDenial && target == scrape.ErrDenied
}

func hasCode(err error, code int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.code == code
}

func (a *api) get(ctx context.Context, path, rawQuery string, header http.Header) (*http.Response, error) {
	u := *a.server
	u.Path = strings.TrimSuffix(u.Path, "/") + path
	u.RawPath = ""
	u.RawQuery = rawQuery
	request := &http.Request{Method: http.MethodGet, URL: &u, Header: header}
	a.mu.Lock()
	transport := a.transport
	a.mu.Unlock()
	response, err := transport.RoundTrip(request.WithContext(ctx))
	if errors.Is(err, errLogin) {
		a.renew()
		return nil, errLogin
	}
	if err != nil {
		return nil, a.unreachable(err)
	}
	return response, nil
}

// refuse explains a failure. After a 401 it also renews the credentials, for the next request.
func (a *api) refuse(s status, need access) error {
	r := &refusal{code: s.Code}
	where := "namespace " + need.namespace
	if need.namespace == allNamespaces {
		where = "all namespaces"
	}
	said := model.Printable(s.Message)
	switch {
	case s.Code == http.StatusUnauthorized: // its text could echo a token
		a.renew()
		r.cause = "the Kubernetes API server does not accept the credentials; log in to the cluster again"
	case s.Code == http.StatusForbidden:
		r.cause = fmt.Sprintf("no permission to %s %s in %s; ask for a role that allows it", need.verb, need.resource, where)
	case s.Code == http.StatusServiceUnavailable && need.resource == proxyResource:
		r.cause = fmt.Sprintf("the Kubernetes API server cannot reach the pod: %s; check that it listens on this port, or give port=", said)
	case s.Code == http.StatusBadRequest && need.resource != proxyResource:
		r.cause = fmt.Sprintf("the Kubernetes API server rejects the request: %s; check the selector", said)
	default:
		answer := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", s.Code, said))
		r.cause = "the Kubernetes API server answers " + answer + "; check the cluster with kubectl get pods"
	}
	return r
}

func (a *api) renew() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.reloaded) < a.renewalGap {
		return
	}
	a.reloaded = time.Now()
	if transport, ok := a.reload(); ok {
		a.transport = transport
	}
}

func (a *api) unreachable(err error) error {
	// client-go gives a credential plugin's failure no type, and does not wrap the cause.
	if _, said, fromPlugin := strings.Cut(err.Error(), "getting credentials: "); fromPlugin {
		firstLine, _, _ := strings.Cut(said, "\n")
		return &refusal{
			code:  http.StatusUnauthorized,
			cause: "the kubeconfig's credential plugin failed: " + model.Printable(firstLine) + "; run kubectl get pods to log in or see why",
		}
	}
	remedy := "check the network and --context"
	if neterr.Classify(err).Kind == neterr.Untrusted {
		remedy = "check the certificate authority in the kubeconfig"
	}
	return fmt.Errorf("%s %s: %s; %s", podcause.NoAPIServer, a.server.Host, model.Printable(err.Error()), remedy)
}

func (a *api) silent() error {
	const remedy = "check the network, and whether kubectl get pods waits for a login"
	return fmt.Errorf("no answer from the Kubernetes API server %s; %s", a.server.Host, remedy)
}

// peekStatus reports whether a failure is in the API server's own words, and leaves the body to be read again.
func peekStatus(response *http.Response) (s status, fromAPI bool) {
	start, _ := io.ReadAll(io.LimitReader(response.Body, mostStatusBytes)) // the code says enough without it
	response.Body = struct {
		io.Reader
		io.Closer
	}{Reader: io.MultiReader(bytes.NewReader(start), response.Body), Closer: response.Body}
	if json.Unmarshal(start, &s) != nil || s.Kind != "Status" {
		return status{Code: response.StatusCode}, false
	}
	s.Code = response.StatusCode
	return s, true
}
