package kube

import (
	"cmp"
	"fmt"
	"time"

	"github.com/llmtop/llmtop/internal/text/podcause"
)

// This file tells why a container or a pod ended.

const (
	// The kubelet forgets a container's crashes once it has run for this long.
	steadyRun = 10 * time.Minute
	// A failed pod stays in the API until someone deletes it, which can take months. It is news for this long.
	failureIsNews = 5 * time.Minute
)

// ending is how one run of a container ended.
type ending struct {
	Reason                string
	ExitCode              int
	StartedAt, FinishedAt time.Time
}

func (e *ending) String() string {
	return fmt.Sprintf("%s, exit code %d", cmp.Or(e.Reason, "no reason"), e.ExitCode)
}

// crashes tells how the container's latest run ended, and whether that is a habit. It is empty if none has ended.
func (s containerStatus) crashes() string {
	latest := cmp.Or(s.State.Terminated, s.LastState.Terminated)
	if latest == nil {
		return ""
	}
	endings := s.RestartCount
	if s.State.Waiting != nil || s.State.Terminated != nil {
		endings++
	}
	wasBrief := !latest.StartedAt.IsZero() && latest.FinishedAt.Sub(latest.StartedAt) < steadyRun
	if endings > 1 && wasBrief {
		return fmt.Sprintf("%s (%d times, last with %s)", podcause.KeepsCrashing, endings, latest)
	}
	return "ended with " + latest.String()
}

// recentCrash explains the silence of a server that has no readiness probe, and so is scraped as soon as it has restarted.
func (p *pod) recentCrash(name string) *crash {
	own, _ := p.statusOf(name)
	if own.State.Running == nil || own.LastState.Terminated == nil {
		return nil
	}
	cause := podcause.Cause{Words: "container " + name + " " + own.crashes() + ", and does not answer yet"}
	return &crash{cause: p.tell(cause), restarted: own.State.Running.StartedAt}
}

// crash stands in for the cause of a refused connection.
type crash struct {
	cause     string
	restarted time.Time
}

// hasFailed leaves out a pod that was deleted, and exited with an error as it was told to stop.
func (p *pod) hasFailed() bool {
	return p.Status.Phase == "Failed" && (!p.isTerminating() || p.Status.Reason == "Evicted")
}

// failure says why a pod has failed.
func (p *pod) failure(name string) string {
	own, _ := p.statusOf(name)
	words := "the pod has failed"
	switch {
	case p.Status.Reason != "":
		words += ": " + explained(p.Status.Reason, p.Status.Message)
	case own.State.Terminated != nil:
		words += ": container " + name + " ended with " + own.State.Terminated.String()
	}
	return p.tell(podcause.Cause{Words: words})
}

// endedAt is the latest time in the status of a pod that has ended. It is zero if there is none.
func (p *pod) endedAt() (latest time.Time) {
	note := func(t time.Time) {
		if t.After(latest) {
			latest = t
		}
	}
	note(p.Status.StartTime) // one that the kubelet turned away has no other
	for _, c := range p.Status.Conditions {
		note(c.LastTransitionTime)
	}
	for _, s := range p.Status.ContainerStatuses {
		if s.State.Terminated != nil {
			note(s.State.Terminated.FinishedAt)
		}
	}
	return latest
}
