package alert

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

func TestURLTellsTheFormat(t *testing.T) {
	for host, want := range map[string]string{
		"hooks.slack.com":                       slackFormat,
		"PTB.Discord.com:443":                   discordFormat,
		"chat.googleapis.com":                   googleChatFormat,
		"prod-1.westus.logic.azure.com":         jsonFormat, // any Logic App
		"a.b.environment.api.powerplatform.com": teamsFormat,
		"ntfy.sh":                               ntfyFormat,
		"events.eu.pagerduty.com":               pagerDutyFormat,
		"notdiscord.com":                        jsonFormat,
		"hooks.slack.com.example.com":           jsonFormat,
		"127.0.0.1:9000":                        jsonFormat,
	} {
		if got := formatOf(&url.URL{Host: host}); got != want {
			t.Errorf("%s is %s, want %s", host, got, want)
		}
	}
}

// sent delivers alerts of one moment in a format.
func sent(t *testing.T, format, address string, alerts ...Alert) *receiver {
	r := receive(t, http.StatusOK)
	n := notifier(t, webhookAs(format), address)
	for _, a := range alerts {
		n.Send(a)
	}
	pass(time.Minute)
	return r
}

func TestEachServiceGetsItsBody(t *testing.T) {
	const text = "WARNING: KV cache is full on a:8000: 99% used. Lower --max-num-seqs"
	const fenced = "```\\n" + text + "\\n```"
	for format, want := range map[string]string{
		slackFormat: `{"blocks":[{"text":{"emoji":false,"text":"` + text + `","type":"plain_text"},"type":"section"}],` +
			`"mrkdwn":false,"text":"` + text + `","unfurl_links":false,"unfurl_media":false}`,
		discordFormat:    `{"allowed_mentions":{"parse":[]},"content":"` + fenced + `"}`,
		googleChatFormat: `{"text":"` + fenced + `"}`,
		teamsFormat: `{"attachments":[{"content":{"body":[{"inlines":[{"text":"` + text + `","type":"TextRun"}],"type":"RichTextBlock"}],` +
			`"msteams":{"width":"Full"},"type":"AdaptiveCard","version":"1.2"},` +
			`"contentType":"application/vnd.microsoft.card.adaptive"}],"type":"message"}`,
		ntfyFormat: text,
	} {
		synctest.Test(t, func(t *testing.T) {
			r := sent(t, format, hook, firing("a"))
			if !slices.Equal(r.bodies, []string{want}) {
				t.Errorf("%s got %s", format, r.bodies)
			}
			if isJSON := r.latest.Header.Get("Content-Type") == "application/json"; isJSON == (format == ntfyFormat) {
				t.Errorf("%s got %v", format, r.latest.Header)
			}
		})
	}
}

func TestAFloodOfOddTextFitsAndStaysText(t *testing.T) {
	const odd = "<!channel> <users/all> @everyone [x](https://x.invalid) ``` {{DATE()}} \"\\ 長\n"
	var flood []Alert
	for i := range 300 {
		a := firing(strings.Repeat(odd, 3) + fmt.Sprint(i))
		a.Title = fmt.Sprintf("Cause %c", 'A'+i%30)
		a.Model, a.Detail, a.Advice = odd, strings.Repeat(odd, 20), strings.Repeat(odd, 20)
		flood = append(flood, a)
	}
	limits := map[string]int{slackFormat: 40_000, discordFormat: 40_000, googleChatFormat: 32_000, teamsFormat: 14_000, ntfyFormat: 4096}
	for format, limit := range limits {
		synctest.Test(t, func(t *testing.T) {
			r := sent(t, format, hook, flood...)
			body := r.bodies[0]
			if len(r.bodies) != 1 || len(body) > limit || !utf8.ValidString(body) {
				t.Errorf("%s got %d bodies, the first of %d bytes", format, len(r.bodies), len(body))
			}
			wantWords(t, body, "Cause A on", "Cause J on", "and 20 more")
			wantNone(t, body, "<", "@", "](", "://", "{{D", "``` ", `\ufffd`)
			if format == slackFormat || format == discordFormat {
				m := accepted[struct{ Text, Content string }](t, r)[0]
				if len(m.Text) > 3000 || len(m.Content) > 2000 {
					t.Errorf("%s got %d bytes of text", format, len(m.Text+m.Content))
				}
			}
		})
	}
	synctest.Test(t, func(t *testing.T) {
		r := sent(t, pagerDutyFormat, hook+"?routing_key=k", flood[0])
		wantNone(t, r.bodies[0], "<", "@", "](", "://")
		if e := accepted[pagerEvent](t, r)[0]; len(e.Payload.Summary) > 1024 || len(e.Dedup) > 255 {
			t.Errorf("got %+v", e)
		}
	})
}

