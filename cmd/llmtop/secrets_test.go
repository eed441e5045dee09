package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
)

const theSecret = "hunter2-s3cret"

var basicCredentials = base64.StdEncoding.EncodeToString([]byte("me:" + theSecret))

// describe gives all of a request that could carry a secret.
func describe(r *http.Request) string { return fmt.Sprint(r.URL, r.Header) }

// guarded serves metrics only to a request with the given credential, which proves that llmtop sent it.
func guarded(credential string) http.HandlerFunc {
	metrics := vllm(1, 0)
	return func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(describe(r), credential) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		metrics(w, r)
	}
}

// echoRequest refuses a request and quotes it, as some proxies do.
func echoRequest(w http.ResponseWriter, r *http.Request) {
	http.Error(w, describe(r), http.StatusForbidden)
}

// echoInHeader quotes a request where Go's own error would quote it in turn.
func echoInHeader(w http.ResponseWriter, r *http.Request) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %s\r\n\r\n", r.Header.Get("X-Key"))
		_ = conn.Close()
	}
}

func TestSecretsReachTheServerAndNoOutput(t *testing.T) {
	t.Parallel()
	tokenFile := writeFile(t, "token", theSecret+"\n")
	for name, c := range map[string]struct {
		args, env         []string
		user, query, sent string
	}{
		"token file":  {args: []string{"--token-file", tokenFile}, sent: "Bearer " + theSecret},
		"environment": {env: []string{"LLMTOP_TOKEN=" + theSecret}, sent: "Bearer " + theSecret},
		"header":      {args: []string{"--header", "X-Api-Key: " + theSecret}, sent: "X-Api-Key:[" + theSecret},
		"password":    {user: "me:" + theSecret + "@", sent: "Basic " + basicCredentials},
		"query":       {query: "/metrics?key=" + theSecret, sent: "key=" + theSecret},
	} {
		for format, up := range map[string]string{"--batch": "1 up", "--json": `"state":"up"`, "--csv": ",up,"} {
			t.Run(name+format, func(t *testing.T) {
				t.Parallel()
				target := func(h http.HandlerFunc) string { return strings.Replace(serve(t, h), "//", "//"+c.user, 1) + c.query }
				cmd := llmtop(t, append([]string{format, "-d", "50ms", target(guarded(c.sent)), target(echoRequest)}, c.args...)...)
				cmd.Env = append(cmd.Env, c.env...)
				p := start(t, cmd)
				p.await("one target up and one denied", func() bool {
					return strings.Contains(p.stdout.String(), up) && strings.Contains(p.stdout.String(), "denied")
				})
				p.kill()
				wantNoSecret(t, p.output())
			})
		}
	}
}

func TestRecordingsAndAlertsHoldNoSecretAndNoPrompt(t *testing.T) {
	t.Parallel()
	documents := map[string]string{
		"/metrics": "llamacpp:requests_processing 1\n",
		"/props":   `{"total_slots":1,"model_alias":"a","chat_template":"SECRET"}`,
		"/slots":   `[{"id":0,"is_processing":true,"prompt":"SECRET","generated":"SECRET"}]`,
		"/api/ps":  `{"models":[{"name":"b","size":1,"system":"SECRET"}]}`,
		"/other":   `{"SECRET":1}`,
	}
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, strings.ReplaceAll(documents[r.URL.Path], "SECRET", theSecret))
	})
	withSecrets := func(url string) string {
		return strings.Replace(url, "//", "//me:"+theSecret+"@", 1) + "?key=" + theSecret
	}
	recording := filepath.Join(t.TempDir(), "secrets.llmtop")
	hook, alerts := webhook(t)
	args := []string{"--json", "--record", recording, "-d", "50ms", "--no-local", "--header", "X-Key: " + theSecret}
	args = append(args, "--alert", "name!=none", "--webhook", hook)
	for _, url := range []string{server, server + "/api/ps", server + "/other", serve(t, echoRequest), serve(t, echoInHeader)} {
		args = append(args, withSecrets(url))
	}
	cmd := llmtop(t, args...)
	cmd.Env = append(cmd.Env, "LLMTOP_TOKEN="+theSecret)
	p := start(t, cmd)
	p.awaitFrame("two targets up", func(f frame) bool { return f.Fleet.Up == 2 })
	p.await("an alert", func() bool { return strings.Contains(alerts.String(), "firing") })
	source, err := record.Open(recording, builtinCatalog(t))
	if err != nil {
		t.Fatal(err)
	}
	var held strings.Builder
	p.await("the samples", func() bool {
		source.Refresh()
		for s := range source.Samples(time.Time{}, time.Now().Add(time.Hour), false) {
			fmt.Fprintln(&held, s.Target, s.Cause)
			if s.Layout != nil {
				fmt.Fprintln(&held, s.Layout.Series())
			}
		}
		holds := func(text string) bool { return strings.Contains(held.String(), text) }
		return holds("slot_busy") && holds("models_size") && holds("no engine")
	})
	wantNoSecret(t, held.String()+fmt.Sprint(source.Events())+alerts.String()+p.output())
}

