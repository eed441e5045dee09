package neterr

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// answering returns the address of a server that writes some bytes on each connection, once the client has spoken.
func answering(t *testing.T, answer string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			request := bufio.NewReader(conn)
			_, _ = request.Peek(1)
			_, _ = io.WriteString(conn, answer)
			_ = conn.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, request) // to close with unread input would reset the connection
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func wantKind(t *testing.T, ctx context.Context, client *http.Client, url string, want Kind) {
	t.Helper()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"?key=hunter2", nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := client.Do(request)
	if err == nil {
		_, err = io.ReadAll(response.Body)
		_ = response.Body.Close()
	}
	if err == nil {
		t.Fatalf("%s was read", url)
	}
	if got := Classify(err); got.Kind != want || strings.Contains(got.Error(), "hunter2") {
		t.Errorf("%v gives kind %d (%v), want kind %d", err, got.Kind, got, want)
	}
}

// These go through net/http itself, so that a Go release that rewords an error is noticed.
func TestBadAnswers(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\n"
	client := &http.Client{Transport: &http.Transport{MaxResponseHeaderBytes: 1 << 10}}
	for name, c := range map[string]struct {
		scheme, answer string
		want           Kind
	}{
		"nothing":          {scheme: "http", answer: "", want: Closed},
		"another protocol": {scheme: "http", answer: "SSH-2.0-hunter2\r\n", want: NotHTTP},
		"endless header":   {scheme: "http", answer: ok + strings.Repeat("A: b\r\n", 1<<10), want: NotHTTP},
		"bad length":       {scheme: "http", answer: ok + "Content-Length: hunter2\r\n\r\n", want: BadHeader},
		"echoed words":     {scheme: "http", answer: ok + "Content-Length: refused tls: hunter2\r\n\r\n", want: BadHeader},
		"bad location":     {scheme: "http", answer: "HTTP/1.1 302 Found\r\nLocation: :hunter2\r\n\r\n", want: BadRedirect},
		"short body":       {scheme: "http", answer: ok + "Content-Length: 9\r\n\r\na", want: CutShort},
		"HTTP for TLS":     {scheme: "https", answer: ok, want: NotTLS},
		"SSH for TLS":      {scheme: "https", answer: "SSH-2.0-hunter2\r\n", want: NotTLS},
	} {
		t.Run(name, func(t *testing.T) { wantKind(t, t.Context(), client, c.scheme+"://"+answering(t, c.answer), c.want) })
	}
}

func TestFailedConnections(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	// Under TLS 1.3 the client has already sent its request when it is turned away, and may see only a reset.
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}
	server.StartTLS()
	defer server.Close()
	stranger := &http.Client{Transport: &http.Transport{}}
	wantKind(t, t.Context(), stranger, server.URL, Untrusted)
	wantKind(t, t.Context(), server.Client(), server.URL, TLSFailed)

	expired, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	wantKind(t, expired, stranger, server.URL, Timeout)

	server.Close()
	wantKind(t, t.Context(), stranger, server.URL, Refused)
}

func TestErrorsOfTheSystem(t *testing.T) {
	for want, cause := range map[Kind]error{
		UnknownHost: &net.DNSError{Name: "refused.invalid", IsTimeout: true},
		OutOfFiles:  os.NewSyscallError("socket", syscall.EMFILE),
		Closed:      os.NewSyscallError("read", errReset),
		Other:       os.NewSyscallError("connect", syscall.EHOSTUNREACH),
	} {
		if got := Classify(&net.OpError{Op: "dial", Err: cause}); got.Kind != want {
			t.Errorf("%v gives kind %d, want %d", cause, got.Kind, want)
		}
	}
}
