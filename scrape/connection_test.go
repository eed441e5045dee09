package scrape

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/llmtop/llmtop/model"
)

var goodAnswer = fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(goodPage), goodPage)

// serveRaw gives the answers in turn on each connection, and then closes it.
func serveRaw(t *testing.T, answers ...string) (url string, connections *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	connections = new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			go func() {
				defer func() { _ = conn.Close() }()
				requests := bufio.NewReader(conn)
				for _, answer := range answers {
					if _, err := http.ReadRequest(requests); err == nil {
						_, _ = io.WriteString(conn, answer)
					}
				}
			}()
		}
	}()
	return "http://" + listener.Addr().String() + "/page", connections
}

func TestAConnectionIsKeptOnlyWhileItIsSound(t *testing.T) {
	chunked := fmt.Sprintf("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(goodPage), goodPage)
	for name, c := range map[string]struct {
		answers []string
		want    int32
	}{
		"kept":                {[]string{goodAnswer, chunked, goodAnswer}, 1},
		"early hints":         {[]string{goodAnswer, "HTTP/1.1 103 Early Hints\r\n\r\n" + goodAnswer, goodAnswer}, 1},
		"closed while idle":   {[]string{goodAnswer}, 3},
		"closed with a 408":   {[]string{goodAnswer, "HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n"}, 3},
		"more than its page":  {[]string{goodAnswer + "HTTP/1.1 500 Stale\r\n\r\n", goodAnswer}, 3},
		"it asks for a close": {[]string{strings.Replace(goodAnswer, "\r\n", "\r\nConnection: close\r\n", 1), goodAnswer}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			url, connections := serveRaw(t, c.answers...)
			p := testPool(t, Options{}, url)
			for range 3 {
				if sample := scrapeOnce(t, p); sample.State != model.Up {
					t.Fatal(sample.Cause)
				}
			}
			if got := connections.Load(); got != c.want {
				t.Errorf("three scrapes took %d connections, want %d", got, c.want)
			}
		})
	}
}

func TestAHeaderThatHasNoEndIsRefused(t *testing.T) {
	url, _ := serveRaw(t, "HTTP/1.1 200 OK\r\n"+strings.Repeat("A: b\r\n", mostHeaderBytes))
	if sample := scrapeOnce(t, testPool(t, Options{}, url)); !strings.Contains(sample.Cause, "not HTTP") {
		t.Errorf("got %s: %s", sample.State, sample.Cause)
	}
}

func TestWithTooFewFilesNoConnectionIsKeptAndThatIsSaid(t *testing.T) {
	url, connections := serveRaw(t, goodAnswer, goodAnswer)
	p := testPool(t, Options{}, url)
	p.fileLimit = 1
	p.spare.Store(mostKept(p.fileLimit))
	p.strain.loops.Store(1)
	scrapeOnce(t, p)
	if sample := scrapeOnce(t, p); sample.State != model.Up || connections.Load() != 2 || !strings.Contains(p.Trouble(), "ulimit") {
		t.Errorf("got %s over %d connections, and %q", sample.State, connections.Load(), p.Trouble())
	}
}
