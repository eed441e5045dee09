package alert

import (
	"context"
	"encoding/json"
	"time"
)

// Replicas are scraped at different moments of an interval, so one cause reaches them over about that long.
const webhookGather = 2 * time.Second

type message struct {
	Schema   int        `json:"schema"`
	Text     string     `json:"text"`
	Findings []document `json:"findings"`
}

// Webhook posts the alerts of a moment as one message, whose text chat services show.
func Webhook(address string) (Sink, error) {
	to, err := parseURL(address, "https://hooks.example.com/llm")
	if err != nil {
		return Sink{}, err
	}
	deliver := func(ctx context.Context, batch []Alert) error {
		m := message{Schema: 1, Text: chatText(batch)}
		for _, a := range batch {
			m.Findings = append(m.Findings, a.document())
		}
		body, err := json.Marshal(m)
		if err != nil {
			return refusal{err}
		}
		return post(ctx, to, body)
	}
	return Sink{name: "the webhook at " + to.Host, deliver: deliver, batch: postBatch, attempts: postAttempts, gather: webhookGather}, nil
}
