package main

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

func TestWrongUsageExitsWith2AndNamesTheCause(t *testing.T) {
	t.Parallel()
	url := serve(t, vllm(1, 0))
	fill := strings.NewReplacer("URL", url, "ADDRESS", strings.TrimPrefix(url, "http://")).Replace
	for args, cause := range map[string]string{
		"--bogus URL":               "--bogus",
		"--interval soon URL":       "--interval",
		"--window 0 URL":            "--window",
		"-n 0 URL":                  "--iterations",
		"--json --csv URL":          "--csv",
		"--columns bogus URL":       `"bogus"`,
		"--sort bogus URL":          `"bogus"`,
		"--filter waiting>many URL": "--filter",
		"--percentiles bogus URL":   "--percentiles",
		"--theme bogus URL":         `"bogus"`,
		"--token-file missing URL":  "missing",
		"--tls-ca missing URL":      "missing",
		"127.0.0.1:70000":           "port",
		"ftp://ADDRESS":             "ftp",
		"twin=URL/a twin=URL/b":     `"twin"`,
		"demo --instances 0":        "--instances",
		"demo --instances 20001":    "20,000",
	} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			p := run(t, 2, strings.Fields(fill(args))...)
			wantWords(t, p.stderr.String(), "llmtop:", cause)
			if p.stdout.String() != "" {
				t.Errorf("want nothing on standard output, got:\n%s", &p.stdout)
			}
		})
	}
}

func TestTooManyTargetsAreRefusedBeforeAnyScrape(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a command line cannot be this long")
	}
	var requests atomic.Int64
	address := strings.TrimPrefix(serve(t, func(http.ResponseWriter, *http.Request) { requests.Add(1) }), "http://")
	args := []string{"--once"}
	for i := range 20_001 {
		args = append(args, fmt.Sprintf("%s/%d", address, i))
	}
	wantWords(t, run(t, 2, args...).stderr.String(), "20,000")
	if n := requests.Load(); n > 0 {
		t.Errorf("the server got %d requests", n)
	}
}

func TestNoMetricsExitsWith1AndStillPrints(t *testing.T) {
	t.Parallel()
	loop := func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) }
	for name, c := range map[string]struct {
		server       http.HandlerFunc
		state, cause string
	}{
		"unauthorised":  {server: answer(http.StatusUnauthorized, ""), state: "denied", cause: "--token-file"},
		"server error":  {server: answer(http.StatusInternalServerError, ""), state: "down", cause: "500"},
		"not found":     {server: http.NotFound, state: "no-metrics", cause: "404"},
		"HTML":          {server: answer(http.StatusOK, "<html>Sign in</html>"), state: "no-metrics", cause: "HTML"},
		"redirect loop": {server: loop, state: "down", cause: "redirects"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantFailure(t, serve(t, c.server), c.state, c.cause)
		})
	}
}

// It is not parallel, since another test's server could be given the port.
func TestRefusedConnectionExitsWith1(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	wantFailure(t, server.URL, "down", "refused")
}

func wantFailure(t *testing.T, url, state, cause string) {
	t.Helper()
	// A failure ends the wait for the first frame, so the long interval costs nothing.
	p := run(t, 1, "--once", "--json", "-d", patience.String(), "alpha="+url)
	wantWords(t, p.stderr.String(), "alpha", cause)
	in := decode[frame](p, p.stdout.String()).instance("alpha")
	if in.State != state || !strings.Contains(in.Error, cause) {
		t.Errorf("got %s (%s), want %s because of %q", in.State, in.Error, state, cause)
	}
}

func TestOneGoodTargetIsEnoughToExitWith0(t *testing.T) {
	t.Parallel()
	p := runOnce(t, "alpha="+serve(t, vllm(1, 0)), "beta="+serve(t, answer(http.StatusForbidden, "")))
	wantWords(t, p.stdout.String(), "1 up", "1 denied", "403")
}

func TestListsAndHelpExitWith0(t *testing.T) {
	t.Parallel()
	for arg, word := range map[string]string{
		"--version": "llmtop",
		"--help":    "--interval",
		"fields":    "output_tokens_per_second",
		"themes":    "nord",
	} {
		wantWords(t, run(t, 0, arg).stdout.String(), word)
	}
}

func TestItEndsQuietlyWhenItsReaderCloses(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := llmtop(t, "-d", "250ms", serve(t, vllm(1, 0)))
	cmd.Stdout = writer
	p := start(t, cmd)
	_ = writer.Close()
	line, err := bufio.NewReader(reader).ReadString('\n')
	if err != nil {
		t.Fatalf("%v\n%s", err, p.latestOutput())
	}
	wantWords(t, line, "llmtop")
	_ = reader.Close()
	p.awaitExit()
	if runtime.GOOS == "windows" {
		return // it has no SIGPIPE
	}
	for _, line := range p.stderr.lines() {
		if !strings.Contains(line, "cannot keep up") { // true of a busy machine
			t.Errorf("want no complaint, got: %s", line)
		}
	}
}
