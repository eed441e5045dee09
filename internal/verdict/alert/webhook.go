package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

// Replicas are scraped at different moments of an interval, so one cause reaches them over about that long.
const webhookGather = 2 * time.Second

// Hook is a webhook as the user has written it.
type Hook struct {
	URL        string
	Format     string // if empty, the URL decides
	RoutingKey string // for PagerDuty, unless the URL has it
}

// encoder makes the body that one service accepts.
type encoder func(batch []Alert) (payload, error)

const (
	jsonFormat       = "json"
	slackFormat      = "slack"
	discordFormat    = "discord"
	googleChatFormat = "google-chat"
	teamsFormat      = "teams"
	ntfyFormat       = "ntfy"
	pagerDutyFormat  = "pagerduty"
)

// messageEncoders make one message of many alerts. PagerDuty takes an event for each.
var messageEncoders = map[string]encoder{
	jsonFormat:       jsonMessage,
	slackFormat:      slackMessage,
	discordFormat:    discordMessage,
	googleChatFormat: googleChatMessage,
	teamsFormat:      teamsMessage,
	ntfyFormat:       ntfyMessage,
}

// formatByDomain also holds for the hosts below each domain.
var formatByDomain = map[string]string{
	"hooks.slack.com":         slackFormat,
	"hooks.slack-gov.com":     slackFormat,
	"discord.com":             discordFormat,
	"discordapp.com":          discordFormat,
	"chat.googleapis.com":     googleChatFormat,
	"api.powerplatform.com":   teamsFormat,
	"webhook.office.com":      teamsFormat,
	"ntfy.sh":                 ntfyFormat,
	"events.pagerduty.com":    pagerDutyFormat,
	"events.eu.pagerduty.com": pagerDutyFormat,
}

func formatOf(to *url.URL) string {
	for domain := strings.ToLower(to.Hostname()); domain != ""; _, domain, _ = strings.Cut(domain, ".") {
		if format := formatByDomain[domain]; format != "" {
			return format
		}
	}
	return jsonFormat
}

// Webhook posts the alerts of a moment in the form that the service behind it accepts.
func Webhook(hook Hook) (Sink, error) {
	to, err := parseURL(hook.URL, "https://hooks.example.com/llm")
	if err != nil {
		return Sink{}, err
	}
	sink := Sink{name: "the webhook at " + to.Host, batch: postBatch, attempts: postAttempts, gather: webhookGather}
	format := cmp.Or(hook.Format, formatOf(to))
	encode := messageEncoders[format]
	switch {
	case format == pagerDutyFormat:
		sink.batch = 1
		encode, err = pagerDutyEncoder(cmp.Or(hook.RoutingKey, routingKeyIn(to)))
	case encode == nil:
		err = unknownFormat(format)
	case hook.RoutingKey != "":
		err = errors.New("only PagerDuty takes a routing-key; add `format: pagerduty`, or remove the key")
	case format == discordFormat:
		to.Path = strings.TrimSuffix(to.Path, "/slack") // that address takes Slack's form, in which mentions cannot be turned off
	}
	if err != nil {
		return Sink{}, err
	}
	sink.deliver = func(ctx context.Context, batch []Alert) error {
		p, err := encode(batch)
		if err != nil {
			return refusal{err}
		}
		return post(ctx, to, p)
	}
	return sink, nil
}

func unknownFormat(format string) error {
	known := append(slices.Sorted(maps.Keys(messageEncoders)), pagerDutyFormat)
	return fmt.Errorf("its format is not known%s; choose from %s", model.Suggest(format, known), strings.Join(known, ", "))
}