func builtinCatalog(t *testing.T) *model.Catalog {
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func TestErrorsShowNoSecret(t *testing.T) {
	t.Parallel()
	url := serve(t, echoRequest)
	withPassword := strings.Replace(url, "//", "//me:"+theSecret+"@", 1)
	for name, c := range map[string]struct {
		code int
		args []string
	}{
		"denied":                {code: 1, args: []string{withPassword}},
		"header with no colon":  {code: 2, args: []string{"--header", "Bearer " + theSecret, url}},
		"bad port":              {code: 2, args: []string{"http://me:" + theSecret + "@127.0.0.1:port"}},
		"slash in the password": {code: 2, args: []string{strings.Replace(withPassword, "me:", "me:1/", 1)}},
		"URL for a recording":   {code: 1, args: []string{"replay", withPassword}},
		"URL for a list":        {code: 2, args: []string{"@" + withPassword}},
		"URL for nothing":       {code: 2, args: []string{"demo", withPassword}},
		"echoed in a header":    {code: 1, args: []string{"--header", "X-Key: " + theSecret, serve(t, echoInHeader)}},
		"echoed by Prometheus":  {code: 1, args: []string{"--header", "X-Key: " + theSecret, "prom+" + serve(t, echoInHeader)}},
		"bad scheme":            {code: 2, args: []string{strings.Replace(withPassword, "http", "htp", 1)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := run(t, c.code, append(c.args, "--once", "-d", patience.String())...)
			wantWords(t, p.stderr.String(), "llmtop:")
			wantNoSecret(t, p.output())
		})
	}
}

func TestSecretsFollowNoRedirectToAnotherPort(t *testing.T) {
	t.Parallel()
	var received transcript
	metrics := vllm(1, 0)
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(&received, describe(r))
		metrics(w, r)
	})
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other+r.URL.Path, http.StatusFound)
	})
	cmd := llmtop(t, "--json", "-d", "50ms", "--header", "X-Api-Key: "+theSecret, first)
	cmd.Env = append(cmd.Env, "LLMTOP_TOKEN="+theSecret)
	start(t, cmd).awaitFrame("metrics through the redirect", func(f frame) bool { return f.Fleet.Up == 1 })
	wantNoSecret(t, received.String())
}

func wantNoSecret(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, theSecret) || strings.Contains(text, basicCredentials) {
		t.Errorf("the secret is in:\n%s", text)
	}
}

func TestBytesAfterAPageAreNotLogged(t *testing.T) {
	t.Parallel()
	const page = "vllm:num_requests_running 1\n"
	var answered atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s%s", len(page), page, theSecret)
		_, _ = conn.Read(make([]byte, 1)) // until llmtop has seen the extra bytes, and hangs up
		_ = conn.Close()
		answered.Add(1)
	})
	p := start(t, llmtop(t, "--json", "--no-local", "-d", "50ms", url+"/page"))
	p.await("three scrapes", func() bool { return answered.Load() >= 3 })
	p.kill()
	wantNoSecret(t, p.output())
}
