package promapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/text/retryafter"
	"github.com/llmtop/llmtop/model"
)

// failure is a query that gave no answer, in the words that the user sees.
type failure struct {
	state    model.State
	cause    string
	tooMuch  bool // a smaller query may pass
	timedOut bool
	rest     time.Duration // how long the server asks to be left alone
}

func (f *failure) Error() string { return f.cause }

const narrowIt = `narrow the target with ?match={job="..."}`

var (
	errTooLarge  = &failure{state: model.Down, tooMuch: true, cause: "an answer is over the limit of 128 MiB; " + narrowIt}
	errRedirect  = &failure{state: model.Down, cause: "it redirects queries elsewhere; give the URL that it redirects to, and check any login proxy on the way"}
	errNotTheAPI = &failure{state: model.Down, cause: "its answer is not the Prometheus query API's; check the port and path, and any login proxy on the way"}
)

// Stores report their limits under several statuses, so the words must tell.
var limitWords = regexp.MustCompile(`(?i)too many|too large|exceed|limit|more than|not enough memory`)

func statusFailure(response *http.Response, errorType, message string) *failure {
	code := response.StatusCode
	f := &failure{state: model.Down}
	advice := "see the server's log"
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		f.state, message = model.Denied, ""
		advice = "give a token with --token-file or LLMTOP_TOKEN, user:password@ in the URL, or a tenant with --header"
	case code == http.StatusTooManyRequests:
		f.state, f.rest, advice = model.Slow, retryafter.Of(response), "raise --interval or the server's rate limit"
	case code == http.StatusNotFound, code == http.StatusMethodNotAllowed:
		advice = "give the URL that comes before /api/v1/query (Mimir's ends in /prometheus), and let POST through"
	case code == http.StatusGatewayTimeout, errorType == "timeout":
		f.tooMuch, f.timedOut, advice = true, true, narrowIt
	case code == http.StatusUnprocessableEntity, code == http.StatusRequestEntityTooLarge, limitWords.MatchString(message):
		f.tooMuch, advice = true, narrowIt
	case code == http.StatusBadRequest:
		advice = "check the target's match, and whether it needs https://"
	}
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", code, http.StatusText(code)))
	f.cause = strings.TrimSuffix(status+": "+message, ": ") + "; " + advice
	return f
}

func (s *Server) networkFailure(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its own message holds the URL, with the query
	}
	f := &failure{state: model.Down}
	dns, isDNS := errors.AsType[*net.DNSError](err)
	certificate, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch text := err.Error(); {
	case errors.Is(err, context.DeadlineExceeded):
		f.tooMuch, f.timedOut = true, true
		f.cause = fmt.Sprintf("timed out after %s; check that the server is reachable, raise --timeout, or %s", model.FormatSpan(s.options.Timeout), narrowIt)
	case isDNS:
		f.cause = fmt.Sprintf("cannot look up %s; check its spelling and this machine's DNS", dns.Name)
	case isCertificate:
		f.cause = fmt.Sprintf("TLS: %v; give its CA with --tls-ca, or use --insecure", certificate.Err)
	case errors.Is(err, http.ErrSchemeMismatch):
		f.cause = "it does not speak TLS; write the target as prom+http://"
	case strings.Contains(text, "refused"):
		f.cause = "connection refused; check that the server is running and listens on this port"
	case strings.Contains(text, "malformed"), strings.Contains(text, `"`), strings.Contains(text, "Location"): // these quote the answer, which can echo a token
		f.cause = errNotTheAPI.cause
	default:
		f.cause = text + "; check the address and the network"
	}
	f.cause = model.Printable(f.cause)
	return f
}

// explain returns any error as a failure.
func explain(err error) *failure {
	known, _ := errors.AsType[*failure](err)
	return cmp.Or(known, &failure{state: model.Down, cause: err.Error()})
}
