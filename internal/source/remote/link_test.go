//go:build unix

package remote

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/dev/fakesmi"
)

// connect returns a link through the stand-in ssh, to a host that has the programs in some folders and sh.
func connect(t *testing.T, host string, folders ...string) *link {
	self, err := os.Executable()
	must(t, err)
	programs := t.TempDir()
	must(t, os.Symlink(self, filepath.Join(programs, "ssh")))
	must(t, os.Symlink("/bin/sh", filepath.Join(programs, "sh")))
	t.Setenv("PATH", strings.Join(append(folders, programs), ":"))
	l := newLink(login{host: host}, host, 100*time.Millisecond)
	t.Cleanup(l.close)
	return l
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) (server *httptest.Server, port string) {
	server = httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server, server.URL[strings.LastIndex(server.URL, ":")+1:]
}

func greet(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }

// get returns the body, or the error's text.
func get(through *tunnel) string {
	response, err := (&http.Client{Transport: through}).Get("http://localhost:" + through.port)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func await(t *testing.T, what string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(what, "did not come")
		}
	}
}

func awaitAnswer(t *testing.T, through *tunnel, words string) {
	t.Helper()
	await(t, words, func() bool { return strings.Contains(get(through), words) })
}

func TestLinkRecoversAndLeavesNothing(t *testing.T) {
	_, port := serve(t, greet)
	l := connect(t, "gpu1")
	backOffEnds := make(chan time.Time)
	l.after = func(time.Duration) <-chan time.Time { return backOffEnds }
	through := newTunnel(l, port)
	awaitAnswer(t, through, "hello")
	first, err := l.master(t.Context())
	must(t, err)

	must(t, first.ssh.Kill())
	awaitAnswer(t, through, dropped)
	backOffEnds <- time.Now()
	awaitAnswer(t, through, "hello")
	second, err := l.master(t.Context())
	must(t, err)

	l.close()
	for _, m := range []*master{first, second} {
		<-m.gone
		if _, err := os.Stat(m.folder); err == nil {
			t.Errorf("%s is left", m.folder)
		}
	}
}

func TestGuardAloneEndsTheConnection(t *testing.T) {
	connect(t, "gpu1")
	m, err := startMaster(login{host: "gpu1"})
	must(t, err)
	defer m.end()
	if !m.awaitLogin(t.Context()) {
		t.Fatal(m.log.since(0))
	}
	must(t, m.lifeline.Close()) // as the kernel does when llmtop is killed
	<-m.gone
	await(t, "the folder's removal", func() bool {
		_, err := os.Stat(m.folder)
		return err != nil
	})
}

func TestFailuresNameTheirCause(t *testing.T) {
	_, open := serve(t, greet)
	_, redirecting := serve(t, http.RedirectHandler("http://localhost:"+open, http.StatusFound).ServeHTTP)
	stopped, closed := serve(t, greet)
	stopped.Close()
	for _, c := range []struct{ host, port, cause string }{
		{host: "denies", port: open, cause: "Permission denied (publickey)"},
		{host: "prohibits", port: open, cause: "prohibits forwarding"},
		{host: "gpu1", port: closed, cause: "connection refused on the host"},
		{host: "gpu1", port: redirecting, cause: "redirects away"},
	} {
		t.Run(c.cause, func(t *testing.T) { awaitAnswer(t, newTunnel(connect(t, c.host), c.port), c.cause) })
	}
	t.Run("no ssh", func(t *testing.T) {
		l := connect(t, "gpu1")
		t.Setenv("PATH", "")
		awaitAnswer(t, newTunnel(l, open), "cannot run ssh")
	})
}

func TestSilentHostHoldsUpNeitherScrapeNorClose(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := connect(t, "silent").master(ctx); err == nil || !strings.Contains(err.Error(), "still connecting") {
		t.Errorf("got %v", err)
	}
}

func TestGPUsAreReadAndNvidiaSmiEnds(t *testing.T) {
	driver := fakesmi.Synthetic(2)
	driver.HangsOn = "-q -x" // one that prints would also die of its broken pipe
	smi := fakesmi.Install(t, driver)
	source := gpuSource{link: connect(t, "gpu1", smi.Folder)}
	await(t, "the second card and a hung run", func() bool {
		// Without a deadline, the first page would wait for the hung run.
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		page, _ := source.read(ctx)
		hasHung := slices.ContainsFunc(smi.Runs(), func(r fakesmi.Run) bool { return r.Args == driver.HangsOn })
		return hasHung && strings.Contains(string(page), fakesmi.UUID(1))
	})
	source.link.close()
	if alive := smi.Alive(); len(alive) > 0 {
		t.Errorf("%v are left", alive)
	}
}

func TestHostsWithoutGPUsShowNone(t *testing.T) {
	for _, host := range []string{"gpu1", "denies"} {
		source := gpuSource{link: connect(t, host)}
		if page, err := source.read(t.Context()); len(page) > 0 || err != nil {
			t.Errorf("%s gives %q, %v", host, page, err)
		}
	}
}
