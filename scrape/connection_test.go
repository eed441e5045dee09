package scrape

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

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
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			connections.Add(1)
			go answerInTurn(conn, answers)
		}
	}()
	return "http://" + listener.Addr().String() + "/page", connections
}

func answerInTurn(conn net.Conn, answers []string) {
	defer func() { _ = conn.Close() }()
	requests := bufio.NewReader(conn)
	for _, answer := range answers {
		if _, err := http.ReadRequest(requests); err == nil {
			_, _ = io.WriteString(conn, answer)
		}
	}
}

func TestAConnectionIsKeptOnlyWhileItIsSound(t *testing.T) {
	chunked := fmt.Sprintf("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(goodPage), goodPage)
	hinted := "HTTP/1.1 103 Early Hints\r\n\r\n" + goodAnswer
	closing := strings.Replace(goodAnswer, "\r\n", "\r\nConnection: close\r\n", 1)
	for name, c := range map[string]struct {
		answers []string
		want    int32
	}{
		"kept":                {answers: []string{goodAnswer, chunked, goodAnswer}, want: 1},
		"early hints":         {answers: []string{goodAnswer, hinted, goodAnswer}, want: 1},
		"closed while idle":   {answers: []string{goodAnswer}, want: 3},
		"it asks for a close": {answers: []string{closing, goodAnswer}, want: 3},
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

func TestWithTooFewFilesOnlySomeConnectionsAreKeptAndThatIsSaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var kept, closed atomic.Int32
		servers := roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Close {
				closed.Add(1)
			} else {
				kept.Add(1)
			}
			return actAsNamed(r)
		})
		p := testPool(t, Options{Transport: servers}, "a:1/page", "b:1/page", "c:1/page", "d:1/page")
		p.fileLimit = 4
		p.keepers = make(chan struct{}, mostKept(p.fileLimit))
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { p.Run(ctx, func(model.Sample) {}) })

		time.Sleep(1500 * time.Millisecond) // two scrapes of each
		if kept.Load() != 6 || closed.Load() != 2 || !strings.Contains(p.Trouble(), "ulimit") {
			t.Errorf("%d requests kept their connection and %d closed it, and the trouble is %q", kept.Load(), closed.Load(), p.Trouble())
		}
		stop()
		running.Wait()
		if len(p.keepers) > 0 {
			t.Errorf("%d loops that have ended still count", len(p.keepers))
		}
	})
}
