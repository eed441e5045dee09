package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// reason is the kind of a failure, as a label.
type reason string

const (
	unreachable reason = "unreachable"
	timedOut    reason = "timed out"
	refused     reason = "HTTP error"
	badStream   reason = "bad stream"
)

var reasons = []reason{unreachable, timedOut, refused, badStream}

// failure is a request that gave no timing. Its cause never quotes the server, which could echo a token or a prompt.
type failure struct {
	reason reason
	cause  string
	status int
}

func (f *failure) Error() string { return f.cause }

// isFault reports whether the server has broken down, and has not just declined a request that does not suit it.
func (f *failure) isFault() bool {
	isServerError := f.status >= http.StatusInternalServerError && f.status != http.StatusNotImplemented
	return isServerError || f.reason == unreachable || f == errInStream || f == errCutShort
}

func streamFailure(cause string) *failure { return &failure{reason: badStream, cause: cause} }

var (
	errInStream   = streamFailure("the server reported an error in mid-stream; see its log")
	errHugeEvent  = streamFailure("one event of the stream is over the limit of 1 MiB; check that this is an OpenAI-compatible server")
	errHugeStream = streamFailure("the stream is over the limit of 64 MiB; check that the server honours max_tokens")
	errNotAChunk  = streamFailure("an event of the stream is no completion chunk; check that this is an OpenAI-compatible server")
	errNotAStream = streamFailure("the answer is not a stream of events; check that the server and any proxy support streaming")
	errCutShort   = streamFailure("the stream stopped before the answer ended; see the server's log, and any proxy's timeout")
	errNoOutput   = streamFailure("the answer had no output token; raise --max-tokens, or check that the model generates text")
)

func statusFailure(status int) *failure {
	advice := "see the server's log"
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		advice = "give a token that the server accepts, with --token-file or LLMTOP_TOKEN"
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented:
		advice = "check --model, and that this address serves /v1/chat/completions or /v1/completions"
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		advice = "check --model and --max-tokens, and see the server's log"
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		advice = "the server is overloaded or still loading; try later, or with fewer requests at once"
	}
	answer := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
	return &failure{reason: refused, cause: answer + "; " + advice, status: status}
}

// explain turns any error of a request that was made under ctx into a failure.
func explain(ctx context.Context, err error, timeout time.Duration) *failure {
	known, isKnown := errors.AsType[*failure](err)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		const advice = "the server is stuck or its queue is long, so look at it or raise --timeout"
		return &failure{reason: timedOut, cause: "no whole answer within " + model.FormatSpan(timeout) + "; " + advice}
	case isKnown:
		return known
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	}
	return &failure{reason: unreachable, cause: scrape.Explain(err, timeout)}
}
