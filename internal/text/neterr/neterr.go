// Package neterr tells why an HTTP request got no answer, or only a part of one.
package neterr

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
)

// Kind is a reason for which a request can fail.
type Kind int

// The kinds of Error.
const (
	Other       Kind = iota // Detail has the system's words
	UnknownHost             // Detail has the name
	Untrusted               // Detail says what is wrong with the server's certificate
	Timeout
	CutShort
	NotTLS
	TLSFailed // Detail has the alert
	NotHTTP
	Refused
	OutOfFiles
	Closed
	BadRedirect
	BadHeader
)

// Error is a failed request. It holds neither the URL nor any of the answer, since both can hold a secret.
type Error struct {
	Kind   Kind
	Detail string
}

// Error says what went wrong, and what to do about it where that does not depend on the kind of server.
func (e *Error) Error() string {
	switch e.Kind {
	case UnknownHost:
		return fmt.Sprintf("cannot look up %s; check its spelling and this machine's DNS", e.Detail)
	case Untrusted:
		return fmt.Sprintf("TLS: %s; give its CA with --tls-ca, or use --insecure", e.Detail)
	case Timeout:
		return "timed out"
	case CutShort:
		return "the answer was cut short; the server or a proxy closed the connection early"
	case NotTLS:
		return "it does not speak TLS"
	case TLSFailed:
		return fmt.Sprintf("TLS failed: %s; if it wants a client certificate, use --tls-cert and --tls-key", e.Detail)
	case NotHTTP:
		return "its answer is not HTTP; check the port, and whether it needs https://"
	case Refused:
		return "connection refused; check that the server is running and listens on this port"
	case OutOfFiles:
		return "llmtop has run out of open files; raise the limit with ulimit -n"
	case Closed:
		return "the server closed the connection; it may be restarting, or need https://"
	case BadRedirect:
		return "it redirects to an address that cannot be read"
	case BadHeader:
		return "its answer has a header that cannot be read; check the port, and any proxy on the way"
	}
	return e.Detail + "; check the address and the network"
}

// Classify reads an error of net/http's client, or of reading a body.
func Classify(err error) *Error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // its own message holds the URL, with the query
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return &Error{Kind: UnknownHost, Detail: dns.Name}
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Error{Kind: Untrusted, Detail: certificate.Err.Error()}
	}
	if kind := kindByType(err); kind != Other {
		return &Error{Kind: kind}
	}
	return classifyByText(err)
}

func kindByType(err error) Kind {
	switch {
	case IsTimeout(err):
		return Timeout
	case errors.Is(err, io.ErrUnexpectedEOF):
		return CutShort
	case isNotTLS(err):
		return NotTLS
	case IsRefused(err):
		return Refused
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return OutOfFiles
	case errors.Is(err, io.EOF), errors.Is(err, net.ErrClosed), errors.Is(err, errReset):
		return Closed
	}
	return Other
}

// classifyByText is the one place that searches an error's words. It is for the errors to which
// net/http and crypto/tls give no exported type: a failed handshake, and an answer that cannot be parsed.
func classifyByText(err error) *Error {
	const fromTLS = "tls: "
	text := err.Error()
	switch {
	case strings.Contains(text, "malformed"), strings.Contains(text, "headers exceeded"):
		return &Error{Kind: NotHTTP}
	case strings.Contains(text, "Location"):
		return &Error{Kind: BadRedirect}
	case strings.Contains(text, "closed"):
		return &Error{Kind: Closed}
	case strings.Contains(text, `"`): // it quotes the answer, which can echo a token
		return &Error{Kind: BadHeader}
	case strings.Contains(text, fromTLS):
		return &Error{Kind: TLSFailed, Detail: text[strings.LastIndex(text, fromTLS)+len(fromTLS):]}
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		text = operation.Err.Error() // without the local port, which differs each time
	}
	return &Error{Kind: Other, Detail: text}
}

// isNotTLS reports whether the server's first bytes were no TLS record. Only that RecordHeaderError has a connection.
func isNotTLS(err error) bool {
	if record, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return record.Conn != nil
	}
	return errors.Is(err, http.ErrSchemeMismatch)
}

// IsTimeout reports whether a deadline passed.
func IsTimeout(err error) bool {
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return true
	}
	return errors.Is(err, context.DeadlineExceeded)
}

// IsDial reports whether no connection was made.
func IsDial(err error) bool {
	operation, ok := errors.AsType[*net.OpError](err)
	return ok && operation.Op == "dial"
}

// IsRefused reports whether the host answered that nothing listens on the port.
func IsRefused(err error) bool { return errors.Is(err, errRefused) }
