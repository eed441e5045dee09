// Package podcause has the words in which a sample's cause tells of a pod. Package kube writes them, and diagnosis reads them.
// A recording keeps only that text, so words that a release has written must stay readable.
package podcause

import (
	"slices"
	"strings"
	"time"
)

const (
	// KeepsCrashing is said of a container in a crash loop while it runs, when Kubernetes gives no reason.
	KeepsCrashing = "keeps crashing"
	// NoAPIServer starts the cause of whatever failed because the API server did not answer.
	NoAPIServer = "cannot reach the Kubernetes API server"

	remedyMark  = "; see kubectl describe pod "
	sinceMark   = ", since "
	sinceLayout = "2006-01-02 15:04:05 UTC"
)

// Cause is why a pod does not serve.
type Cause struct {
	Words string    // with Kubernetes' own reasons among them
	Since time.Time // zero if it is not known
}

func (c Cause) Of(namespace, pod string) string {
	const longestCause = 400 // a store cuts off the rest
	tail := remedyMark + "-n " + namespace + " " + pod
	if !c.Since.IsZero() {
		tail = sinceMark + c.Since.UTC().Format(sinceLayout) + tail
	}
	if len(c.Words)+len(tail) <= longestCause {
		return c.Words + tail
	}
	const shortest, cutMark = 120, "..."
	room := max(longestCause-len(tail)-len(cutMark), shortest)
	return strings.ToValidUTF8(c.Words[:min(room, len(c.Words))], "") + cutMark + tail
}

// Read is the reverse of Of. Any other text gives a Cause with no words.
func Read(text string) Cause {
	words, _, isOfPod := strings.Cut(text, remedyMark)
	if !isOfPod {
		return Cause{}
	}
	mark := strings.LastIndex(words, sinceMark)
	if mark < 0 {
		return Cause{Words: words}
	}
	since, err := time.Parse(sinceLayout, words[mark+len(sinceMark):])
	if err != nil {
		return Cause{Words: words}
	}
	return Cause{Words: words[:mark], Since: since}
}

func (c Cause) says(reasons ...string) bool {
	return slices.ContainsFunc(reasons, func(reason string) bool { return strings.Contains(c.Words, reason) })
}

// IsCrashLoop reports whether a container ends again and again.
func (c Cause) IsCrashLoop() bool { return c.says("CrashLoopBackOff", KeepsCrashing) }

// IsOOMKill reports whether a container last ended because it ran out of the machine's memory.
func (c Cause) IsOOMKill() bool { return c.says("OOMKilled") }

// IsEviction reports whether the kubelet has ended the pod, to save its node.
func (c Cause) IsEviction() bool { return c.says("Evicted") }

// IsDeadEnd reports whether the pod is unlikely to start unless someone changes something.
func (c Cause) IsDeadEnd() bool {
	return c.says("ImagePullBackOff", "ErrImage", "InvalidImageName", "CreateContainerConfigError", "CreateContainerError")
}
