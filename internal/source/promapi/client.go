package promapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/text/secret"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const (
	mostAnswerBytes = 128 << 20
	mostObjects     = mostAnswerBytes / 64 // each takes that much memory, however short its text
	mostRedirects   = 5
	mostRetries     = 5 // after 429
	mostWarnings    = 10
)

// client asks the queries of one reader, and keeps what the server warned of.
type client struct {
	*Server
	warned []string
	points int // received so far
}

type answer struct {
	Status, Error, ErrorType string
	Warnings                 []string
	IsPartial                bool // VictoriaMetrics's warning
	Data                     struct{ Result []*series }
}

func newHTTPClient(o scrape.Options) *http.Client {
	transport := o.Transport
	if transport == nil { // it asks for gzip, and unpacks it
		transport = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: o.TLS, IdleConnTimeout: 2 * time.Minute}
	}
	return &http.Client{Transport: transport, CheckRedirect: followRedirect}
}

// followRedirect keeps credentials, and every header of the user's, from going to another host or port.
func followRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > mostRedirects || next.Method != http.MethodPost {
		return errRedirect
	}
	next.Header.Del("Referer")
	first := via[0].URL
	sameOrigin := next.URL.Scheme == first.Scheme && hostAndPort(next.URL) == hostAndPort(first)
	if !sameOrigin {
		next.Header = plainHeader()
		next.Host = ""
	}
	return nil
}

func plainHeader() http.Header {
	return http.Header{"Accept": {"application/json"}, "Content-Type": {"application/x-www-form-urlencoded"}, "User-Agent": {"llmtop"}}
}

// stored returns the samples that a selector has from one time to another, both included, with their own timestamps.
func (c *client) stored(ctx context.Context, selector string, from, to int64) ([]*series, error) {
	// Prometheus 3 leaves out the start of a range, and Prometheus 2 does not.
	return c.ask(ctx, "query", url.Values{"query": {selector + lasting(to-from+1)}, "time": {seconds(to)}})
}

// steps are the times at which an expression is evaluated.
type steps struct{ from, to, step int64 }

// evaluated returns an expression's values at some steps.
func (c *client) evaluated(ctx context.Context, query string, s steps) ([]*series, error) {
	form := url.Values{"query": {query}, "start": {seconds(s.from)}, "end": {seconds(s.to)}, "step": {seconds(s.step)}}
	return c.ask(ctx, "query_range", form)
}

func (c *client) ask(ctx context.Context, endpoint string, form url.Values) ([]*series, error) {
	for tries := 0; ; tries++ {
		found, err := c.askOnce(ctx, endpoint, form)
		f, failed := errors.AsType[*failure](err)
		rateLimited := failed && f.state == model.Slow
		if !rateLimited || tries == mostRetries {
			return found, err
		}
		if !c.sleep(ctx, max(f.rest, time.Second<<tries)) {
			return nil, ctx.Err()
		}
	}
}

func (c *client) askOnce(ctx context.Context, endpoint string, form url.Values) ([]*series, error) {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	request, err := c.newRequest(ctx, endpoint, form)
	if err != nil {
		return nil, c.networkFailure(err)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.networkFailure(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, mostAnswerBytes+1))
	if err != nil {
		return nil, c.networkFailure(cmp.Or(ctx.Err(), err))
	}
	if len(body) > mostAnswerBytes || bytes.Count(body, []byte("{")) > mostObjects {
		return nil, errTooLarge
	}
	var a answer
	err = json.Unmarshal(body, &a)
	switch {
	case response.StatusCode != http.StatusOK || a.Status == "error":
		return nil, statusFailure(response, a.ErrorType, c.showable(a.Error, request))
	case err != nil || a.Status != "success" || slices.Contains(a.Data.Result, nil):
		return nil, errNotTheAPI
	case a.IsPartial:
		c.warn("the answer is partial: some of the server's storage did not reply")
	}
	for _, warning := range a.Warnings {
		c.warn(c.showable(warning, request))
	}
	for _, s := range a.Data.Result {
		s.key = s.Labels.key()
		c.points += len(s.Points)
	}
	return slices.DeleteFunc(a.Data.Result, func(s *series) bool { return len(s.Points) == 0 }), nil
}

func (c *client) newRequest(ctx context.Context, endpoint string, form url.Values) (*http.Request, error) {
	u := c.base.JoinPath("api/v1", endpoint)
	u.User = nil
	u.RawQuery = c.extra.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Host = c.options.Header.Get("Host")
	request.Header = plainHeader()
	request.Header["Idempotency-Key"] = nil // not sent; it lets the transport retry on a connection that had been closed
	if c.base.User != nil {
		password, _ := c.base.User.Password()
		request.SetBasicAuth(c.base.User.Username(), password)
	} else if c.options.Token != nil {
		request.Header.Set("Authorization", "Bearer "+c.options.Token())
	}
	maps.Copy(request.Header, c.options.Header)
	return request, nil
}

// showable makes the server's words safe to show. They can echo the request, so its secrets are cut out.
func (c *client) showable(text string, request *http.Request) string {
	const shortestSecret = 6 // cutting out a header's "1" or "true" would only garble the text
	var sent []string
	for _, values := range c.options.Header {
		sent = append(sent, values...)
	}
	for _, values := range c.extra {
		sent = append(sent, values...)
	}
	sent = append(sent, request.Header.Get("Authorization"))

	password, _ := c.base.User.Password()
	known := secret.Known{Values: []string{password}}
	for _, value := range sent {
		lastWord := value[strings.LastIndex(value, " ")+1:] // as in "Bearer TOKEN"
		if len(lastWord) >= shortestSecret {
			known.Values = append(known.Values, lastWord)
		}
	}
	return model.Printable(secret.Text(text, known))
}

func (c *client) warn(text string) {
	if len(c.warned) < mostWarnings && !slices.Contains(c.warned, text) {
		c.warned = append(c.warned, text)
	}
}
