package alert

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

const (
	summaryLimit = 1024
	fieldLimit   = 255
)

// routingKeyIn reads .../enqueue?routing_key=KEY, or .../integration/KEY/enqueue.
func routingKeyIn(to *url.URL) string {
	if rest, isIntegration := strings.CutPrefix(to.Path, "/integration/"); isIntegration {
		key, _, _ := strings.Cut(rest, "/")
		return key
	}
	return to.Query().Get("routing_key")
}

// pagerDutyEncoder makes an event of the Events API v2 from a batch of one.
func pagerDutyEncoder(routingKey string) (encoder, error) {
	if routingKey == "" {
		return nil, errors.New("an integration key is needed for PagerDuty; give the sink a `routing-key`, or end the URL with ?routing_key=KEY")
	}
	return func(batch []Alert) (payload, error) {
		event := object{"routing_key": routingKey, "event_action": "resolve", "dedup_key": dedupKey(batch[0]), "client": "llmtop"}
		if batch[0].Firing {
			event["event_action"] = "trigger"
		}
		event["payload"] = pagerDutyPayload(batch[0])
		return asJSON(event)
	}, nil
}

// dedupKey ties a clearing to its firing, also across a restart of llmtop. It is a hash, as ids can pass the limit of 255 characters.
func dedupKey(a Alert) string {
	identity := fmt.Sprintf("%q %q %q %q %t", a.ID, a.Instance, a.GPU, a.seenFrom(), a.Simulated)
	return fmt.Sprintf("llmtop-%x", sha256.Sum256([]byte(identity)))
}

// pagerDutyPayload is as careful as a chat message, since PagerDuty passes its text on to chat.
func pagerDutyPayload(a Alert) object {
	plain := func(text string, limit int) string { return cut(chatMarkup.Replace(oneLine(text)), limit) }
	return object{
		"summary":   chatText([]Alert{a}, summaryLimit),
		"source":    plain(places([]Alert{a}), fieldLimit),
		"severity":  a.Severity,
		"timestamp": a.Since.UTC().Format(timeLayout),
		"class":     plain(a.ID, fieldLimit),
		"custom_details": object{
			"model":    plain(a.Model, fieldLimit),
			"engine":   plain(a.Engine, fieldLimit),
			"advice":   plain(a.Advice, longestText),
			"evidence": finite(a.Evidence),
		},
	}
}