type pagerEvent struct {
	Key     string `json:"routing_key"`
	Action  string `json:"event_action"`
	Dedup   string `json:"dedup_key"`
	Payload struct{ Summary, Source, Severity string }
}

func TestPagerDutyResolvesWhatItTriggeredAndHearsTheCauseFirst(t *testing.T) {
	for _, address := range []string{"https://pager.invalid/v2/enqueue?routing_key=k", "https://pager.invalid/integration/k/enqueue"} {
		synctest.Test(t, func(t *testing.T) {
			effect := firing("a")
			effect.ID = findingid.SLOMissed
			got := accepted[pagerEvent](t, sent(t, pagerDutyFormat, address, effect, firing("a"), cleared("a")))
			if len(got) != 3 {
				t.Fatalf("got %+v", got)
			}
			cause, end := got[0], got[2]
			if cause.Key != "k" || cause.Action != "trigger" || cause.Payload.Source != "a:8000" || cause.Payload.Severity != "warning" {
				t.Errorf("got %+v", cause)
			}
			if end.Action != "resolve" || end.Dedup != cause.Dedup || got[1].Dedup == cause.Dedup {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestCausesComeBeforeConsequences(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alerts := []Alert{cleared("a")}
		for _, id := range []string{findingid.SLOMissed, findingid.Errors, findingid.Overloaded, findingid.Stalled, findingid.GPUFault} {
			a := firing("a")
			a.ID, a.Title = id, id
			if id == findingid.SLOMissed {
				a.Severity = model.SeverityCritical
			}
			alerts = append(alerts, a)
		}
		r := sent(t, ntfyFormat, hook, alerts...)
		var got []string
		for line := range strings.Lines(r.bodies[0]) {
			got = append(got, strings.Fields(line)[1])
		}
		if !slices.Equal(got, []string{"gpu-fault", "stalled", "overloaded", "errors", "slo-missed", "KV"}) {
			t.Errorf("got %v", got)
		}
		if priority := r.latest.Header.Get("Priority"); priority != "high" {
			t.Errorf("the priority is %q", priority)
		}
	})
}

func TestPlacesMeanOneThingAnywhere(t *testing.T) {
	for want, c := range map[string]struct{ name, id, gpu string }{
		"gpu1.eu.example:8000":           {name: "gpu1", id: "gpu1.eu.example:8000"},
		"127.0.0.1:8001 (seen from ops)": {name: ":8001", id: "127.0.0.1:8001"},
		"localai:8000":                   {name: "localai", id: "localai:8000"},
		"pod-a (relay:9090#10.0.0.1:80)": {name: "pod-a", id: "relay:9090#10.0.0.1:80"},
		"gpu1:9400 card GPU-3":           {id: "gpu1:9400", gpu: "GPU-3"},
		"the fleet (seen from ops)":      {},
	} {
		a := Alert{Finding: model.Finding{Instance: c.id, GPU: c.gpu}, Name: c.name, Watcher: "ops"}
		if got := places([]Alert{a}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	here := Alert{Finding: model.Finding{Instance: "localhost:8000"}, Watcher: "a"}
	there := Alert{Finding: here.Finding, Watcher: "b"}
	if dedupKey(here) == dedupKey(there) {
		t.Error("one machine's clearing would resolve another's page")
	}
}

func TestClearingTellsHowLongAndHowBad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		long, leftover := cleared("b"), cleared("c")
		long.Since = long.Since.Add(-130 * time.Second)
		long.Worst.Severity = model.SeverityWarning
		leftover.Worst = nil
		wantWords(t, describe([]Alert{long, cleared("a")})[0], "after up to 3m10s. At its worst on a:8000 it was critical: 100% used")
		wantWords(t, describe([]Alert{leftover})[0], "after up to 1m. When it fired it was a warning: 99% used")
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for _, open := range []func(string) (Sink, error){webhookAs(slackFormat), Alertmanager} {
		synctest.Test(t, func(t *testing.T) {
			r := receive(t, http.StatusTooManyRequests)
			r.retryAfter = "90"
			notifier(t, open, hook).Send(firing("a"))
			pass(89 * time.Second)
			before := r.tries
			r.answer(http.StatusOK)
			pass(4 * time.Second)
			if before != 1 || len(r.bodies) == 0 {
				t.Errorf("%d attempts while it asked for none, and %d deliveries after", before, len(r.bodies))
			}
		})
	}
}
