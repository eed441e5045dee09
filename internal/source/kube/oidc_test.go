package kube

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/scrape"
)

func idToken(expires int64) string {
	return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, expires)) + ".eA"
}

var validToken, expiredToken = idToken(4102444800), idToken(1)

// newIssuer stands in for an OIDC provider. It takes the refresh token "first", and echoes any other.
func newIssuer(t *testing.T) (url string) {
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path != "/token":
			_, _ = fmt.Fprintf(w, `{"token_endpoint":"http://%s/token"}`, r.Host)
		case r.FormValue("refresh_token") == "first":
			_, _ = fmt.Fprintf(w, `{"access_token":"a","refresh_token":"second","id_token":%q}`, validToken)
		default:
			http.Error(w, r.FormValue("refresh_token"), http.StatusBadRequest)
		}
	}))
	t.Cleanup(issuer.Close)
	return issuer.URL
}

func (c *cluster) logIn(issuer, id, refresh string) {
	const user = `{auth-provider: {name: oidc, config: {client-id: k, idp-issuer-url: %q, id-token: %q, refresh-token: %q}}}`
	c.writeConfig(fmt.Sprintf(user, issuer, id, refresh))
}

func TestOIDCTokenIsRenewedAndSaved(t *testing.T) {
	c := newCluster(t, engine("a"))
	c.token = validToken
	c.logIn(newIssuer(t), expiredToken, "first")
	c.find("k8s://llm").awaitIDs("llm/a:8000")
	// The issuer has spent the first refresh token, so kubectl needs the second.
	if saved, _ := os.ReadFile(c.kubeconfig); !hasWords(string(saved), validToken, "refresh-token: second") {
		t.Errorf("the kubeconfig holds %s", saved)
	}
}

func TestOIDCLoginIsAwaited(t *testing.T) {
	c := newCluster(t, engine("a"))
	c.token = validToken
	issuer := newIssuer(t)
	c.logIn(issuer, expiredToken, "hunter2")
	f := c.find("k8s://llm")
	err := f.awaitError("OIDC token has expired", "log in")
	if !errors.Is(err, scrape.ErrDenied) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	c.logIn(issuer, validToken, "")
	f.awaitIDs("llm/a:8000")

	_ = c.server.Listener.Close()
	c.server.CloseClientConnections()
	_ = f.awaitError("cannot reach the Kubernetes API server")
}
