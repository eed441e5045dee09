package scrape

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/llmtop/llmtop/model"
)

// Endpoint reaches the API of a target's server, with the credentials, redirect rule and transport of its scrapes.
type Endpoint struct {
	fetcher *fetcher
	metrics *url.URL
}

// Extender adds series to one server's good samples. It must not block. Work that it starts ends with ctx.
type Extender func(ctx context.Context, sample model.Sample) model.Sample

// HasEndpoint reports whether the target is an address: not a saved page, one of llmtop's own sources, or a pod that is pending.
func (t Target) HasEndpoint() bool { return t.url != nil && t.pending == "" && !t.about.DevicesOnly }

// Endpoint returns a target's endpoint. HasEndpoint must be true of the target.
func (p *Pool) Endpoint(t Target) Endpoint { return Endpoint{fetcher: p.fetcherFor(t), metrics: t.url} }

// WithoutLoading returns an endpoint whose requests do not make a llama.cpp router load a model.
func (e Endpoint) WithoutLoading() Endpoint {
	e.metrics = new(*e.metrics)
	e.metrics.RawQuery = withoutAutoload(e.metrics.Query())
	return e
}

// Get asks for a JSON document at a path such as /v1/models.
func (e Endpoint) Get(ctx context.Context, path string) (*http.Response, error) {
	return e.fetcher.client.Do(e.request(ctx, path, "application/json"))
}

// Stream posts a JSON document, and asks for server-sent events.
func (e Endpoint) Stream(ctx context.Context, path string, document []byte) (*http.Response, error) {
	request := e.request(ctx, path, "text/event-stream, application/json")
	request.Method = http.MethodPost
	request.ContentLength = int64(len(document))
	request.Body = io.NopCloser(bytes.NewReader(document))
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(document)), nil }
	request.Header.Set("Content-Type", "application/json")
	// This is not sent. It lets net/http try again when the server closes an idle connection just as it is reused.
	request.Header["Idempotency-Key"] = nil
	return e.fetcher.client.Do(request)
}

func (e Endpoint) request(ctx context.Context, path, accept string) *http.Request {
	request := e.fetcher.newRequest(ctx, sibling(e.metrics, path))
	request.Header.Set("Accept", accept)
	request.Header.Del("Accept-Encoding") // compression would hold tokens back
	return request
}

// Explain says why a request got no answer, and what to do. It never shows the URL.
func Explain(err error, timeout time.Duration) string {
	return model.Printable(explain(err, timeout).cause)
}
