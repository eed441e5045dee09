package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const secret = "hunter2-s3cret"

var basicCredentials = base64.StdEncoding.EncodeToString([]byte("me:" + secret))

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

func TestSecretsReachTheServerAndNoOutput(t *testing.T) {
	t.Parallel()
	tokenFile := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(tokenFile, []byte(secret+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		args, env         []string
		user, query, sent string
	}{
		"token file":  {args: []string{"--token-file", tokenFile}, sent: "Bearer " + secret},
		"environment": {env: []string{"LLMTOP_TOKEN=" + secret}, sent: "Bearer " + secret},
		"header":      {args: []string{"--header", "X-Api-Key: " + secret}, sent: "X-Api-Key:[" + secret},
		"password":    {user: "me:" + secret + "@", sent: "Basic " + basicCredentials},
		"query":       {query: "/metrics?key=" + secret, sent: "key=" + secret},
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
				wantNoSecret(t, p.stdout.String()+p.stderr.String())
			})
		}
	}
}

func TestErrorsShowNoSecret(t *testing.T) {
	t.Parallel()
	url := serve(t, echoRequest)
	withPassword := strings.Replace(url, "//", "//me:"+secret+"@", 1)
	for name, c := range map[string]struct {
		code int
		args []string
	}{
		"denied":               {1, []string{withPassword}},
		"header with no colon": {2, []string{"--header", "Bearer " + secret, url}},
		"bad port":             {2, []string{"http://me:" + secret + "@127.0.0.1:port"}},
		"bad scheme":           {2, []string{strings.Replace(withPassword, "http", "htp", 1)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := run(t, c.code, append(c.args, "--once", "-d", "10s")...)
			wantWords(t, p.stderr.String(), "llmtop:")
			wantNoSecret(t, p.stdout.String()+p.stderr.String())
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
	first := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other+r.URL.Path, http.StatusFound) })
	cmd := llmtop(t, "--json", "-d", "50ms", "--header", "X-Api-Key: "+secret, first)
	cmd.Env = append(cmd.Env, "LLMTOP_TOKEN="+secret)
	start(t, cmd).awaitFrame("metrics through the redirect", func(f frame) bool { return f.Fleet.Up == 1 })
	wantNoSecret(t, received.String())
}

func wantNoSecret(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, secret) || strings.Contains(text, basicCredentials) {
		t.Errorf("the secret is in:\n%s", text)
	}
}
