package alert

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const hook = "https://hooks.invalid/secret-path"

func TestNilNotifierDoesNothing(t *testing.T) {
	var n *Notifier
	n.Send(firing("a"))
	n.Close()
	if n.Trouble() != "" {
		t.Error(n.Trouble())
	}
}

func TestRetriesBackOffAndKeepTheOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		r := receive(t, http.StatusServiceUnavailable)
		n := notifier(t, webhookAs(""), hook, Log(&log))
		n.Send(firing("a"))
		n.Send(cleared("a"))
		n.Send(firing("a"))
		pass(time.Minute)
		wantWords(t, n.Trouble(), "hooks.invalid", "503")
		if r.tries != 6 {
			t.Errorf("%d attempts in a minute, want 6", r.tries)
		}
		r.answer(http.StatusOK)
		pass(time.Minute)
		var got []string
		for _, m := range accepted[message](t, r) {
			got = append(got, m.Findings[0].Status)
		}
		if !slices.Equal(got, []string{"firing", "cleared", "firing"}) || n.Trouble() != "" {
			t.Errorf("got %v, with trouble %q", got, n.Trouble())
		}
		wantWords(t, log.String(),
			"WARNING: KV cache is full on a:8000: 99% used. Lower --max-num-seqs\n",
			"CLEARED: KV cache is full on a:8000, after 1m. At its worst it was critical: 100% used\n",
			"delivered again")
		if strings.Count(log.String(), "503") != 1 {
			t.Errorf("the failure should be told once:\n%s", &log)
		}
	})
}

func TestWhatCannotBeDeliveredIsCounted(t *testing.T) {
	for status, tries := range map[int]int{http.StatusNotFound: 1, http.StatusFound: 1, http.StatusTooManyRequests: postAttempts} {
		synctest.Test(t, func(t *testing.T) {
			r := receive(t, status)
			n := notifier(t, webhookAs(""), hook)
			n.Send(firing("a"))
			n.Send(firing("b"))
			pass(time.Hour)
			wantWords(t, n.Trouble(), fmt.Sprint(status), "2 dropped")
			if r.tries != tries {
				t.Errorf("%d: %d attempts, want %d", status, r.tries, tries)
			}
		})
	}
}

func TestFullQueueKeepsTheNewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := receive(t, http.StatusOK)
		n := notifier(t, webhookAs(""), hook)
		for i := range queueLimit + 7 {
			n.Send(firing(fmt.Sprint(i)))
		}
		pass(time.Minute)
		wantWords(t, n.Trouble(), "7 dropped")
		if accepted[message](t, r)[0].Findings[0].Name != "7" {
			t.Error("the oldest were not the ones dropped")
		}
		pass(dropsShowFor)
		if n.Trouble() != "" {
			t.Errorf("still shown: %s", n.Trouble())
		}
	})
}

func TestHungSinksHoldUpNeitherOthersNorTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var bell strings.Builder
		unread, log := io.Pipe()
		defer func() { _ = unread.Close() }()
		r := receive(t, 0)
		n := notifier(t, webhookAs(""), hook, Log(log), Bell(&bell))
		n.Send(firing("a"))
		pass(30 * time.Second)
		wantWords(t, n.Trouble(), "no answer in 10s")
		if bell.String() != "\a" || r.tries != 3 {
			t.Errorf("the bell got %q, and the webhook %d attempts", &bell, r.tries)
		}
		n.Send(cleared("a"))
		began := time.Now()
		n.Close()
		wantWords(t, n.Trouble(), "2 dropped")
		if time.Since(began) > flushLimit+abortLimit {
			t.Errorf("Close took %s", time.Since(began))
		}
	})
}

func TestBellRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		n := New(Bell(&terminal))
		for range 15 {
			n.Send(firing("a"))
			pass(time.Second)
		}
		n.Close()
		if terminal.String() != "\a\a" {
			t.Errorf("got %q, want two rings", &terminal)
		}
	})
}
