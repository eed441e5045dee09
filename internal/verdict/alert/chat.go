package alert

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/llmtop/llmtop/model"
)

// Each service shows the text where it reads no markup, so that a name with * or _ in it arrives as it is.

const (
	slackLimit   = 3000 // characters in a section
	discordLimit = 2000 // characters in a message
)

type object = map[string]any

// asJSON does not escape for HTML, which would make six bytes of one.
func asJSON(value any) (payload, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return payload{body: bytes.TrimSpace(body.Bytes())}, err
}

type message struct {
	Schema   int        `json:"schema"`
	Text     string     `json:"text"`
	Findings []document `json:"findings"`
}

func jsonMessage(batch []Alert) (payload, error) {
	m := message{Schema: 1, Text: chatText(batch, longestText)}
	for _, a := range batch {
		m.Findings = append(m.Findings, a.document())
	}
	body, err := json.Marshal(m)
	return payload{body: body}, err
}

// slackMessage has the text twice: the channel shows the block, and a notification the other.
func slackMessage(batch []Alert) (payload, error) {
	text := chatText(batch, slackLimit)
	section := object{"type": "section", "text": object{"type": "plain_text", "text": text, "emoji": false}}
	return asJSON(object{"text": text, "blocks": []object{section}, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
}

func discordMessage(batch []Alert) (payload, error) {
	return asJSON(object{"content": codeBlock(batch, discordLimit), "allowed_mentions": object{"parse": []string{}}})
}

// googleChatMessage has one field, as Google Chat refuses those that it does not know.
func googleChatMessage(batch []Alert) (payload, error) {
	return asJSON(object{"text": codeBlock(batch, longestText)})
}

// codeBlock cannot be ended from within, since chatText has no backtick.
func codeBlock(batch []Alert, limit int) string {
	const opening, closing = "```\n", "\n```"
	return opening + chatText(batch, limit-len(opening+closing)) + closing
}

// teamsMessage is an Adaptive Card. A TextRun, unlike a TextBlock, reads no Markdown.
func teamsMessage(batch []Alert) (payload, error) {
	var paragraphs []object
	for line := range strings.SplitSeq(chatText(batch, longestText), "\n") {
		paragraphs = append(paragraphs, object{"type": "RichTextBlock", "inlines": []object{{"type": "TextRun", "text": line}}})
	}
	card := object{"type": "AdaptiveCard", "version": "1.2", "body": paragraphs, "msteams": object{"width": "Full"}}
	attachment := object{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
	return asJSON(object{"type": "message", "attachments": []object{attachment}})
}

// ntfyMessage keeps servers' text out of its headers, which ntfy acts on.
func ntfyMessage(batch []Alert) (payload, error) {
	title, priority := "llmtop: cleared", "low"
	for _, a := range batch {
		if a.Firing && a.Severity == model.SeverityCritical {
			title, priority = "llmtop: critical", "high"
			break
		}
		if a.Firing {
			title, priority = "llmtop: warning", "default"
		}
	}
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "Title": {title}, "Priority": {priority}}
	return payload{body: []byte(chatText(batch, longestText)), header: header}, nil
}
