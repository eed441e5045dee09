package scrape

import (
	"compress/flate"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/text/retryafter"
	"github.com/llmtop/llmtop/model"
)

// failure is a scrape that gave no page, in the words that the user sees.
type failure struct {
	state  model.State
	cause  string
	status int           // of the HTTP answer, if there was one
	rest   time.Duration // how long to leave the server alone
}

func (f *failure) Error() string { return f.cause }

// Reading up to a limit is costly, so it is not done again at once.
const restAfterLimit = 10 * time.Second

var (
	errTooLarge      = &failure{state: model.Down, rest: restAfterLimit, cause: "the page is over the limit of 64 MiB; check that this URL serves metrics"}
	errTooManySeries = &failure{state: model.Down, rest: restAfterLimit, cause: "the page is over the limit of 200,000 series; look on the server for a label with endless values"}
	errTooManyLarge  = &failure{state: model.Down, rest: restAfterLimit, cause: "its page passed 1 MiB while others were being read up to the limit of 64 MiB; check that each URL serves metrics"}
	errTooDeep       = &failure{state: model.Down, rest: restAfterLimit, cause: "the JSON is nested past the limit of 64 levels; check that this URL serves metrics"}
	errCutShort      = &failure{state: model.Down, cause: "the page was cut short; the server or a proxy closed the connection early"}
	errRedirectLoop  = &failure{state: model.Down, cause: "too many redirects; give the URL of the metrics page itself"}
	errHTML          = &failure{state: model.NoMetrics, cause: "it answers with an HTML page, not metrics; check the port and path, and any login proxy on the way"}
	errNoise         = &failure{state: model.NoMetrics, cause: "its answer is neither Prometheus text nor JSON; check the port and path"}
	errUnknownJSON   = &failure{state: model.NoMetrics, cause: "it answers with JSON of no engine that llmtop knows; check the port and path, or describe it in an engine file"}
	errQueue         = &failure{state: model.NoMetrics, cause: "/metrics gives a JSON array, as trtllm-serve's does; reading that empties it, so llmtop has stopped. Set return_perf_metrics: true in the file given to --extra_llm_api_options"}
	errAsleep        = &failure{state: model.Asleep, cause: "the engine is asleep; llmtop does not wake it"}
	errNotLoaded     = &failure{state: model.Asleep, cause: "the router has not loaded this model; llmtop does not make it"}
	errNoneLoaded    = &failure{state: model.Asleep, cause: "the router has no model loaded; each shows here once a request loads it"}
)

// statusFailure explains an answer other than 200. The body is never quoted: it can echo a token.
func statusFailure(response *http.Response, body []byte, catalog *model.Catalog) *failure {
	code := response.StatusCode
	f := &failure{state: model.Down, status: code}
	advice := "see the server's log"
	switch text := strings.ToLower(string(body)); {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		f.state, advice = model.Denied, "give a token that the server accepts, with --token-file or LLMTOP_TOKEN"
	case code == http.StatusTooManyRequests:
		f.state, advice, f.rest = model.Slow, "backing off; raise --interval or the server's rate limit", retryafter.Of(response)
	case code == http.StatusNotImplemented && strings.Contains(text, "not_supported_error"):
		f.state, advice = model.NoMetrics, "start llama-server with --metrics"
	case code == http.StatusNotFound, code == http.StatusNotImplemented:
		f.state, advice = model.NoMetrics, "check the port and path, or "+catalog.HowToEnable()
	case code == http.StatusServiceUnavailable && (strings.Contains(text, "loading") || strings.Contains(text, "unavailable_error")):
		f.state, advice = model.Starting, "the server is loading its model"
	case code == http.StatusBadRequest && strings.Contains(text, "https"):
		advice = "it expects TLS; write the target as https://"
	case code < http.StatusInternalServerError:
		f.state, advice = model.NoMetrics, "check the port and path"
	}
	f.cause = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", code, http.StatusText(code))) + "; " + advice
	return f
}

func isTimeout(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return errors.Is(err, context.DeadlineExceeded) || ok && timeout.Timeout()
}

// explain turns any error of a scrape into a state and a cause.
func explain(err error, timeout time.Duration) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its own message holds the URL, with the query
	}
	return &failure{state: model.Down, cause: networkCause(err, timeout)}
}

func networkCause(err error, timeout time.Duration) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("cannot look up %s; check its spelling and this machine's DNS", dns.Name)
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Sprintf("TLS: %v; give its CA with --tls-ca, or use --insecure", certificate.Err)
	}
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	// The system's errors are matched by their words, since their numbers differ on Windows.
	switch text := err.Error(); {
	case isTimeout(err):
		return fmt.Sprintf("timed out after %s; check that the server is alive and reachable, or raise --timeout", model.FormatSpan(timeout))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort.cause
	case corrupt, errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum):
		return "the page's gzip data is damaged; check any proxy on the way"
	case errors.Is(err, http.ErrSchemeMismatch), strings.Contains(text, "look like a TLS handshake"):
		return "it does not speak TLS; write the target as http://"
	case strings.Contains(text, "tls:"):
		return "TLS failed: " + text[strings.LastIndex(text, "tls:")+len("tls: "):] + "; if it wants a client certificate, use --tls-cert and --tls-key"
	case strings.Contains(text, "malformed"):
		return "its answer is not HTTP; check the port, and whether it needs https://"
	case strings.Contains(text, "refused"):
		return "connection refused; check that the server is running and listens on this port"
	case strings.Contains(text, "too many open files"):
		return "llmtop has run out of open files; raise the limit with ulimit -n"
	case errors.Is(err, io.EOF), strings.Contains(text, "reset"), strings.Contains(text, "closed"):
		return "the server closed the connection; it may be restarting, or need https://"
	case strings.Contains(text, "Location"):
		return "it redirects to an address that cannot be read; give the URL of the metrics page itself"
	case strings.Contains(text, `"`): // it quotes the answer, which can echo a token
		return "its answer has a header that cannot be read; check the port, and any proxy on the way"
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		err = operation.Err
	}
	return err.Error() + "; check the address and the network"
}
