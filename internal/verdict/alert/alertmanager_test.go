package alert

import (
	"maps"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmtop/llmtop/model"
)

func TestAlertmanagerHearsOfAnAlertUntilItClears(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := receive(t, http.StatusOK)
		n := notifier(t, Alertmanager, "http://alerts.invalid")
		a := firing("a")
		n.Send(a)
		pass(10 * time.Minute)
		n.Send(cleared("a"))
		end := time.Now()
		pass(time.Hour)
		got := slices.Concat(accepted[[]posting](t, r)...)
		want := map[string]string{
			"alertname":   "kv-exhausted",
			"severity":    "warning",
			"instance":    "a:8000",
			"engine":      "vllm",
			"model":       "qwen",
			"source":      "llmtop",
			"k8s_io_pool": "a",
		}
		// The firing, 20 repeats and the clearing.
		if len(got) != 22 || !got[21].EndsAt.Equal(end) || !maps.Equal(got[21].Labels, want) {
			t.Fatalf("got %d postings, the last %+v", len(got), got[len(got)-1])
		}
		for i, p := range got[:21] {
			sent := a.At.Add(time.Duration(i) * resend)
			if !maps.Equal(p.Labels, want) || !p.StartsAt.Equal(a.Since) || !p.EndsAt.Equal(sent.Add(lifetime)) {
				t.Errorf("posting %d is %+v", i, p)
			}
		}
	})
}

func TestAlertmanagerEndsTheWarningThatTurnsCritical(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := receive(t, http.StatusOK)
		n := notifier(t, Alertmanager, "http://alerts.invalid")
		a := firing("a")
		n.Send(a)
		a.Severity = model.SeverityCritical
		n.Send(a)
		n.Close()
		active := map[string]bool{}
		for _, p := range slices.Concat(accepted[[]posting](t, r)...) {
			active[p.Labels["severity"]] = p.EndsAt.After(time.Now())
		}
		if !maps.Equal(active, map[string]bool{"warning": false, "critical": true}) {
			t.Errorf("active: %v", active)
		}
	})
}
