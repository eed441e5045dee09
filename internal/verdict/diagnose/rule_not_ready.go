package diagnose

import (
	"cmp"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/text/podcause"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var notReadyRule = rule{
	id:          findingid.NotReady,
	severity:    warning,
	firesAfter:  4 * time.Second,
	clearsAfter: 2 * time.Second,
	worstBy:     highest("not_ready_seconds"),
	ageEvidence: "not_ready_seconds",
	detect:      notReady,
}

const (
	// A new server may take this long to get a node, its image and its weights.
	usualStart = 10 * time.Minute
	// One that has served before, and takes longer than this, is as good as down.
	longestReload = 30 * time.Minute
)

func notReady(p *patient, open bool) *model.Finding {
	if p.State != model.Pending && p.State != model.Starting {
		return nil
	}
	awaitsScrape := p.Cause == ""
	if awaitsScrape && !open {
		return nil
	}
	pod := podcause.Read(p.Cause)
	lasted := p.at.Sub(p.Since)
	hasServed := p.hasServed()
	// Kubernetes knows how long it had lasted when llmtop came.
	isOverdue := lasted >= usualStart || p.at.Sub(cmp.Or(pod.Since, p.Since)) >= usualStart
	if !hasServed && !isOverdue && !pod.IsDeadEnd() && !open {
		return nil
	}
	f := &model.Finding{
		Title:  "Not ready",
		Detail: whatHappened(p.Cause),
		Since:  p.Since,
		Advice: "Read its log, and for a pod kubectl describe pod: a download, a worker that has not joined, or a lack of GPUs can hold it up.",
	}
	if p.State == model.Starting && p.Cause != "" {
		f.Detail = p.Cause // what follows its status code is no remedy, but what the server says
	}
	if hasServed {
		f.Title = "No longer ready"
	}
	if hasServed && lasted >= longestReload {
		f.Severity = critical
	}
	add(f, "not_ready_seconds", lasted.Seconds(), model.Seconds)
	return f
}

// hasServed is false for a model that its server lists while it loads it, as a router does on demand.
func (p *patient) hasServed() bool { return !p.Sampled.IsZero() && p.Sampled.Before(p.Since) }

// whatHappened is a state's cause without its remedy.
func whatHappened(cause string) string {
	if pod := podcause.Read(cause); pod.Words != "" {
		return pod.Words
	}
	what, _, _ := strings.Cut(cause, "; ")
	return cmp.Or(what, "its first scrape is under way")
}
