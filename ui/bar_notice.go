package ui

import (
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
)

const (
	noticeTime     = 3 * time.Second
	pathNoticeTime = 10 * time.Second
)

// notice confirms a change at the right of the key bar, since a narrow header may not show it.
type notice struct {
	text  string
	until time.Time
}

func newNotice(a announce, now time.Time) notice {
	if a.hasPath {
		return notice{text: a.text, until: now.Add(pathNoticeTime)}
	}
	return notice{text: a.text, until: now.Add(noticeTime)}
}

func (n *notice) expire(now time.Time) {
	if now.After(n.until) {
		*n = notice{}
	}
}

// part ranks the notice above every hint.
func (n *notice) part(width int) part {
	return part{line: line{strong(canvas.Abridge(n.text, width-2))}, rank: -1, right: true}
}
