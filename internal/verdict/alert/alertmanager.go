package alert

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	alertsPath = "/api/v2/alerts"
	resend     = 30 * time.Second
	lifetime   = 4 * resend // so that an alert outlasts a few failed repeats, but not llmtop
)

// posting is an alert in Alertmanager's form. Its labels are its identity.
type posting struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    time.Time         `json:"startsAt"`
	EndsAt      time.Time         `json:"endsAt"`
}

type alertmanager struct {
	to   *url.URL
	held map[subject]posting // what it has accepted, and takes to be firing
}

// Alertmanager posts alerts to the one at a base URL, and keeps them alive while they fire.
func Alertmanager(address string) (Sink, error) {
	to, err := parseURL(address, "http://localhost:9093")
	if err != nil {
		return Sink{}, err
	}
	if !strings.HasSuffix(to.Path, alertsPath) {
		to = to.JoinPath(alertsPath)
	}
	m := alertmanager{to: to, held: map[subject]posting{}}
	return Sink{name: "Alertmanager at " + to.Host, deliver: m.deliver, batch: postBatch, attempts: postAttempts, repeat: resend}, nil
}

func (m alertmanager) deliver(ctx context.Context, batch []Alert) error {
	now := time.Now()
	var postings []posting
	latest := map[subject]posting{}
	for _, a := range batch {
		p := newPosting(a, now)
		// With another severity or model it is another alert to Alertmanager, so the earlier one must end.
		if earlier, ok := m.held[a.subject()]; ok && !maps.Equal(earlier.Labels, p.Labels) {
			earlier.EndsAt = now
			postings = append(postings, earlier)
		}
		postings = append(postings, p)
		latest[a.subject()] = p
	}
	body, err := json.Marshal(postings)
	if err != nil {
		return refusal{err}
	}
	if err := post(ctx, m.to, payload{body: body}); err != nil {
		return err
	}
	maps.Copy(m.held, latest)
	maps.DeleteFunc(m.held, func(_ subject, p posting) bool { return !p.EndsAt.After(now) })
	return nil
}

var unfitForLabel = regexp.MustCompile(`^[0-9]|[^A-Za-z0-9_]`)

func newPosting(a Alert, now time.Time) posting {
	p := posting{
		Labels:      map[string]string{},
		Annotations: map[string]string{"summary": a.Title, "description": a.Summary(), "advice": a.Advice, "name": a.shortPlace()},
		StartsAt:    a.Since,
		EndsAt:      now,
	}
	for name, value := range a.Labels.All() {
		p.Labels[unfitForLabel.ReplaceAllString(name, "_")] = value
	}
	own := map[string]string{
		"alertname": a.ID,
		"severity":  string(a.Severity),
		"instance":  a.Instance,
		"gpu":       a.GPU,
		"engine":    a.Engine,
		"model":     a.Model,
		"source":    "llmtop",
	}
	maps.DeleteFunc(own, func(_, value string) bool { return value == "" })
	maps.Copy(p.Labels, own)
	if a.Simulated {
		p.Labels["simulated"] = "true"
	}
	if p.StartsAt.After(now) { // the wall clock was set back; an end before the start would be refused
		p.StartsAt = now
	}
	if a.Firing {
		p.EndsAt = now.Add(lifetime)
	} else if a.At.After(p.StartsAt) && a.At.Before(now) {
		p.EndsAt = a.At
	}
	return p
}
