package alert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/llmtop/llmtop/internal/text/retryafter"
)

const (
	postLimit    = 10 * time.Second
	postAttempts = 15 // about 10 minutes
	postBatch    = 500
)

// client shares nothing with the scrapers', so their credentials cannot reach a sink.
// It follows no redirect, as most would turn the POST into a GET and lose the alert unnoticed.
// It keeps no connection, as a stale one would waste an attempt.
var client = &http.Client{
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
	Timeout:       postLimit,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// parseURL never quotes the text, which may be a secret.
func parseURL(text, example string) (*url.URL, error) {
	u, err := url.Parse(text)
	isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isWeb || u.Hostname() == "" {
		return nil, fmt.Errorf("this is not an http:// or https:// URL; write one such as %s", example)
	}
	return u, nil
}

// payload is what is posted. It is JSON unless the header says otherwise.
type payload struct {
	body   []byte
	header http.Header
}

// post's errors quote neither the URL nor the answer, which may repeat it.
func post(ctx context.Context, to *url.URL, p payload) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(p.body))
	if err != nil {
		return refusal{withoutURL(err)}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "llmtop")
	maps.Copy(request.Header, p.header)
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	_ = response.Body.Close()
	code := response.StatusCode
	status := fmt.Sprintf("it answers %d %s", code, http.StatusText(code))
	temporary := code == http.StatusRequestTimeout || code == http.StatusTooManyRequests
	switch {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return refusal{errors.New(status + "; give the URL that it redirects to")}
	case code == http.StatusBadRequest:
		return refusal{errors.New(status + "; check the URL, its credentials and the sink's format")}
	case code/100 == 4 && !temporary:
		return refusal{errors.New(status + "; check the URL and its credentials")}
	}
	return deferral{error: errors.New(status), wait: retryafter.Of(response)}
}

func withoutURL(err error) error {
	failure, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	if failure.Timeout() {
		return fmt.Errorf("no answer in %s", postLimit)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op != "proxyconnect" {
		return network.Err // without the local port, which differs each time
	}
	return failure.Err
}
