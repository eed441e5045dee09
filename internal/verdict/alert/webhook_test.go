package alert

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmtop/llmtop/model"
)

func TestOneCauseOnManyReplicasIsOneMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := receive(t, http.StatusOK)
		n := notifier(t, webhookAs(""), hook)
		for i := range 200 {
			n.Send(firing(fmt.Sprint("r", i)))
			pass(5 * time.Millisecond)
		}
		pass(time.Minute)
		got := accepted[message](t, r)
		if len(got) != 1 || len(got[0].Findings) != 200 {
			t.Fatalf("%d messages, want one of 200 findings", len(got))
		}
		const want = "WARNING: KV cache is full on r0:8000, r1:8000, r2:8000, r3:8000, r4:8000 and 195 more. " +
			"On r0:8000: 99% used. Lower --max-num-seqs"
		if got[0].Text != want {
			t.Errorf("got %q", got[0].Text)
		}
	})
}

func TestServersTextIsNoMarkupInChat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := receive(t, http.StatusOK)
		n := notifier(t, webhookAs(""), hook)
		a := firing("<!channel> @everyone [click](https://x.invalid) &#64;here\n\x1b[2J")
		a.Simulated = true
		a.Evidence = append(a.Evidence, model.Evidence{Name: "ratio", Number: math.NaN()})
		n.Send(a)
		n.Close()
		m := accepted[message](t, r)[0]
		wantNone(t, m.Text, "<", "@", "](", "://", "&#", "\n", "\x1b")
		wantWords(t, m.Text, "(simulated)", "everyone")
		if f := m.Findings[0]; f.Name != a.Name || !f.Simulated || len(f.Evidence) != 1 || f.Evidence["kv_usage"] != 0.99 {
			t.Errorf("got %+v", f)
		}
	})
}

func TestWebhookURLIsUsedButNeverShown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "secret-word" {
			http.Error(w, r.URL.String(), http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	trouble := func(credentials string) string {
		n := notifier(t, webhookAs(""), strings.Replace(server.URL, "//", "//"+credentials+"@", 1)+"/secret-path?key=secret-key")
		n.Send(firing("a"))
		finish(n)
		wantNone(t, n.Trouble(), "secret")
		return n.Trouble()
	}
	if got := trouble("me:secret-word"); got != "" {
		t.Error(got)
	}
	wantWords(t, trouble("me:secret-slip"), server.Listener.Addr().String(), "401")
	server.Close()
	wantWords(t, trouble("me:secret-word"), "refused", "1 dropped")
	for _, address := range []string{"hooks.invalid/secret", "https://me:secret%@hooks.invalid", "ftp://hooks.invalid/secret"} {
		if _, err := Webhook(Hook{URL: address}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
